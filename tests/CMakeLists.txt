# unit/       tests of single modules
# timeline/   the same for the debugger, whose timeline runs over a fake replay
# symbols/    the same for symbols, lines and stacks, which are also compared with gdb's
# values/     the same for expressions and values
# fuzz/       fuzz targets, run here on seeded mutations and by `make fuzz` under libFuzzer
# faults/     runs the scenarios that inject faults at every point, for `make test-faults`
# gdb/        sessions in a real gdb, and clients that speak its protocol
# ask/        questions about recordings, with gdb, gcov, strace and valgrind as oracles
# dap/        the debug adapter, driven as an editor would
# programs/   self-checking C programs, each run natively, then recorded and replayed
# scenarios/  shell scripts that use the command line as a person would
# real/       the same for large programs, run by `make test-real`
# releases/   checks that today's executable keeps the promises of each release
# support/    what the programs and the scripts share
# tools/      small executables that the scripts call

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/unit/CMakeLists.txt)
    add_subdirectory(unit)
endif()
add_subdirectory(timeline)
add_subdirectory(symbols)
add_subdirectory(values)
add_subdirectory(fuzz)

# What follows stands in for other people's programs, so it takes none of the project's flags.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS "")
add_compile_options(-std=gnu11 -Wall -Wextra -Wshadow -U_FORTIFY_SOURCE -pthread)
add_compile_definitions(_GNU_SOURCE)
add_link_options(-pthread LINKER:-z,lazy)
include_directories(${CMAKE_CURRENT_SOURCE_DIR})

set(TEST_SOURCES ${CMAKE_CURRENT_SOURCE_DIR})
set(TEST_BINARIES ${CMAKE_CURRENT_BINARY_DIR})

# Tests share one store of mapped files, so that libc is copied once.
add_test(NAME remove_shared_store COMMAND ${CMAKE_COMMAND} -E rm -rf ${TEST_BINARIES}/traces)
set_tests_properties(remove_shared_store PROPERTIES FIXTURES_CLEANUP shared_store)

# The time limit is there to end a hang, and is far above what any test needs.
function(add_end_to_end_test name label runner)
    add_test(NAME ${name} COMMAND ${TEST_SOURCES}/${runner} ${CMAKE_BINARY_DIR} ${name} ${ARGN})
    set_tests_properties(${name} PROPERTIES
        LABELS ${label} TIMEOUT 120 SKIP_RETURN_CODE 77 FIXTURES_REQUIRED shared_store)
endfunction()

add_subdirectory(tools)
add_subdirectory(programs)
add_subdirectory(scenarios)
add_subdirectory(gdb)
add_subdirectory(ask)
add_subdirectory(dap)
add_subdirectory(releases)
