find_package(doctest REQUIRED)
find_package(Threads REQUIRED)
find_path(ONNXRUNTIME_HEADERS onnxruntime_c_api.h PATH_SUFFIXES onnxruntime onnxruntime/core/session REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(native_tests ${sources})
target_include_directories(native_tests SYSTEM PRIVATE "${ONNXRUNTIME_HEADERS}")
target_link_libraries(native_tests PRIVATE add_custom_objects op_sim doctest::doctest Threads::Threads)
add_test(NAME native_tests COMMAND native_tests)
