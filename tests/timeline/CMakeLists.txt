# The parts of the debugger that need no process. Like those in unit/, each runs as the product is built, and
# under ASan and UBSan. A test that links the fake debuggee never draws the real one from the library.

function(add_debugger_unit_test name)
    foreach(library host host_sanitised)
        string(REPLACE host test_${name} target ${library})
        add_executable(${target} ${name}.c ${ARGN})
        target_link_libraries(${target} PRIVATE ${library} cmocka)
        add_test(NAME ${target} COMMAND ${target})
        set_tests_properties(${target} PROPERTIES LABELS unit TIMEOUT 120)
    endforeach()
endfunction()

add_debugger_unit_test(timeline_walks fake_debuggee.c)
add_debugger_unit_test(timeline_costs fake_debuggee.c)
add_debugger_unit_test(agent_expressions)
add_debugger_unit_test(packets)
add_debugger_unit_test(private_pages)
add_debugger_unit_test(saving_pace)
add_debugger_unit_test(register_sets)
