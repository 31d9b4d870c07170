# Builds each project here as AddCustom is built, so that using it needs no compiler.

file(GLOB kernels CONFIGURE_DEPENDS */op_kernel/*_custom.cpp)
foreach(kernel ${kernels})
    cmake_path(GET kernel STEM name)
    cmake_path(GET kernel PARENT_PATH dir)
    cmake_path(GET dir PARENT_PATH dir)
    file(GLOB host CONFIGURE_DEPENDS "${dir}/op_host/*.cpp")
    file(GLOB_RECURSE graph CONFIGURE_DEPENDS "${dir}/*.cc")
    file(STRINGS "${kernel}" cube REGEX "KERNEL_TYPE_[A-Z_]*AIC_")
    set(options "")
    if(cube)
        list(APPEND options USES_CUBE)
    endif()
    if(EXISTS "${dir}/op_kernel/${name}_kernel.h")
        list(APPEND options SHARES_HEADER)
    endif()
    op_sim_add_operator("${dir}" NAME ${name} KERNEL "${kernel}" MAX_FILES 6 ${options}
        HOST_SOURCES ${host} GRAPH_SOURCES ${graph})

    # ge_plugin/project/prebuilt.py uses the library only while its sources match this record.
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${dir}" "${dir}/*.h" "${dir}/*.cc" "${dir}/*.cpp")
    set(record "")
    foreach(source ${sources})
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${dir}/${source}")
        file(SHA256 "${dir}/${source}" digest)
        string(APPEND record "${digest}  ${source}\n")
    endforeach()
    file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/lib${name}.sha256" "${record}")

    install(TARGETS ${name} LIBRARY DESTINATION ge_plugin/lib)
    install(FILES "${CMAKE_CURRENT_BINARY_DIR}/lib${name}.sha256" DESTINATION ge_plugin/lib)
endforeach()
