add_executable(values_probe probe.c captured.c ../symbols/file_trace.c)
target_include_directories(values_probe PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(values_probe PRIVATE host)
