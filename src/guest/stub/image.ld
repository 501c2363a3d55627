#include "core/channel/layout.h"

SECTIONS {
    . = STUB_START + SIZEOF_HEADERS;
    .text : { *(.text .text.*) } :text
    .rodata : { *(.rodata .rodata.* .data.rel.ro .data.rel.ro.* .got .got.plt) }
    . = ALIGN(4096);
    .data : { *(.data .data.*) } :data
    .bss : { *(.bss .bss.* COMMON) }
    ASSERT(. <= CHANNEL_START, "the stub does not fit")
    /DISCARD/ : { *(.note*) *(.comment) *(.eh_frame) }
}

PHDRS {
    text PT_LOAD FLAGS(5) FILEHDR PHDRS;
    data PT_LOAD FLAGS(6);
    stack PT_GNU_STACK FLAGS(6);
}

stub_context = CHANNEL_START;
ENTRY(stub_start)
