# Every C file here is a test. It runs natively (NAME.native), which checks the test itself against Linux,
# and is recorded and replayed plainly (NAME.plain), with --audit (NAME.audit) and with -n (NAME.unpatched).
# NAME.snapshots takes a snapshot every millisecond, and replays from several of them.
# Files named async_*, chaos_*, thread_*, signal_*, memory_* and hard_* are also part of `make soak`, plainly and under
# chaos scheduling with random seeds. The first kind, and a sample of the rest, have a test with fixed seeds
# too (NAME.chaos).
#
# A line "// test: WORD..." in the file changes that:
#
#   static, stripped, no-pie   how to link it
#   both-levels                build NAME-O0 and NAME-O2, where the default is -O2 alone
#   exit=N, signal=NAME        how it must end, where the default is exit=0
#   flag=FLAG                  pass FLAG to every recording
#   also=FLAG                  record once more, with FLAG
#   no-audit                   it has too much memory or too many events for --audit
#   no-native                  it checks something that holds only under recording
#   unrecorded-child           it starts a process that the recorder must warn of, and leave out
#
# A program that calls skip_unless in vain is reported as skipped, but only if it does so natively too.

set(chaos_sample "^(thread_(condition|signals|fork|futex_pi_mutex|exec)|signal_(frame|nested|queued))$")

set(link_option_static -static)
set(link_option_stripped -s)
set(link_option_no-pie -no-pie)

# Sets levels, link_options, outcome, flags, extra_flags, audit and native.
macro(read_directives source)
    set(levels O2)
    set(link_options "")
    set(outcome exit=0)
    set(flags "")
    set(extra_flags "")
    set(audit TRUE)
    set(native TRUE)
    file(STRINGS ${source} lines REGEX "^// test: ")
    string(REPLACE "// test: " "" words "${lines}")
    string(REPLACE " " ";" words "${words}")
    foreach(word ${words})
        if(DEFINED link_option_${word})
            list(APPEND link_options ${link_option_${word}})
        elseif(word STREQUAL "both-levels")
            set(levels O0 O2)
        elseif(word MATCHES "^(exit|signal)=")
            set(outcome ${word})
        elseif(word MATCHES "^flag=(.+)")
            list(APPEND flags ${CMAKE_MATCH_1})
        elseif(word MATCHES "^also=(.+)")
            list(APPEND extra_flags ${CMAKE_MATCH_1})
        elseif(word STREQUAL "no-audit")
            set(audit FALSE)
        elseif(word STREQUAL "unrecorded-child")
            list(APPEND flags --unrecorded-child)
        elseif(word STREQUAL "no-native")
            set(native FALSE)
        else()
            message(FATAL_ERROR "${source}: unknown directive '${word}'")
        endif()
    endforeach()
endmacro()

function(add_program_test mode)
    add_end_to_end_test(${name}.${mode} program run-program.sh ${program} ${outcome} ${ARGN})
endfunction()

function(add_to_soak mode)
    if(name MATCHES "^(async|chaos|thread|signal|memory|hard)_")
        string(JOIN " " line ${name}.${mode} ${name} ${outcome} ${ARGN})
        file(APPEND ${TEST_BINARIES}/soak.list "${line}\n")
    endif()
endfunction()

function(add_soaked_program_test mode)
    add_program_test(${mode} ${ARGN})
    add_to_soak(${mode} ${ARGN})
endfunction()

file(WRITE ${TEST_BINARIES}/soak.list "")
file(GLOB sources CONFIGURE_DEPENDS *.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})

foreach(source ${sources})
    read_directives(${source})
    foreach(level ${levels})
        get_filename_component(name ${source} NAME_WE)
        if(NOT levels STREQUAL "O2")
            string(APPEND name -${level})
        endif()
        set(program ${CMAKE_CURRENT_BINARY_DIR}/${name})

        add_executable(program_${name} ${source})
        set_target_properties(program_${name} PROPERTIES
            OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
        target_compile_options(program_${name} PRIVATE -${level})
        target_link_libraries(program_${name} PRIVATE m ${link_options})

        if(native)
            add_program_test(native --native)
        endif()
        add_soaked_program_test(plain ${flags})
        add_to_soak(chaos ${flags} --chaos)
        if(name MATCHES "^chaos_")
            add_program_test(chaos --seeds=12 ${flags})
        elseif(name MATCHES "${chaos_sample}")
            add_program_test(chaos --seeds=4 ${flags})
        endif()
        add_program_test(unpatched ${flags} -n)
        add_soaked_program_test(snapshots ${flags} --keep-last=1h --snapshot-interval=1ms)
        if(audit)
            add_program_test(audit ${flags} --audit)
        endif()
        foreach(flag ${extra_flags})
            string(REGEX REPLACE "^-+" "" mode ${flag})
            string(REPLACE "=" "-" mode ${mode})
            add_soaked_program_test(${mode} ${flags} ${flag})
        endforeach()
    endforeach()
endforeach()
