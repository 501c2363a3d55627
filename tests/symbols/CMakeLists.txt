# test_symbols.c asks about the fixtures' files. compare_stacks.py runs them, and compares probe.c's answers with gdb's.

set(fixtures ${CMAKE_CURRENT_BINARY_DIR}/fixtures)
add_custom_command(OUTPUT ${fixtures}/made
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/make-fixtures.sh ${fixtures}
    DEPENDS make-fixtures.sh fixture.c fixture.cc)
add_custom_target(symbols_fixtures DEPENDS ${fixtures}/made)

add_executable(test_symbols test_symbols.c file_trace.c)
add_executable(symbols_probe probe.c file_trace.c)
foreach(target test_symbols symbols_probe)
    target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/..)
    add_dependencies(${target} symbols_fixtures)
endforeach()
target_link_libraries(symbols_probe PRIVATE host)
target_link_libraries(test_symbols PRIVATE host_sanitised cmocka)
target_compile_definitions(test_symbols PRIVATE FIXTURES="${fixtures}" SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/fixture.c")
add_test(NAME test_symbols COMMAND test_symbols)
set_tests_properties(test_symbols PROPERTIES LABELS unit TIMEOUT 120)

function(compare_with_gdb fixture)
    add_test(NAME symbols_as_gdb_${fixture} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/against-gdb.sh
        $<TARGET_FILE:symbols_probe> ${fixtures}/${fixture} ${ARGN})
    set_tests_properties(symbols_as_gdb_${fixture} PROPERTIES LABELS gdb TIMEOUT 120)
endfunction()

foreach(fixture plain optimised fixed split)
    compare_with_gdb(${fixture} leaf twice cloned has_cold_part realigns main jumps_first)
endforeach()
compare_with_gdb(bare)
compare_with_gdb(classes area Box::Box get convert throws shapes::Box::~Box)
