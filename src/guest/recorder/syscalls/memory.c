#include "guest/recorder/syscalls/memory.h"

#include "guest/recorder/base/messages.h"
#include "guest/recorder/code/jump_pages.h"
#include "guest/recorder/code/patches.h"
#include "guest/recorder/memory/contents.h"
#include "guest/recorder/memory/growth.h"
#include "guest/recorder/memory/kernel_maps.h"
#include "guest/recorder/memory/locks.h"
#include "guest/recorder/space/remapping.h"
#include "guest/recorder/syscalls/buffers.h"

void memory_remove_patches(void) {
    event_begin(STOP_SYSCALL_ENTRY, 0);
    patches_remove_optional();
    event_commit();
}

bool memory_clear_the_way(struct call *call, uint64_t start, uint64_t end) {
    if (runtime_reserves(start, end)) {
        messages_warn(WARNING_RESERVED_RANGE, call->number);
        call->result = -ENOMEM;
        return false;
    }
    if (jump_pages_overlap(start, end)) {
        memory_remove_patches();
    }
    return true;
}

void memory_perform_mapping(struct call *call, uint64_t size) {
    growth_catch_up();
    if (locks_admit(size)) {
        call_perform(call);
    } else {
        call->result = -EAGAIN;
    }
    if (!call_succeeded(call)) {
        objects_leave_if_unused(call->mapping.tag);
    }
}

void memory_record_mapping(const struct mapping *mapping, struct new_contents contents) {
    if (!(mapping->flags & MAPPING_IS_DROPPABLE)) {
        locks_apply(mapping->start, mapping->end);
    }
    remapping_add(mapping, contents);
    growth_record_gaps(mapping->start, mapping->end);
}

void memory_describe_shared(struct mapping *mapping, struct inode_key key, enum object_use use) {
    mapping->flags |= MAPPING_IS_SHARED;
    mapping->tag = objects_enter(key, use);
    mapping->id = objects_id(mapping->tag);
    mapping->kind = mapping->id != 0 ? MAPPING_OBJECT : MAPPING_ANONYMOUS;
}

/* For a call that works through its range until it meets a hole, which the runtime's memory must seem to be
 * unless the program has found it in /proc.
 * The arguments are left naming what the kernel was given. */
void perform_on_range(struct call *call) {
    uint64_t start = call->argument[0];
    uint64_t end = memory_range_end(call);
    if (jump_pages_overlap(start, end)) {
        memory_remove_patches();
    }
    if (start < end && runtime_reserves(start, end)) {
        /* A program may lock or seal every mapping that /proc lists. */
        if (start >= RESERVED_START && end <= RESERVED_END && kernel_maps_cover(page_down(start), end)) {
            call->argument[1] = call->number == SYS_mincore ? call->argument[1] : 0;
        } else if (start < RESERVED_START && !kernel_maps_cover(page_down(start), RESERVED_START)) {
            /* A range that runs into the reserved one has as a rule met a true hole before it. */
            call->argument[1] = RESERVED_START - start;
        } else {
            call->argument[0] = USER_ADDRESS_END + start % PAGE_BYTES;
        }
    }
    growth_catch_up();
    call_perform(call);
}

void perform_mincore(struct call *call) {
    buffers_declare(call, &call->argument[2], page_up(call->argument[1]) / PAGE_BYTES, EXTENT_WHOLE);
    perform_on_range(call);
}

void perform_mlockall(struct call *call) {
    call->result = locks_lock_all((uint32_t)call->argument[0]);
}

void record_lock(struct call *call) {
    if (call->number == SYS_mlockall) {
        contents_record_filled(0, UINT64_MAX);
    } else {
        contents_record_filled(page_down(call->argument[0]), page_up(call->argument[0] + call->argument[1]));
    }
}

void record_munlockall(struct call *call) {
    if (call_succeeded(call)) {
        locks_set_future(0);
    }
}
