# The host model, and op_sim_add_operator, which builds an operator against it ahead of time.
# Users' operators are built as they run, by ge_plugin/project/, against op_sim_shared.

set(OP_SIM_DIR "${CMAKE_CURRENT_SOURCE_DIR}" CACHE INTERNAL "")
find_package(Threads REQUIRED)

add_library(op_sim_headers INTERFACE)
target_include_directories(op_sim_headers INTERFACE include)
target_compile_features(op_sim_headers INTERFACE cxx_std_17)
# Both builds read these. UB is read as any type, and a fused multiply-add would round differently from the device.
file(STRINGS project/operator.flags flags)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS project/operator.flags)
target_compile_options(op_sim_headers INTERFACE ${flags})
# Clang misjudges Bfloat16's __builtin_constant_p.
target_compile_options(op_sim_headers INTERFACE $<$<CXX_COMPILER_ID:Clang>:-Wno-invalid-constexpr>)

# A compiler cache such as ccache saves more, but by default passes over a source that has a precompiled header.
# Clang may refuse one that was built at another level of optimisation.
function(_op_sim_precompile target)
    if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
        target_precompile_headers(${target} PRIVATE ${ARGN})
    endif()
endfunction()

# Replaces a list of sources by one that includes them all, so that they share the library's templates. That saves
# over a third of their time, but a cache and an editor need them apart. Their private names must not clash.
function(_op_sim_join list name)
    if(NOT CMAKE_CXX_COMPILER_LAUNCHER AND NOT CMAKE_EXPORT_COMPILE_COMMANDS)
        list(TRANSFORM ${list} REPLACE ".+" "#include \"\\0\"\n" OUTPUT_VARIABLE lines)
        list(JOIN lines "" lines)
        set(joined "${CMAKE_CURRENT_BINARY_DIR}/joined/${name}.cc")
        file(CONFIGURE OUTPUT "${joined}" CONTENT "@lines@" @ONLY)
        set(${list} "${joined}" PARENT_SCOPE)
    endif()
endfunction()

# Adds the sources that match some patterns to a target, joined.
function(_op_sim_add_sources target name)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "OPTIMISE;EXCEPT" "")
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${arg_UNPARSED_ARGUMENTS})
    if(arg_EXCEPT)
        list(FILTER sources EXCLUDE REGEX "${arg_EXCEPT}")
    endif()
    _op_sim_join(sources ${name})
    target_sources(${target} PRIVATE ${sources})
    if(arg_OPTIMISE)
        set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:${arg_OPTIMISE}>)
    endif()
endfunction()

set(standard_headers "${OP_SIM_DIR}/include/op_sim/host_std.h" <array> <atomic> <cmath> <mutex> <numeric>)

