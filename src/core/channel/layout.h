/* The reserved range: the only part of a program's address space that Reprise uses, jump pages apart. It lies
 * inside the ranges that the sanitizers leave to applications. Also included by assembly and linker scripts.
 */
#pragma once

#define RESERVED_START 0x7e8000000000
#define RESERVED_END 0x7ec800000000
#define RESERVED_BYTES (RESERVED_END - RESERVED_START)

/* While recording. The runtime's variables are private to each process. */
#define RUNTIME_DATA RESERVED_START
#define RUNTIME_DATA_BYTES 0x400000
#define BOOTSTRAP_SCRATCH (RUNTIME_DATA + RUNTIME_DATA_BYTES - 0x1000)
/* Three shared segments follow. The first, which is read-only, holds the runtime's code and the tables. */
#define RUNTIME_CODE (RESERVED_START + 0x2000000)
#define RUNTIME_CODE_BYTES 0x80000
/* The code ends with a copy of the kernel's vDSO, and room before that for the kernel's pages that it reads.
 */
#define CLOCK_DATA (RUNTIME_CODE + 0x60000)
#define CLOCK_CODE (RUNTIME_CODE + 0x78000)
#define TABLES_START (RUNTIME_CODE + RUNTIME_CODE_BYTES)
#define CODE_SEGMENT_BYTES 0x2000000
#define ARENA_START (RUNTIME_CODE + CODE_SEGMENT_BYTES)
#define ARENA_BYTES 0x2000000
#define MAILBOX_START (ARENA_START + ARENA_BYTES)
#define MAILBOX_BYTES 0x101000000
#define RINGS_START (MAILBOX_START + 0x1000000)
#define RING_BYTES 0x100000
#define MAX_SPACES 4096
#define SEGMENTS_END (MAILBOX_START + MAILBOX_BYTES)
/* Private again. Each of the runtime's growing arrays has a range of its own. */
#define ARRAYS_START (RESERVED_START + 0x200000000)
#define ARRAY_BYTES 0x100000000
#define ADOPTION_START (RESERVED_START + 0x700000000)
#define THREADS_START (RESERVED_START + 0x800000000)
#define THREAD_SLOT_BYTES 0x200000
/* Where a thread's state, which begins with the program's registers, is in its slot. Its stack ends there. */
#define THREAD_IN_SLOT 0x3e800
#define MAX_THREADS 131072

/* While replaying. Everything is within reach of a 32-bit displacement from the code cache. */
#define STUB_START RESERVED_START
#define CHANNEL_START (RESERVED_START + 0x1000000)
#define BRANCH_TABLE_START (RESERVED_START + 0xf000000)
#define BRANCH_TABLE_BYTES 0x80000
#define CODE_CACHE_START (RESERVED_START + 0x10000000)
#define CODE_CACHE_BYTES 0x40000000
