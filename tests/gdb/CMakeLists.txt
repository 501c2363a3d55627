# Each test_*.py drives a real debugger over recordings of the programs in programs/.
# GDB=PATH or LLDB=PATH in the environment picks another debugger.

function(add_debugged_program name source)
    add_executable(debugged_${name} programs/${source})
    target_compile_options(debugged_${name} PRIVATE -O0 -g)
    target_link_options(debugged_${name} PRIVATE ${ARGN})
    set_target_properties(debugged_${name} PROPERTIES OUTPUT_NAME ${name})
endfunction()

foreach(name basics family heap laps lineage leftovers long_life signals spin threads vectors watches)
    add_debugged_program(${name} ${name}.c)
endforeach()
add_debugged_program(threads_static threads.c -static)
add_debugged_program(loader loader.c)
target_link_libraries(debugged_loader PRIVATE ${CMAKE_DL_LIBS})

add_library(debugged_plugin MODULE programs/plugin.c)
target_compile_options(debugged_plugin PRIVATE -O0 -g)
set_target_properties(debugged_plugin PROPERTIES OUTPUT_NAME plugin PREFIX "")

# unit/test_session.c drives sessions over the same programs, with no debugger.
foreach(target test_session test_session_sanitised)
    target_compile_definitions(${target} PRIVATE BUILD_DIRECTORY="${CMAKE_BINARY_DIR}")
    add_dependencies(${target} reprise debugged_basics debugged_family debugged_spin debugged_threads)
endforeach()

file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script ${scripts})
    get_filename_component(module ${script} NAME_WE)
    string(REPLACE test_ gdb_ name ${module})
    add_test(NAME ${name} COMMAND /usr/bin/python3 -B -m unittest -v ${module}
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES LABELS gdb TIMEOUT 300 FIXTURES_REQUIRED shared_store
        ENVIRONMENT REPRISE_BUILD=${CMAKE_BINARY_DIR})
endforeach()
set_tests_properties(gdb_lldb PROPERTIES SKIP_REGULAR_EXPRESSION "OK \\(skipped=2\\)")
