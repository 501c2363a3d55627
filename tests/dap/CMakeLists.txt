# Each test_*.py records some of programs/, and speaks to `reprise replay --dap` as an editor would.

file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script ${scripts})
    get_filename_component(module ${script} NAME_WE)
    string(REPLACE test_dap_ dap_ name ${module})
    add_test(NAME ${name} COMMAND /usr/bin/python3 -B -m unittest -v ${module}
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES LABELS dap TIMEOUT 300 FIXTURES_REQUIRED shared_store
        ENVIRONMENT "REPRISE_BUILD=${CMAKE_BINARY_DIR};PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/../ask")
endforeach()
