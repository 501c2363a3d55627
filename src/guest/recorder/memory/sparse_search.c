#include "guest/recorder/memory/sparse_search.h"

#include <sys/mman.h>

#include "guest/recorder/memory/kernel_maps.h"

#define PIECES 64
#define SMALL_ENOUGH (2 * GIB)

struct usage {
    uint64_t start;
    uint64_t end;
    uint64_t piece_bytes;
    uint64_t used; /* a bit for each piece */
};

static void read_smaps(struct usage *usage) {
    struct kernel_maps maps;
    if (!kernel_maps_open(&maps, true)) {
        return;
    }
    FOR_EACH_KERNEL_MAPPING(found, &maps, usage->start, usage->end) {
        uint64_t first = (max_u64(found->start, usage->start) - usage->start) / usage->piece_bytes;
        uint64_t last = (min_u64(found->end, usage->end) - 1 - usage->start) / usage->piece_bytes;
        for (; first <= last && (found->has_resident_pages || found->has_swapped_pages); first++) {
            usage->used |= 1UL << first;
        }
    }
    kernel_maps_close(&maps);
}

static struct usage measure_usage(uint64_t start, uint64_t end) {
    struct usage usage = {start, end, align_up((end - start) / PIECES + 1, 2 * MIB), 0};
    for (uint64_t piece = start; piece < end; piece += 2 * usage.piece_bytes) {
        sys(SYS_madvise, piece, min_u64(usage.piece_bytes, end - piece), MADV_RANDOM);
    }
    read_smaps(&usage);
    sys(SYS_madvise, start, end - start, MADV_NORMAL);
    return usage;
}

/* NOLINTNEXTLINE(misc-no-recursion): each level divides the range by PIECES, so there are at most four */
static void search(uint64_t start, uint64_t end, uint64_t small_enough, sparse_search_walker *walk,
                   range_visitor *visit) {
    if (end - start <= small_enough) {
        walk(start, end, visit);
        return;
    }
    struct usage usage = measure_usage(start, end);
    for (uint64_t used = usage.used; used != 0; used &= used - 1) {
        uint64_t piece = start + (uint64_t)__builtin_ctzl(used) * usage.piece_bytes;
        search(piece, min_u64(piece + usage.piece_bytes, end), SMALL_ENOUGH / 4, walk, visit);
    }
}

void sparse_search(uint64_t start, uint64_t end, sparse_search_walker *walk, range_visitor *visit) {
    search(start, end, SMALL_ENOUGH, walk, visit);
}
