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
# Clang may refuse one that was built at another level of optimisation. GCC keeps that level for the header's own code.
function(_op_sim_precompile target)
    if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
        get_property(owner GLOBAL PROPERTY "precompiles ${ARGN}")
        if(owner)
            target_precompile_headers(${target} REUSE_FROM ${owner})
        else()
            target_precompile_headers(${target} PRIVATE ${ARGN})
            set_property(GLOBAL PROPERTY "precompiles ${ARGN}" ${target})
        endif()
    endif()
endfunction()

# Compiles a target's sources as one, so that they share the library's templates. That saves over a third of their
# time, but a cache and an editor need them apart. Their private names must not clash.
function(_op_sim_join target)
    if(NOT CMAKE_CXX_COMPILER_LAUNCHER AND NOT CMAKE_EXPORT_COMPILE_COMMANDS)
        set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    endif()
endfunction()

add_library(op_sim_internals INTERFACE)
target_include_directories(op_sim_internals INTERFACE src)
target_link_libraries(op_sim_internals INTERFACE op_sim_headers Threads::Threads)

# The model's symbols are visible to the modules of an operator, yet two copies of it in a process share nothing.
add_compile_options(-fno-semantic-interposition $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)

# Adds the sources that match some patterns to a library, as `<library>_<name>`.
function(_op_sim_add_part library name optimisation)
    cmake_parse_arguments(PARSE_ARGV 3 arg "" "EXCEPT" "")
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${arg_UNPARSED_ARGUMENTS})
    if(arg_EXCEPT)
        list(FILTER sources EXCLUDE REGEX "${arg_EXCEPT}")
    endif()
    set(part ${library}_${name})
    add_library(${part} OBJECT ${sources})
    target_link_libraries(${part} PRIVATE op_sim_internals)
    target_compile_options(${part} PRIVATE $<$<CONFIG:Release>:${optimisation}>)
    target_sources(${library} PRIVATE $<TARGET_OBJECTS:${part}>)
    _op_sim_join(${part})
    _op_sim_precompile(${part} "${OP_SIM_DIR}/include/op_sim/host_std.h" <array> <atomic> <cmath> <mutex> <numeric>)
endfunction()

