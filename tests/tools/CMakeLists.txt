foreach(tool deny outcome sabotage spin)
    add_executable(tool_${tool} ${tool}.c)
    set_target_properties(tool_${tool} PROPERTIES
        OUTPUT_NAME ${tool} RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)
endforeach()
