#pragma once

/* Since Linux 6.5 this header declares structs, which an assembler cannot read. */
#ifdef __ASSEMBLER__
#include <asm/mman.h>
#define MAP_SHARED 0x01
#define MAP_PRIVATE 0x02
#else
#include_next <linux/mman.h>
#endif
