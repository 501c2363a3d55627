/* The freestanding images, embedded so that Reprise is one file. */
#include "core/base/asm.h"

.macro embed name
    .globl \name\()_image, \name\()_image_end
    .p2align 4
\name\()_image:
    .incbin "\name\().image"
\name\()_image_end:
.endm

    .section .rodata
    embed recorder
    embed stub
    embed vdso

NO_EXECUTABLE_STACK
