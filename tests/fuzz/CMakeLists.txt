# Each fuzz_*.c is a fuzz target. Here it becomes a quick test under ASan and UBSan; see also cmake/fuzz.cmake.

add_executable(sample sample_program.c)
add_library(sample_library MODULE sample_program.c)
target_link_options(sample PRIVATE -static -s)
foreach(target sample sample_library)
    set_target_properties(${target} PROPERTIES COMPILE_OPTIONS "-Wall;-Wextra" INCLUDE_DIRECTORIES ${CMAKE_CURRENT_SOURCE_DIR}/..)
endforeach()

function(add_seeded_test name rounds)
    add_executable(seeded_${name} fuzz_${name}.c seeded.c support.c)
    target_include_directories(seeded_${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/..)
    target_link_libraries(seeded_${name} PRIVATE host_sanitised)
    add_test(NAME seeded_${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/with-sample.sh ${CMAKE_BINARY_DIR}
        $<TARGET_FILE:seeded_${name}> ${rounds})
    set_tests_properties(seeded_${name} PROPERTIES LABELS unit TIMEOUT 120)
endfunction()

add_seeded_test(trace 60)
add_seeded_test(elf 3000)
add_seeded_test(symbols 400)
target_sources(seeded_symbols PRIVATE ../symbols/file_trace.c)
add_dependencies(seeded_symbols symbols_fixtures)
add_seeded_test(packets 3000)
add_seeded_test(session 10)
add_seeded_test(replay 60)
add_seeded_test(channel 12)
target_link_options(seeded_channel PRIVATE LINKER:--wrap=engine_command)
