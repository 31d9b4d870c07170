cmake_minimum_required(VERSION 3.25)
project(ascend_addcustom LANGUAGES CXX)

option(ADDCUSTOM_WERROR "Treat compiler warnings as errors" OFF)
option(ADDCUSTOM_NATIVE_TESTS "Build the C++ tests" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()
add_compile_options(-Wall -Wextra -Wshadow)
# GCC then seldom stops to collect its garbage, which saves a tenth of the time for a fifth more memory.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=524288>)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${ADDCUSTOM_WERROR})

add_subdirectory(op_sim)
file(GLOB host CONFIGURE_DEPENDS op_host/*.cpp)
file(GLOB graph CONFIGURE_DEPENDS op_proto/*.cc ge_plugin/framework/*.cc)
op_sim_add_operator("${PROJECT_SOURCE_DIR}" NAME add_custom MAX_FILES 4 SHARES_HEADER
    KERNEL "${PROJECT_SOURCE_DIR}/op_kernel/add_custom.cpp" HOST_SOURCES ${host} GRAPH_SOURCES ${graph})

install(TARGETS add_custom op_sim op_sim_aclrt op_sim_guard op_sim_shared
    LIBRARY DESTINATION ge_plugin/lib ARCHIVE DESTINATION ge_plugin/lib)
# `addcustom build` compiles these with CANN, and users' operators need op_sim's.
# An editable install uses the checkout's own, and compiles those in operators/ on first use.
if(NOT SKBUILD_STATE STREQUAL "editable")
    add_subdirectory(operators)
    install(DIRECTORY op_host op_kernel op_proto op_sim DESTINATION ge_plugin/sources)
    install(DIRECTORY operators DESTINATION ge_plugin/sources
        PATTERN CMakeLists.txt EXCLUDE PATTERN __pycache__ EXCLUDE PATTERN .pytest_cache EXCLUDE)
endif()

add_executable(add_tuning EXCLUDE_FROM_ALL examples/add_tuning/main.cc)
target_link_libraries(add_tuning PRIVATE op_sim)

if(ADDCUSTOM_NATIVE_TESTS)
    enable_testing()
    add_subdirectory(tests/native)
endif()