file(GLOB simd CONFIGURE_DEPENDS src/simd/*.cc)
add_library(op_sim STATIC ${simd})
_op_sim_add_sources(op_sim isa src/isa/*.cc)
_op_sim_add_sources(op_sim machine src/machine/*.cc src/model/*.cc)
_op_sim_add_sources(op_sim high src/high/*.cc)
_op_sim_add_sources(op_sim matmul src/matmul/*.cc OPTIMISE -O2)
_op_sim_add_sources(op_sim monitors src/check/*.cc src/profile/*.cc OPTIMISE -O2)
_op_sim_add_sources(op_sim replay src/replay/*.cc src/launch/*.cc OPTIMISE -O2)
_op_sim_add_sources(op_sim entries src/ort/*.cc src/api/*.cc src/ge/arguments.cc OPTIMISE -O2)
# These run once for each shape.
_op_sim_add_sources(op_sim ge src/ge/*.cc src/cann/*.cc EXCEPT "/arguments.cc$" OPTIMISE -O1)
_op_sim_add_sources(op_sim tiling src/tiling/*.cc OPTIMISE -O1)
target_include_directories(op_sim PUBLIC src)
target_link_libraries(op_sim PUBLIC op_sim_headers Threads::Threads)
# Without the first two, rounding and comparisons keep a loop scalar. Unaligned loops vary by a fifth.
set_source_files_properties(src/simd/loops_avx2.cc src/simd/loops_avx512.cc src/simd/loops_baseline.cc
    PROPERTIES COMPILE_OPTIONS "-fno-trapping-math;-fno-math-errno;-falign-loops=64")
set_source_files_properties(src/simd/register_based.cc
    PROPERTIES COMPILE_OPTIONS "-fno-trapping-math;-fno-math-errno;-fwrapv")

_op_sim_precompile(op_sim ${standard_headers})
# These choose their own instruction sets and floating-point rules, which the standard headers must follow.
set_source_files_properties(${simd} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

add_library(op_sim_guard STATIC)
_op_sim_add_sources(op_sim_guard guard guard/*.cc OPTIMISE -O1)
target_link_libraries(op_sim_guard PRIVATE op_sim Threads::Threads ${CMAKE_DL_LIBS})

# The runtime of a direct-launch program. No operator's library holds it, so it never meets the real ACL.
add_library(op_sim_aclrt STATIC)
_op_sim_add_sources(op_sim_aclrt aclrt aclrt/*.cc OPTIMISE -O1)
target_include_directories(op_sim_aclrt PRIVATE aclrt/include guard)
target_link_libraries(op_sim_aclrt PRIVATE op_sim_guard op_sim)

add_library(op_sim_writer OBJECT tools/write_kernel_builds.cc)
target_link_libraries(op_sim_writer PRIVATE op_sim)
target_compile_options(op_sim_writer PRIVATE -O0)

# The model's symbols are visible to the modules of an operator, yet two copies of it in a process share nothing.
foreach(target op_sim op_sim_guard)
    target_compile_options(${target} PRIVATE -fno-semantic-interposition $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
endforeach()

function(_op_sim_add_module target)
    add_library(${target} MODULE ${ARGN})
    set_target_properties(${target} PROPERTIES PREFIX lib SUFFIX .so)
    target_link_libraries(${target} PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,op_sim>")
    # Threads keep a UB of ours after ONNX Runtime has closed the library.
    target_link_options(${target} PRIVATE "LINKER:-z,nodelete" "LINKER:--no-undefined" "LINKER:-Bsymbolic")
endfunction()

# The guarded model with no operator. Its name makes a module bind to the copy in the module's own folder.
_op_sim_add_module(op_sim_shared $<TARGET_OBJECTS:op_sim_guard>)
set_target_properties(op_sim_shared PROPERTIES OUTPUT_NAME op_sim)
target_link_libraries(op_sim_shared PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(op_sim_shared PRIVATE "LINKER:@${OP_SIM_DIR}/project/model_name.flags")

# op_sim_add_operator(DIR NAME target KERNEL file MAX_BUILDS n [USES_CUBE] HOST_SOURCES files... GRAPH_SOURCES files...)
#
# Compiles an operator's sources unchanged, and links them with the host model into an ONNX Runtime custom-op library.
# HOST_SOURCES hold the OpDef and tiling; GRAPH_SOURCES hold REG_OP, inference and the parser plugin.
# `<target>_host` and `<target>_kernels` hold the operator alone.
function(op_sim_add_operator dir)
    cmake_parse_arguments(PARSE_ARGV 1 arg "USES_CUBE" "NAME;KERNEL;MAX_BUILDS" "HOST_SOURCES;GRAPH_SOURCES")
    set(host ${arg_HOST_SOURCES} ${arg_GRAPH_SOURCES})
    _op_sim_join(host ${arg_NAME}_host)
    add_library(${arg_NAME}_host OBJECT ${host})
    target_compile_options(${arg_NAME}_host PRIVATE "SHELL:-include op_sim/host_prelude.h")

    # The kernel is built for each architecture and dtype of the OpDef, which only a running program can list.
    # CMake needs the files' names before that, so they are numbered, and those left over stay empty.
    set(folder "${CMAKE_CURRENT_BINARY_DIR}/${arg_NAME}_builds")
    file(CONFIGURE OUTPUT "${folder}/kernel_source.inc" CONTENT "#include \"@arg_KERNEL@\"\n" @ONLY)
    set(builds "")
    foreach(number RANGE 1 ${arg_MAX_BUILDS})
        list(APPEND builds "${folder}/build_${number}.cc")
    endforeach()
    add_executable(${arg_NAME}_writer)
    target_link_libraries(${arg_NAME}_writer PRIVATE op_sim_writer ${arg_NAME}_host op_sim)
    add_custom_command(OUTPUT ${builds} COMMAND ${arg_NAME}_writer ${arg_USES_CUBE} ${builds}
        DEPENDS ${arg_NAME}_writer COMMENT "Writing the builds of ${arg_NAME}'s kernel" VERBATIM)
    add_library(${arg_NAME}_kernels OBJECT ${builds})
    # CANN fixes a kernel's arguments, used or not.
    target_compile_options(${arg_NAME}_kernels PRIVATE -Wno-unused-parameter)
    _op_sim_precompile(${arg_NAME}_kernels "${OP_SIM_DIR}/include/op_sim/kernel_prelude.h")

    _op_sim_add_module(${arg_NAME})
    target_link_options(${arg_NAME} PRIVATE "LINKER:--version-script=${OP_SIM_DIR}/project/exports.map")
    foreach(part ${arg_NAME}_host ${arg_NAME}_kernels)
        target_link_libraries(${part} PRIVATE op_sim_headers)
        target_compile_options(${part} PRIVATE -fvisibility=hidden)
        target_include_directories(${part} AFTER PRIVATE
            "${OP_SIM_DIR}/include" "${dir}/op_kernel" "${dir}/op_host" "${dir}")
        target_link_libraries(${arg_NAME} PRIVATE ${part})
    endforeach()
endfunction()
