add_executable(symbols_probe probe.c file_trace.c)
target_include_directories(symbols_probe PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(symbols_probe PRIVATE host)
