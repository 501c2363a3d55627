#include "core/channel/layout.h"

/* The code is shared between processes and starts at its first byte. Variables start as zeros. */
SECTIONS {
    . = RUNTIME_DATA;
    .bss (NOLOAD) : { *(.bss .bss.* COMMON) } :data
    ASSERT(. <= RUNTIME_CODE, "the runtime's variables do not fit")
    . = RUNTIME_CODE;
    .text : { KEEP(*(.text.start)) *(.text .text.*) } :text
    .rodata : { *(.rodata .rodata.* .data.rel.ro .data.rel.ro.* .got .got.plt) }
    .data : { *(.data .data.*) }
    ASSERT(SIZEOF(.data) == 0, "the runtime cannot have initialised variables")
    ASSERT(. <= ARENA_START, "the runtime's code does not fit")
    /DISCARD/ : { *(.note*) *(.comment) *(.eh_frame) }
}

PHDRS {
    data PT_LOAD FLAGS(6);
    text PT_LOAD FLAGS(5);
}

ENTRY(entry_start)
