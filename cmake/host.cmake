# The executable, and the library of everything in it but the commands, which unit tests link too.

# list_syscalls(NAME HEADER): makes NAME.inc, the rows of an array of the names in one of the kernel's headers.
function(list_syscalls name header)
    execute_process(COMMAND ${CMAKE_C_COMPILER} -dM -E -isystem ${COMPAT} -include ${header} -x c /dev/null
        OUTPUT_VARIABLE macros)
    string(REGEX MATCHALL "__NR_[a-z0-9_]+ [0-9]+" definitions "${macros}")
    list(TRANSFORM definitions REPLACE "__NR_([a-z0-9_]+) ([0-9]+)" "[\\2] = \"\\1\",\n")
    string(JOIN "" rows ${definitions})
    file(GENERATE OUTPUT ${GENERATED}/${name}.inc CONTENT "${rows}")
endfunction()

list_syscalls(syscall_names asm/unistd_64.h)
list_syscalls(legacy_syscall_names asm/unistd_32.h)

# read_source(FILE VARIABLE): reads a file under src/host, so that a change to it configures the build again.
function(read_source file variable)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${SOURCES}/host/${file})
    file(READ ${SOURCES}/host/${file} text)
    set(${variable} "${text}" PARENT_SCOPE)
endfunction()

# embed_text(NAME TEXT): makes NAME.inc, which C includes as the bytes of an array.
function(embed_text name text)
    file(WRITE ${GENERATED}/${name} "${text}")
    file(READ ${GENERATED}/${name} digits HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes ${digits})
    file(GENERATE OUTPUT ${GENERATED}/${name}.inc CONTENT "${bytes}\n")
endfunction()

foreach(shell bash zsh)
    read_source(cli/completion.${shell} script)
    embed_text(completion.${shell} "${script}")
endforeach()

read_source(gdb/script/gdbinit.gdb script)
read_source(gdb/script/reprise_commands.py python)
string(REPLACE "@reprise_commands.py@\n" "${python}" script "${script}")
embed_text(gdbinit "${script}")

read_source(why/page.html page)
embed_text(page.html "${page}")

file(GLOB_RECURSE HOST_SOURCES CONFIGURE_DEPENDS ${SOURCES}/host/*.c)
file(GLOB_RECURSE COMMAND_SOURCES CONFIGURE_DEPENDS ${SOURCES}/host/cli/*.c)
list(REMOVE_ITEM HOST_SOURCES ${COMMAND_SOURCES})

# The fuzzers are built by clang, and take the guests from an ordinary build.
set(images ${GENERATED})
if(FUZZ_IMAGES)
    set(images ${FUZZ_IMAGES})
    list(TRANSFORM GUEST_IMAGES REPLACE "^.*/" ${images}/)
endif()

add_library(images OBJECT ${SOURCES}/host/process/images.S ${GUEST_IMAGES})
target_compile_options(images PRIVATE -Wa,-I${images})
set_source_files_properties(${SOURCES}/host/process/images.S PROPERTIES OBJECT_DEPENDS "${GUEST_IMAGES}")

# add_host_library(NAME FLAG...): the flags apply to whatever links it as well.
function(add_host_library name)
    add_library(${name} STATIC ${CORE_SOURCES} ${HOST_SOURCES} $<TARGET_OBJECTS:images>)
    target_compile_definitions(${name} PUBLIC REPRISE_VERSION="${PROJECT_VERSION}")
    target_compile_options(${name} PUBLIC -UNDEBUG ${ARGN})
    target_link_options(${name} PUBLIC ${ARGN})
    target_link_libraries(${name} PUBLIC Zydis Zstandard xxHash libdw libelf libiberty Jansson zlib Threads::Threads
        ${CMAKE_DL_LIBS})
    target_include_directories(${name} SYSTEM PRIVATE ${libarchive_INCLUDE} ${libdebuginfod_INCLUDE})
endfunction()

add_host_library(host)
add_executable(reprise ${COMMAND_SOURCES})
target_link_libraries(reprise PRIVATE host)

if(FUZZ_IMAGES)
    include(cmake/fuzz.cmake)
endif()
