# The executable that `make dist` delivers, as static/reprise. It has the ordinary one's objects, but for the
# loaders of libarchive and libdebuginfod. The linker's map tells packaging/dist.sh whose licences must go with it.

set(static ${CMAKE_CURRENT_BINARY_DIR}/static)
add_executable(reprise_static EXCLUDE_FROM_ALL
    $<TARGET_OBJECTS:reprise> ${SOURCES}/host/trace/archive_library.c
    ${SOURCES}/host/symbols/debuginfod_client.c packaging/static_names.c)
add_dependencies(reprise_static reprise)
set_target_properties(reprise_static PROPERTIES
    OUTPUT_NAME reprise RUNTIME_OUTPUT_DIRECTORY ${static} POSITION_INDEPENDENT_CODE ON SKIP_BUILD_RPATH ON)
target_compile_definitions(reprise_static PRIVATE LINKED_STATICALLY)
target_include_directories(reprise_static SYSTEM PRIVATE ${libarchive_INCLUDE})
target_link_directories(reprise_static PRIVATE ${OWN_ZYDIS}/lib)
target_link_libraries(reprise_static PRIVATE
    $<TARGET_FILE:host> -lZydis -larchive -ldw -lelf -liberty -ljansson -lxxhash -lzstd -lz)
target_link_options(reprise_static PRIVATE -static-pie LINKER:--gc-sections LINKER:-Map=${static}/reprise.map)
