/* The calls that change the address space: the functions that their rows name, and what those share. */
#pragma once

#include "guest/recorder/memory/objects.h"
#include "guest/recorder/space/remapping.h"
#include "guest/recorder/syscalls/families.h"
#include "guest/recorder/syscalls/personality.h"

/* memory.c */
call_step perform_on_range, perform_mincore, perform_mlockall, record_lock, record_munlockall;

/* mmap.c */
call_step perform_mmap, record_mmap, perform_munmap, record_munmap, perform_brk, record_brk;
call_step record_remap_file_pages;

/* mremap.c */
call_step perform_mremap, record_mremap;

/* mprotect.c */
call_step perform_mprotect, record_mprotect, record_mseal, record_new_key;

/* madvise.c */
call_step perform_madvise, record_madvise, perform_process_madvise;

/* Where the range that a call's first two arguments name ends. */
static inline uint64_t memory_range_end(const struct call *call) {
    return call->argument[0] + page_up(call->argument[1]);
}

/* Takes out detours, breakpoints and jump pages, in an event of its own. */
void memory_remove_patches(void);

/* Readies a range for the program to claim. Fails the call, and returns false, if it is reserved. */
bool memory_clear_the_way(struct call *call, uint64_t start, uint64_t end);

/* Makes a call that maps `size` bytes as `call->mapping` describes, and then records that mapping. */
void memory_perform_mapping(struct call *call, uint64_t size);
void memory_record_mapping(const struct mapping *mapping, struct new_contents contents);

void memory_describe_shared(struct mapping *mapping, struct inode_key key, enum object_use use);

/* What the kernel makes of the protection that a call asks for. */
static inline uint8_t memory_protection(uint64_t requested) {
    return personality_protection(requested) & ANY_PROTECTION;
}
