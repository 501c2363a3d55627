# Each script in checks/ is a test for each commit in releases.txt, named release_COMMIT.SCRIPT.

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS releases.txt)
file(STRINGS releases.txt commits REGEX "^[^#]")
file(GLOB scripts CONFIGURE_DEPENDS checks/*.sh)

foreach(commit ${commits})
    string(LENGTH "${commit}" length)
    if(NOT commit MATCHES "^[0-9a-f]+$" OR NOT length EQUAL 40)
        message(FATAL_ERROR "tests/releases/releases.txt: '${commit}' is not the full hash of a commit")
    endif()
    string(SUBSTRING ${commit} 0 7 short)
    set(release release_${short})

    # The first build takes minutes, which must not count against any check's time limit.
    add_test(NAME ${release}.build COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/build.sh ${CMAKE_BINARY_DIR} ${commit})
    set_tests_properties(${release}.build PROPERTIES
        LABELS release TIMEOUT 1200 SKIP_RETURN_CODE 77 FIXTURES_SETUP ${release})

    foreach(script ${scripts})
        get_filename_component(name ${script} NAME_WE)
        add_end_to_end_test(${release}.${name} release releases/run.sh ${script} ${commit})
        set_property(TEST ${release}.${name} APPEND PROPERTY FIXTURES_REQUIRED ${release})
    endforeach()
endforeach()
