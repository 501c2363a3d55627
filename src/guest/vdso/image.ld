/* One read-only segment at offset 0, like the kernel's own vDSO. */
SECTIONS {
    . = SIZEOF_HEADERS;
    .hash : { *(.hash) } :text
    .gnu.hash : { *(.gnu.hash) }
    .dynsym : { *(.dynsym) }
    .dynstr : { *(.dynstr) }
    .gnu.version : { *(.gnu.version) }
    .gnu.version_d : { *(.gnu.version_d) }
    .dynamic : { *(.dynamic) } :text :dynamic
    .eh_frame_hdr : { *(.eh_frame_hdr) } :text :unwind
    .eh_frame : { KEEP(*(.eh_frame)) } :text
    .text : { *(.text) } :text
    /DISCARD/ : { *(.note*) *(.comment) *(.data) *(.bss) }
}

PHDRS {
    text PT_LOAD FLAGS(5) FILEHDR PHDRS;
    dynamic PT_DYNAMIC FLAGS(4);
    unwind PT_GNU_EH_FRAME;
}

ENTRY(bootstrap)

VERSION {
    LINUX_2.6 {
        global: __vdso_*; clock_gettime; clock_getres; gettimeofday; time; getcpu;
        local: *;
    };
}
