/* Calls that change what may be done with a mapping. */
#include "guest/recorder/code/patches.h"
#include "guest/recorder/memory/growth.h"
#include "guest/recorder/memory/kernel_maps.h"
#include "guest/recorder/space/remapping.h"
#include "guest/recorder/syscalls/memory.h"

void perform_mprotect(struct call *call) {
    /* A program that rewrites its code would copy, or cut in half, a jump that it does not know of. */
    if ((call->argument[2] & PROT_WRITE) &&
        patches_are_optional_in(call->argument[0], memory_range_end(call))) {
        memory_remove_patches();
    }
    perform_on_range(call);
}

/* A stack grows with the protection of its lowest page. */
static void protect(uint64_t start, uint64_t end, uint8_t protection) {
    const struct mapping *first = address_map_find(&mappings, start);
    if (first != NULL && (first->flags & MAPPING_IS_STACK) && !kernel_maps_cover(start - PAGE_BYTES, start)) {
        start = first->start;
    }
    remapping_protect(start, end, protection);
    growth_record_gaps(start, end);
}

/* Takes what has the wanted protection from the kernel's list. Returns false if that cannot be had. */
static bool protect_as_listed(uint64_t start, uint64_t end, uint8_t protection, bool extends_down) {
    struct kernel_maps maps;
    if (!kernel_maps_open(&maps, false)) {
        return false;
    }
    FOR_EACH_KERNEL_MAPPING(found, &maps, start, end) {
        if (found->protection != protection) {
            break;
        }
        protect(extends_down ? found->start : max_u64(found->start, start), min_u64(found->end, end),
                protection);
    }
    kernel_maps_close(&maps);
    return true;
}

/* The kernel takes its mappings in turn, and those that it has changed stay so if a later one fails: at a
 * hole, a seal or a file that was opened only for reading. */
void record_mprotect(struct call *call) {
    uint64_t start = call->argument[0];
    uint64_t end = memory_range_end(call);
    uint8_t protection = memory_protection(call->argument[2]);
    bool extends_down = (call->argument[2] & PROT_GROWSDOWN) != 0;
    if (end <= start || start % PAGE_BYTES != 0) {
        return;
    }
    if (call_succeeded(call) && !extends_down) {
        protect(start, end, protection);
    } else if (!protect_as_listed(start, end, protection, extends_down)) {
        const struct mapping *first = address_map_find(&mappings, start);
        uint64_t reached = address_map_mapped_until(&mappings, start, end);
        if (first != NULL && (call_succeeded(call) || (call->result == -ENOMEM && reached < end))) {
            protect(extends_down ? first->start : start, reached, protection);
        }
    }
}

void record_mseal(struct call *call) {
    if (call_succeeded(call)) {
        remapping_change_flags(call->argument[0], memory_range_end(call), MAPPING_IS_SEALED, 0);
    }
}

/* The kernel sets the caller's rights to the key. */
void record_new_key(struct call *call) {
    if (call_succeeded(call)) {
        struct xstate state;
        events_capture_xstate(&state);
        event_add_xstate(RECORD_XSTATE, &state);
    }
}
