/* mremap. Since Linux 6.17 a move to a fixed address, with no change of size, can take several mappings and
 * the holes between them, and can fail when it has moved some. */
#include "guest/recorder/code/jump_pages.h"
#include "guest/recorder/code/patches.h"
#include "guest/recorder/memory/growth.h"
#include "guest/recorder/memory/kernel_maps.h"
#include "guest/recorder/memory/tracking.h"
#include "guest/recorder/space/remapping.h"
#include "guest/recorder/syscalls/memory.h"

struct remap {
    uint64_t start;
    uint64_t old_size;
    uint64_t new_size;
    uint64_t destination;
    bool is_fixed;
    bool keeps_source;
};

static struct remap remap_of(const struct call *call) {
    const struct mapping *first = address_map_find(&mappings, call->argument[0]);
    uint64_t page_bytes = first != NULL ? mapping_page_bytes(first) : PAGE_BYTES;
    return (struct remap){.start = call->argument[0],
                          .old_size = align_up(call->argument[1], page_bytes),
                          .new_size = align_up(call->argument[2], page_bytes),
                          .destination = call->argument[4],
                          .is_fixed = (call->argument[3] & MREMAP_FIXED) != 0,
                          .keeps_source = (call->argument[3] & MREMAP_DONTUNMAP) != 0};
}

/* The kernel refuses a range that runs past the last address before it does anything. */
static bool reaches_runtime(uint64_t start, uint64_t size) {
    return size <= USER_ADDRESS_END - min_u64(start, USER_ADDRESS_END) &&
           runtime_reserves(start, start + max_u64(size, 1));
}

void perform_mremap(struct call *call) {
    const struct remap remap = remap_of(call);
    if (reaches_runtime(remap.start, remap.old_size)) {
        call->argument[0] = USER_ADDRESS_END + remap.start % PAGE_BYTES;
    }
    if (remap.is_fixed && reaches_runtime(remap.destination, remap.new_size)) {
        memory_clear_the_way(call, remap.destination, remap.destination + max_u64(remap.new_size, 1));
        return;
    }
    if (jump_pages_overlap(remap.start, remap.start + max_u64(remap.old_size, remap.new_size)) ||
        (remap.is_fixed && jump_pages_overlap(remap.destination, remap.destination + remap.new_size)) ||
        patches_are_optional_in(remap.start, remap.start + remap.old_size)) {
        memory_remove_patches();
    }
    growth_catch_up();
    tracking_release(remap.start, remap.start + remap.old_size);
    call_perform(call);
}

/* How much a call that failed has moved. What it moves leaves a hole, unless the source is kept. Then it is
 * known only for a call that a seal has stopped. */
static uint64_t size_moved(const struct remap *remap, int64_t result) {
    const struct mapping *first = address_map_find(&mappings, remap->start);
    struct kernel_maps maps;
    if (remap->old_size != remap->new_size || first == NULL || (first->flags & MAPPING_IS_STACK) ||
        !kernel_maps_open(&maps, false)) {
        return 0;
    }
    uint64_t end = remap->start + remap->old_size;
    uint64_t shift = remap->destination - remap->start;
    uint64_t reached = remap->start;
    FOR_EACH_KERNEL_MAPPING(found, &maps, remap->start, end) {
        uint64_t part_end = min_u64(found->end, end);
        reached = max_u64(found->start, remap->start);
        if (!remap->keeps_source || result != -EPERM ||
            mappings_have_flag(reached, part_end, MAPPING_IS_SEALED) ||
            mappings_have_flag(reached + shift, part_end + shift, MAPPING_IS_SEALED)) {
            break;
        }
    }
    kernel_maps_close(&maps);
    return reached - remap->start;
}

/* The destination is cleared first, and stays so whatever fails afterwards. */
static void record_failure(const struct remap *remap, int64_t result) {
    remapping_move(remap->start, remap->start + size_moved(remap, result), remap->destination,
                   remap->keeps_source);
    remapping_remove_vanished(remap->destination, remap->destination + remap->new_size);
    remapping_remove_vanished(remap->start, remap->start + remap->old_size);
}

static void record_success(const struct remap *remap) {
    uint64_t kept_end = remap->start + min_u64(remap->old_size, remap->new_size);
    const struct mapping *last = address_map_find(&mappings, max_u64(kept_end - 1, remap->start));
    struct mapping added = {0};
    if (remap->new_size > remap->old_size && last != NULL) {
        added = mapping_without_guard(last);
        added.offset += kept_end - added.start;
        added.start = remap->destination + remap->old_size;
        added.end = remap->destination + remap->new_size;
    }
    remapping_remove(kept_end, remap->start + remap->old_size);
    if (remap->destination != remap->start) {
        remapping_move(remap->start, kept_end, remap->destination, remap->keeps_source);
    }
    if (added.start < added.end) {
        remapping_add(&added, CONTENTS_UNKNOWN);
    }
}

void record_mremap(struct call *call) {
    struct remap remap = remap_of(call);
    if (call_succeeded(call)) {
        remap.destination = (uint64_t)call->result;
        record_success(&remap);
    } else if (remap.is_fixed && (remap.start | remap.destination) % PAGE_BYTES == 0) {
        record_failure(&remap, call->result);
    } else {
        return;
    }
    growth_record_gaps(remap.start, remap.start + remap.old_size);
    growth_record_gaps(remap.destination, remap.destination + remap.new_size);
}
