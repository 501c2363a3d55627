# Every script here is a test, run as the current user and, if that is root, as an ordinary one too.
# Those named real_* record real programs, and also run under --audit.

file(GLOB scripts CONFIGURE_DEPENDS *.sh)
foreach(script ${scripts})
    get_filename_component(name ${script} NAME_WE)
    add_end_to_end_test(${name}.plain scenario run-scenario.sh ${script})
    add_end_to_end_test(${name}.user scenario run-scenario.sh ${script} --ordinary-user)
    if(name MATCHES "^real_")
        add_end_to_end_test(${name}.audit scenario run-scenario.sh ${script} --audit)
        add_end_to_end_test(${name}.user-audit scenario run-scenario.sh ${script} --ordinary-user --audit)
    endif()
endforeach()
