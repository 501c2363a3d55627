/* The entry point. The stub moves to a stack of its own, as the program's memory may need the kernel's place. */
#include "core/base/asm.h"

#define STACK_BYTES 0x20000

    .lcomm stack, STACK_BYTES

    .text

FUNCTION(stub_start)
    lea stack + STACK_BYTES(%rip), %rsp
    and $-16, %rsp
    call stub_main

NO_EXECUTABLE_STACK
