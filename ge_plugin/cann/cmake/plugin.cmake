# Becomes framework/onnx_plugin/CMakeLists.txt, which the template looks for but does not ship.
aux_source_directory(${CMAKE_CURRENT_SOURCE_DIR} plugin_sources)
add_library(cust_onnx_parsers SHARED ${plugin_sources})
# CANN's copy of protobuf lives in this namespace.
target_compile_definitions(cust_onnx_parsers PRIVATE google=ascend_private)
if(ENABLE_CROSS_COMPILE)
    target_link_directories(cust_onnx_parsers PRIVATE
        ${CMAKE_COMPILE_COMPILER_LIBRARY} ${CMAKE_COMPILE_RUNTIME_LIBRARY})
endif()
target_link_libraries(cust_onnx_parsers PRIVATE intf_pub graph register)
install(TARGETS cust_onnx_parsers
    LIBRARY DESTINATION packages/vendors/${vendor_name}/framework/onnx)
