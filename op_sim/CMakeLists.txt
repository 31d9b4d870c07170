# The host model, and op_sim_add_operator, which builds an operator against it.

set(OP_SIM_DIR "${CMAKE_CURRENT_SOURCE_DIR}" CACHE INTERNAL "")

add_library(op_sim_headers INTERFACE)
target_include_directories(op_sim_headers INTERFACE include)
target_compile_features(op_sim_headers INTERFACE cxx_std_17)
# UB is read as any type, and a fused multiply-add would round differently from the device.
target_compile_options(op_sim_headers INTERFACE
    -fPIC -fvisibility=hidden -fvisibility-inlines-hidden -fno-strict-aliasing -ffp-contract=off)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cc)
add_library(op_sim OBJECT ${sources})
target_include_directories(op_sim PUBLIC src)
target_link_libraries(op_sim PUBLIC op_sim_headers)
# Without these, rounding and comparisons keep a loop scalar.
set_source_files_properties(src/simd/loops_avx2.cc src/simd/loops_baseline.cc
    PROPERTIES COMPILE_OPTIONS "-fno-trapping-math;-fno-math-errno")

# Sets `result` to the sources that build the kernel, one for each architecture and dtype of the OpDef.
function(_op_sim_kernel_builds target host_sources result)
    set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_kernels")
    file(MAKE_DIRECTORY "${folder}")
    set(CMAKE_TRY_COMPILE_CONFIGURATION Debug)
    try_run(status compiled "${folder}/writer"
        SOURCES ${host_sources} "${OP_SIM_DIR}/tools/write_kernel_builds.cc"
                "${OP_SIM_DIR}/src/ge/definition.cc" "${OP_SIM_DIR}/src/ge/host_services.cc"
        CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${OP_SIM_DIR}/include;${OP_SIM_DIR}/src"
        CXX_STANDARD 17
        COMPILE_OUTPUT_VARIABLE compiler_output
        RUN_OUTPUT_VARIABLE names
        ARGS "${folder}")
    if(NOT compiled)
        message(FATAL_ERROR "The operator's host sources do not compile:\n${compiler_output}")
    elseif(NOT status EQUAL 0)
        message(FATAL_ERROR "The operator's OpDef cannot be read: ${names}")
    endif()
    list(FILTER names INCLUDE REGEX "\\.cc$")
    list(TRANSFORM names PREPEND "${folder}/")
    set(${result} ${names} PARENT_SCOPE)
endfunction()

# op_sim_add_operator(DIR NAME target [PLUGIN_DIR dir])
#
# Compiles DIR/op_proto, DIR/op_host, DIR/op_kernel and the parser plugin unchanged, and links them with the host
# model into an ONNX Runtime custom-op library. `<target>_objects` holds the operator alone.
function(op_sim_add_operator dir)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME;PLUGIN_DIR" "")
    if(NOT arg_PLUGIN_DIR)
        set(arg_PLUGIN_DIR "${dir}/framework")
    endif()
    file(GLOB host CONFIGURE_DEPENDS "${dir}/op_host/*.cpp" "${dir}/op_host/*.cc")
    file(GLOB graph CONFIGURE_DEPENDS
        "${dir}/op_proto/*.cc" "${dir}/op_proto/*.cpp" "${arg_PLUGIN_DIR}/*.cc" "${arg_PLUGIN_DIR}/*.cpp")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${host} "${OP_SIM_DIR}/tools/write_kernel_builds.cc")
    _op_sim_kernel_builds(${arg_NAME} "${host}" kernels)

    add_library(${arg_NAME}_objects OBJECT ${host} ${graph} ${kernels})
    target_link_libraries(${arg_NAME}_objects PRIVATE op_sim_headers)
    target_include_directories(${arg_NAME}_objects PRIVATE "${dir}/op_kernel")
    set_source_files_properties(${host} ${graph} PROPERTIES COMPILE_OPTIONS "-include;op_sim/host_prelude.h")
    # CANN fixes a kernel's arguments, used or not.
    set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS "-Wno-unused-parameter")

    add_library(${arg_NAME} MODULE)
    target_link_libraries(${arg_NAME} PRIVATE ${arg_NAME}_objects op_sim)
    set_target_properties(${arg_NAME} PROPERTIES PREFIX lib SUFFIX .so)
    if(NOT APPLE)
        # Threads keep a UB of ours after ONNX Runtime has closed the library.
        target_link_options(${arg_NAME} PRIVATE "LINKER:-z,nodelete" "LINKER:--no-undefined" "LINKER:-Bsymbolic")
    endif()
endfunction()
