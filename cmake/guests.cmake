# The images that run inside other processes. They link against nothing, so a stray call to libc fails here.

file(GLOB_RECURSE CORE_SOURCES CONFIGURE_DEPENDS ${SOURCES}/core/*.c ${SOURCES}/core/*/sys.S)

set(GUEST_FLAGS -O2 -fpie -fvisibility=hidden -fno-stack-protector -fno-stack-clash-protection
    -fcf-protection=none -fno-asynchronous-unwind-tables -ffunction-sections -U_FORTIFY_SOURCE -DNDEBUG)

# Vector registers belong to the program. Only the page hash uses them, and its callers save them first.
add_library(guest_digest OBJECT ${SOURCES}/core/base/digest.c)
target_compile_options(guest_digest PRIVATE ${GUEST_FLAGS})
target_include_directories(guest_digest SYSTEM PRIVATE ${xxHash_INCLUDE})

set(guest_core_sources ${CORE_SOURCES} ${SOURCES}/core/base/string.S ${SOURCES}/core/base/guarded_copy.S)
list(REMOVE_ITEM guest_core_sources ${SOURCES}/core/base/digest.c)
add_library(guest_core STATIC ${guest_core_sources} $<TARGET_OBJECTS:guest_digest>)
target_compile_options(guest_core PUBLIC ${GUEST_FLAGS} -mgeneral-regs-only)

# add_guest(NAME LINK-OPTION...) links src/guest/NAME by the script image.ld there, as generated/NAME.
function(add_guest name)
    set(script ${GENERATED}/${name}.ld)
    add_custom_command(OUTPUT ${script}
        COMMAND ${CMAKE_C_COMPILER} -E -P -x c -I${SOURCES} ${SOURCES}/guest/${name}/image.ld -o ${script}
        DEPENDS ${SOURCES}/guest/${name}/image.ld ${SOURCES}/core/channel/layout.h
            ${SOURCES}/guest/recorder/base/entry.h)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${SOURCES}/guest/${name}/*.[cS])
    add_executable(${name} ${sources} ${script})
    target_link_libraries(${name} PRIVATE guest_core)
    target_link_options(${name} PRIVATE -nostdlib -T ${script} LINKER:--build-id=none ${ARGN})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${GENERATED} LINK_DEPENDS ${script})
endfunction()

# add_image(NAME OBJCOPY-OPTION...) makes generated/NAME.image, which the executable embeds.
function(add_image name)
    add_custom_command(OUTPUT ${GENERATED}/${name}.image
        COMMAND ${CMAKE_OBJCOPY} ${ARGN} $<TARGET_FILE:${name}> ${GENERATED}/${name}.image DEPENDS ${name})
    set(GUEST_IMAGES ${GUEST_IMAGES} ${GENERATED}/${name}.image PARENT_SCOPE)
endfunction()

add_guest(recorder -static -no-pie LINKER:--gc-sections,--no-relax)
# A syscall passes through several layers, which are inlined into each other at link time. The objects keep their
# own code too, for the check of layers.
target_compile_options(recorder PRIVATE -flto -ffat-lto-objects)
target_link_options(recorder PRIVATE -flto -flto-partition=one -mgeneral-regs-only ${GUEST_FLAGS})
add_image(recorder -O binary)
add_guest(stub -static -no-pie LINKER:--gc-sections,--no-relax)
add_image(stub --strip-all)
add_guest(vdso -shared LINKER:-soname=linux-vdso.so.1,--hash-style=both,--eh-frame-hdr,-z,max-page-size=4096)
add_image(vdso --strip-all)