# These choose their own instruction sets and floating-point rules, so they can share no compiled header.
file(GLOB simd CONFIGURE_DEPENDS src/simd/*.cc)
add_library(op_sim STATIC ${simd})
target_link_libraries(op_sim PUBLIC op_sim_internals)
# Without the first two, rounding and comparisons keep a loop scalar. Unaligned loops vary by a fifth.
set_source_files_properties(src/simd/loops_avx2.cc src/simd/loops_avx512.cc src/simd/loops_baseline.cc
    PROPERTIES COMPILE_OPTIONS "-fno-trapping-math;-fno-math-errno;-falign-loops=64")
set_source_files_properties(src/simd/register_based.cc
    PROPERTIES COMPILE_OPTIONS "-fno-trapping-math;-fno-math-errno;-fwrapv")

_op_sim_add_part(op_sim isa -O3 src/isa/*.cc)
_op_sim_add_part(op_sim machine -O3 src/machine/*.cc src/model/*.cc)
_op_sim_add_part(op_sim high -O3 src/high/*.cc)
_op_sim_add_part(op_sim matmul -O1 src/matmul/*.cc)
_op_sim_add_part(op_sim monitors -O2 src/check/*.cc src/profile/*.cc)
_op_sim_add_part(op_sim replay -O2 src/replay/*.cc src/launch/*.cc)
_op_sim_add_part(op_sim entries -O1 src/ort/*.cc src/api/*.cc src/ge/arguments.cc)
# These run once for each shape.
_op_sim_add_part(op_sim ge -Og src/ge/*.cc src/cann/*.cc EXCEPT "/arguments.cc$")
_op_sim_add_part(op_sim tiling -Og src/tiling/*.cc)

add_library(op_sim_guard STATIC)
_op_sim_add_part(op_sim_guard all -O1 guard/*.cc)
target_link_libraries(op_sim_guard PRIVATE op_sim ${CMAKE_DL_LIBS})

# The runtime of a direct-launch program. No operator's library holds it, so it never meets the real ACL.
add_library(op_sim_aclrt STATIC)
_op_sim_add_part(op_sim_aclrt all -O1 aclrt/*.cc)
target_include_directories(op_sim_aclrt_all PRIVATE aclrt/include guard)
target_link_libraries(op_sim_aclrt PRIVATE op_sim_guard op_sim)

add_library(op_sim_writer OBJECT tools/write_kernel_builds.cc)
target_link_libraries(op_sim_writer PRIVATE op_sim)
target_compile_options(op_sim_writer PRIVATE -O0)

function(_op_sim_add_module target)
    add_library(${target} MODULE ${ARGN})
    set_target_properties(${target} PROPERTIES PREFIX lib SUFFIX .so)
    target_link_libraries(${target} PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,op_sim>")
    # Threads keep a UB of ours after ONNX Runtime has closed the library.
    target_link_options(${target} PRIVATE "LINKER:-z,nodelete" "LINKER:--no-undefined" "LINKER:-Bsymbolic")
endfunction()

# The guarded model with no operator. Its name makes a module bind to the copy in the module's own folder.
_op_sim_add_module(op_sim_shared $<TARGET_OBJECTS:op_sim_guard_all>)
set_target_properties(op_sim_shared PROPERTIES OUTPUT_NAME op_sim)
target_link_libraries(op_sim_shared PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(op_sim_shared PRIVATE "LINKER:@${OP_SIM_DIR}/project/model_name.flags")

# op_sim_add_operator(DIR NAME target KERNEL file [MAX_FILES n] [USES_CUBE] [SHARES_HEADER]
#     HOST_SOURCES files... GRAPH_SOURCES files...)
#
# Compiles an operator's sources unchanged, and links them with the host model into an ONNX Runtime custom-op library.
# HOST_SOURCES hold the OpDef and tiling; GRAPH_SOURCES hold REG_OP, inference and the parser plugin.
# SHARES_HEADER says that KERNEL holds only the entry, with all the rest in `op_kernel/<target>_kernel.h`. The builds
# for one architecture then share a file, and take as little as a third of the time.
# `<target>_host` and `<target>_kernels` hold the operator alone.
function(op_sim_add_operator dir)
    cmake_parse_arguments(PARSE_ARGV 1 arg "USES_CUBE;SHARES_HEADER" "NAME;KERNEL;MAX_FILES" "HOST_SOURCES;GRAPH_SOURCES")
    add_library(${arg_NAME}_host OBJECT ${arg_HOST_SOURCES} ${arg_GRAPH_SOURCES})
    _op_sim_join(${arg_NAME}_host)
    target_compile_options(${arg_NAME}_host PRIVATE "SHELL:-include op_sim/host_prelude.h")

    # The kernel is built for each architecture and dtype of the OpDef, which only a running program can list.
    # CMake needs the files' names before that, so they are numbered, and those left over stay empty.
    set(folder "${CMAKE_CURRENT_BINARY_DIR}/${arg_NAME}_builds")
    file(CONFIGURE OUTPUT "${folder}/kernel_source.inc" CONTENT "#include \"@arg_KERNEL@\"\n" @ONLY)
    if(NOT arg_MAX_FILES)
        set(arg_MAX_FILES 72)
    endif()
    set(builds "")
    foreach(number RANGE 1 ${arg_MAX_FILES})
        list(APPEND builds "${folder}/build_${number}.cc")
    endforeach()
    set(shared "")
    if(arg_SHARES_HEADER)
        set(shared ${arg_NAME}_kernel.h)
    endif()
    add_executable(${arg_NAME}_writer)
    target_link_libraries(${arg_NAME}_writer PRIVATE op_sim_writer ${arg_NAME}_host op_sim)
    add_custom_command(OUTPUT ${builds} COMMAND ${arg_NAME}_writer ${arg_USES_CUBE} "${shared}" ${builds}
        DEPENDS ${arg_NAME}_writer COMMENT "Writing the builds of ${arg_NAME}'s kernel" VERBATIM)
    add_library(${arg_NAME}_kernels OBJECT ${builds})
    # CANN fixes a kernel's arguments, used or not.
    target_compile_options(${arg_NAME}_kernels PRIVATE -Wno-unused-parameter)
    _op_sim_precompile(${arg_NAME}_kernels "${OP_SIM_DIR}/include/op_sim/kernel_prelude.h")

    _op_sim_add_module(${arg_NAME})
    target_link_options(${arg_NAME} PRIVATE "LINKER:--version-script=${OP_SIM_DIR}/project/exports.map")
    foreach(part ${arg_NAME}_host ${arg_NAME}_kernels)
        target_link_libraries(${part} PRIVATE op_sim_headers)
        # As for a user's operator. The time goes in the model's loops, not in this code.
        target_compile_options(${part} PRIVATE -fvisibility=hidden $<$<CONFIG:Release>:-O1>)
        target_include_directories(${part} AFTER PRIVATE
            "${OP_SIM_DIR}/include" "${dir}/op_kernel" "${dir}/op_host" "${dir}")
        target_link_libraries(${arg_NAME} PRIVATE ${part})
    endforeach()
endfunction()
