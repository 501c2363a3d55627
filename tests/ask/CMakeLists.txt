# Each test_*.py compiles some of programs/ as a user would, records them, and asks about the traces.

file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script ${scripts})
    get_filename_component(module ${script} NAME_WE)
    string(REPLACE test_ ask_ name ${module})
    add_test(NAME ${name} COMMAND /usr/bin/python3 -B -m unittest -v ${module}
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES LABELS ask TIMEOUT 300 FIXTURES_REQUIRED shared_store
        ENVIRONMENT REPRISE_BUILD=${CMAKE_BINARY_DIR})
endforeach()
