# Each test_*.c is a cmocka program. It runs twice: as the product is built, and under ASan and UBSan.

require_library(cmocka cmocka.h cmocka libcmocka-dev)
add_host_library(host_sanitised -O1 -fsanitize=address,undefined -fno-sanitize-recover=all)

file(GLOB tests CONFIGURE_DEPENDS test_*.c)
set(test_translator_support native_run.c random_program.c)
foreach(name confinement flags gaps replay_capacity replay_state)
    set(test_${name}_support made_trace.c)
endforeach()

foreach(source ${tests})
    get_filename_component(name ${source} NAME_WE)
    foreach(library host host_sanitised)
        string(REPLACE host ${name} target ${library})
        add_executable(${target} ${source} ${${name}_support})
        target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/..)
        target_link_libraries(${target} PRIVATE ${library} cmocka)
        add_test(NAME ${target} COMMAND ${target})
        set_tests_properties(${target} PROPERTIES LABELS unit TIMEOUT 120)
    endforeach()
endforeach()

foreach(target test_views test_views_sanitised)
    target_compile_definitions(${target} PRIVATE BUILD_DIRECTORY="${CMAKE_BINARY_DIR}")
    add_dependencies(${target} reprise)
endforeach()
