foreach(tool capacity claims deny intruder memory_calls odd_memory outcome sabotage service spin)
    add_executable(tool_${tool} ${tool}.c)
    set_target_properties(tool_${tool} PROPERTIES
        OUTPUT_NAME ${tool} RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)
endforeach()
target_link_libraries(tool_service PRIVATE m)

add_executable(tool_awkward awkward/main.c awkward/files.c awkward/sockets.c awkward/process.c)
set_target_properties(tool_awkward PROPERTIES
    OUTPUT_NAME awkward RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)
