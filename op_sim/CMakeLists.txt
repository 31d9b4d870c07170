# The host model, and op_sim_add_operator, which builds an operator against it.
# With OP_SIM_ARCHIVE set to an earlier build of the model, only the operator is compiled.

set(OP_SIM_DIR "${CMAKE_CURRENT_SOURCE_DIR}" CACHE INTERNAL "")

add_library(op_sim_headers INTERFACE)
target_include_directories(op_sim_headers INTERFACE include)
target_compile_features(op_sim_headers INTERFACE cxx_std_17)
# UB is read as any type, and a fused multiply-add would round differently from the device.
target_compile_options(op_sim_headers INTERFACE
    -fPIC -fvisibility=hidden -fvisibility-inlines-hidden -fno-strict-aliasing -ffp-contract=off)

if(OP_SIM_ARCHIVE)
    add_library(op_sim STATIC IMPORTED GLOBAL)
    set_target_properties(op_sim PROPERTIES IMPORTED_LOCATION "${OP_SIM_ARCHIVE}")
else()
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cc)
    add_library(op_sim STATIC ${sources})
    target_include_directories(op_sim PRIVATE src)
    target_link_libraries(op_sim PRIVATE op_sim_headers)
    # Without these, rounding and comparisons keep a loop scalar.
    set_source_files_properties(src/simd/loops_avx2.cc src/simd/loops_baseline.cc
        PROPERTIES COMPILE_OPTIONS "-fno-trapping-math;-fno-math-errno")
endif()
target_include_directories(op_sim INTERFACE src)
target_link_libraries(op_sim INTERFACE op_sim_headers)

# Sets `result` to the sources that build the kernel, one for each architecture and dtype of the OpDef.
function(_op_sim_kernel_builds target kernel host_sources includes result)
    set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_kernels")
    file(CONFIGURE OUTPUT "${folder}/kernel_source.inc" CONTENT "#include \"@kernel@\"\n" @ONLY)
    if(OP_SIM_ARCHIVE)
        set(model LINK_LIBRARIES "${OP_SIM_ARCHIVE}")
    else()
        set(model SOURCES "${OP_SIM_DIR}/src/ge/definition.cc" "${OP_SIM_DIR}/src/ge/host_services.cc")
    endif()
    set(CMAKE_TRY_COMPILE_CONFIGURATION None)
    try_run(status compiled "${folder}/writer"
        SOURCES ${host_sources} "${OP_SIM_DIR}/tools/write_kernel_builds.cc"
        ${model}
        CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${OP_SIM_DIR}/include;${OP_SIM_DIR}/src;${includes}"
        CXX_STANDARD 17
        COMPILE_OUTPUT_VARIABLE compiler_output
        RUN_OUTPUT_VARIABLE output
        WORKING_DIRECTORY "${folder}")
    # A plain message keeps its lines as they are.
    if(NOT compiled)
        message("${compiler_output}")
        message(FATAL_ERROR "The operator's host sources do not compile")
    elseif(NOT status EQUAL 0)
        message("The OpDef cannot be read: ${output}")
        message(FATAL_ERROR "Stopped")
    endif()
    file(STRINGS "${folder}/builds.txt" names)
    list(TRANSFORM names PREPEND "${folder}/")
    set(${result} ${names} PARENT_SCOPE)
endfunction()

# op_sim_add_operator(DIR NAME target KERNEL file HOST_SOURCES files... [GRAPH_SOURCES files...] [GUARDED])
#
# Compiles an operator's sources unchanged, and links them with the host model into an ONNX Runtime custom-op library.
# HOST_SOURCES hold the OpDef and tiling; GRAPH_SOURCES hold REG_OP, inference and the parser plugin. GUARDED turns a
# crash or an endless loop into an error, at some cost in speed. `<target>_objects` holds the operator alone.
function(op_sim_add_operator dir)
    cmake_parse_arguments(PARSE_ARGV 1 arg "GUARDED" "NAME;KERNEL" "HOST_SOURCES;GRAPH_SOURCES")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
        ${arg_HOST_SOURCES} "${OP_SIM_DIR}/tools/write_kernel_builds.cc")
    cmake_path(GET arg_KERNEL PARENT_PATH kernel_dir)
    set(includes "${kernel_dir}" "${dir}/op_kernel" "${dir}/op_host" "${dir}")
    _op_sim_kernel_builds(${arg_NAME} "${arg_KERNEL}" "${arg_HOST_SOURCES}" "${includes}" kernels)

    set(objects ${arg_NAME}_objects)
    add_library(${objects} OBJECT ${arg_HOST_SOURCES} ${arg_GRAPH_SOURCES} ${kernels})
    target_link_libraries(${objects} PRIVATE op_sim_headers)
    target_include_directories(${objects} AFTER PRIVATE "${OP_SIM_DIR}/include" ${includes})
    set_source_files_properties(${arg_HOST_SOURCES} ${arg_GRAPH_SOURCES}
        PROPERTIES COMPILE_OPTIONS "-include;op_sim/host_prelude.h")
    # CANN fixes a kernel's arguments, used or not.
    set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS "-Wno-unused-parameter")
    # Older plugins include it without its folder.
    find_path(OP_SIM_JSON_DIR json.hpp PATH_SUFFIXES nlohmann)
    if(OP_SIM_JSON_DIR)
        set_source_files_properties(${arg_GRAPH_SOURCES} PROPERTIES INCLUDE_DIRECTORIES "${OP_SIM_JSON_DIR}")
    endif()

    add_library(${arg_NAME} MODULE)
    target_link_libraries(${arg_NAME} PRIVATE ${objects} "$<LINK_LIBRARY:WHOLE_ARCHIVE,op_sim>")
    set_target_properties(${arg_NAME} PROPERTIES PREFIX lib SUFFIX .so)
    if(arg_GUARDED)
        target_sources(${arg_NAME} PRIVATE "${OP_SIM_DIR}/guard/guard.cc")
        find_package(Threads REQUIRED)
        target_link_libraries(${arg_NAME} PRIVATE Threads::Threads)
        target_compile_options(${arg_NAME} PRIVATE -O1)
        # No loop may be taken to end just because it does nothing. GCC leaves such loops alone at -O1.
        target_compile_options(${objects} PRIVATE -O1 -fsanitize-coverage=trace-pc)
        if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
            target_compile_options(${objects} PRIVATE -fno-finite-loops)
        endif()
    endif()
    if(NOT APPLE)
        # Threads keep a UB of ours after ONNX Runtime has closed the library.
        target_link_options(${arg_NAME} PRIVATE "LINKER:-z,nodelete" "LINKER:--no-undefined" "LINKER:-Bsymbolic")
    endif()
endfunction()
