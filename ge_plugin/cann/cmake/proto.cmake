
# Appended to the template's op_host/CMakeLists.txt. GE keeps the first REG_OP of a type and drops
# the rest silently, so the hand-written prototype replaces the generated one.
get_target_property(proto_sources cust_op_proto SOURCES)
list(FILTER proto_sources EXCLUDE REGEX "/op_proto\\.cc$")
aux_source_directory(${CMAKE_SOURCE_DIR}/op_proto proto_sources)
set_property(TARGET cust_op_proto PROPERTY SOURCES ${proto_sources})
