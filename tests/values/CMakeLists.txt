# test_expressions.c asks about its own variables. compare_with_gdb.py runs the fixtures, and compares probe.c's answers
# with gdb's.

add_executable(test_expressions test_expressions.c captured.c ../symbols/file_trace.c)
add_executable(values_probe probe.c captured.c ../symbols/file_trace.c)
foreach(target test_expressions values_probe)
    target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/..)
endforeach()
target_link_libraries(values_probe PRIVATE host)
target_link_libraries(test_expressions PRIVATE host_sanitised cmocka)
target_compile_options(test_expressions PRIVATE -g)
add_test(NAME test_expressions COMMAND test_expressions)
set_tests_properties(test_expressions PROPERTIES LABELS unit TIMEOUT 120)

function(compare_values name source)
    add_test(NAME values_as_gdb_${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/against-gdb.sh
        $<TARGET_FILE:values_probe> ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${ARGN})
    set_tests_properties(values_as_gdb_${name} PROPERTIES LABELS gdb TIMEOUT 120 SKIP_RETURN_CODE 77)
endfunction()

# gdb trusts a caller's scratch registers and we do not, so gcc is told to keep nothing in them across a call.
compare_values(plain fixture.c gcc -O0)
compare_values(optimised fixture.c gcc -O2 -fno-ipa-ra -gdwarf-4)
compare_values(split fixture.c gcc -O2 -fno-ipa-ra -gsplit-dwarf)
compare_values(clang fixture.c clang -O2)
compare_values(classes_plain fixture.cc g++ -O0)
compare_values(classes fixture.cc g++ -O2 -fno-ipa-ra)
compare_values(rust fixture.rs rustc)
