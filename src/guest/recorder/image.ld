#include "core/channel/layout.h"
#define __ASSEMBLER__
#include "guest/recorder/base/entry.h"

/* The code is shared between processes and starts at its first byte. Variables start as zeros. */
SECTIONS {
    . = RUNTIME_DATA;
    .thread_parts (NOLOAD) : { KEEP(*(.bss.thread_parts)) } :data
    ASSERT(SIZEOF(.thread_parts) <= THREAD_PARTS_BYTES, "the parts of a thread do not fit")
    .bss (NOLOAD) : { *(.bss .bss.* COMMON) }
    ASSERT(. <= BOOTSTRAP_SCRATCH, "the runtime's variables do not fit")
    . = RUNTIME_CODE;
    .text : { KEEP(*(.entry)) *(.text .text.*) } :text
    .rodata : { *(.rodata .rodata.* .data.rel.ro .data.rel.ro.* .got .got.plt) }
    .data : { *(.data .data.*) }
    ASSERT(SIZEOF(.data) == 0, "the runtime cannot have initialised variables")
    ASSERT(. <= CLOCK_DATA, "the runtime's code does not fit")
    /DISCARD/ : { *(.note*) *(.comment) *(.eh_frame) }
}

PHDRS {
    data PT_LOAD FLAGS(6);
    text PT_LOAD FLAGS(5);
}

ENTRY(boot_image)
