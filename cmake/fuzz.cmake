# The build that tests/fuzz/run.sh makes with clang: the host code, instrumented, and a libFuzzer program for each
# target.

add_host_library(host_fuzzed -O1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
    -Wno-error -Wno-missing-field-initializers)

file(GLOB targets CONFIGURE_DEPENDS tests/fuzz/fuzz_*.c)
foreach(source ${targets})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source} tests/fuzz/support.c tests/fuzz/mutator.c)
    target_include_directories(${name} PRIVATE tests)
    target_link_libraries(${name} PRIVATE host_fuzzed)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
target_link_options(fuzz_channel PRIVATE LINKER:--wrap=engine_command)
target_sources(fuzz_symbols PRIVATE tests/symbols/file_trace.c)
target_sources(fuzz_expression PRIVATE tests/symbols/file_trace.c tests/values/captured.c)
