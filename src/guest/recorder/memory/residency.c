#include "guest/recorder/memory/residency.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

#include "core/base/page_scan.h"
#include "guest/recorder/base/own_files.h"
#include "guest/recorder/memory/growth.h"
#include "guest/recorder/memory/kernel_maps.h"
#include "guest/recorder/memory/sparse_search.h"
#include "guest/recorder/memory/tracking.h"

#define BATCH_PAGES 4096UL
/* Reading so much takes about as long as asking smaps about it. */
#define SMALL_MAPPING (16 * MIB)
#define LARGEST_BLIND_VISIT (64 * GIB)
#define PAGEMAP_PRESENT_OR_SWAPPED (3UL << 62)
#define PAGEMAP_FILE (1UL << 61)

static union {
    struct scan_region regions[BATCH_PAGES / 4];
    uint64_t entries[BATCH_PAGES];
} batch;
static uint8_t is_resident[BATCH_PAGES];
static long pagemap;

static void visit_runs(uint64_t start, uint64_t pages, range_visitor *visit) {
    for (uint64_t first = 0, last; first < pages; first = last + 1) {
        for (last = first; last < pages && (is_resident[last] & 1); last++) {
        }
        if (last > first) {
            visit(start + first * PAGE_BYTES, start + last * PAGE_BYTES);
        }
    }
}

static void visit_cached(uint64_t start, uint64_t end, range_visitor *visit) {
    for (; start < end; start += BATCH_PAGES * PAGE_BYTES) {
        uint64_t pages = min_u64(BATCH_PAGES, (end - start) / PAGE_BYTES);
        if (sys(SYS_mincore, start, pages * PAGE_BYTES, is_resident) != 0) {
            /* Only the top of a stack's range is really mapped. */
            memset(is_resident, 0, pages);
            for (uint64_t page = pages; page-- > 0;) {
                if (sys(SYS_mincore, start + page * PAGE_BYTES, PAGE_BYTES, is_resident + page) != 0) {
                    break;
                }
            }
        }
        visit_runs(start, pages, visit);
    }
}

static bool is_swap_in_use(void) {
    struct sysinfo system = {0};
    sys(SYS_sysinfo, &system);
    return system.freeswap != system.totalswap;
}

static bool visit_by_scan(uint64_t start, uint64_t end, bool skips_protected, range_visitor *visit) {
    while (start < end) {
        struct scan_request request = (skips_protected ? scan_for_written_pages : scan_for_private_pages)(
            start, end, batch.regions, COUNT_OF(batch.regions));
        long count = sys(SYS_ioctl, pagemap, SCAN_IOCTL, &request);
        if (count < 0) {
            return false;
        }
        for (long index = 0; index < count; index++) {
            visit(batch.regions[index].start, batch.regions[index].end);
        }
        start = count == COUNT_OF(batch.regions) ? batch.regions[count - 1].end : end;
    }
    return true;
}

static void visit_by_entries(uint64_t start, uint64_t end, range_visitor *visit) {
    for (; start < end; start += BATCH_PAGES * PAGE_BYTES) {
        uint64_t pages = min_u64(BATCH_PAGES, (end - start) / PAGE_BYTES);
        long size = sys(SYS_pread64, pagemap, batch.entries, pages * 8, start / PAGE_BYTES * 8);
        pages = size < 0 ? 0 : (uint64_t)size / 8;
        for (uint64_t page = 0; page < pages; page++) {
            is_resident[page] =
                (batch.entries[page] & PAGEMAP_PRESENT_OR_SWAPPED) && !(batch.entries[page] & PAGEMAP_FILE);
        }
        visit_runs(start, pages, visit);
    }
}

static void visit_whole(uint64_t start, uint64_t end, range_visitor *visit) {
    visit(start, end);
}

static void visit_by_pagemap(const struct mapping *entry, range_visitor *visit) {
    if (runtime_has_option(OPTION_NO_PAGEMAP_SCAN) ||
        !visit_by_scan(entry->start, entry->end, false, visit)) {
        sparse_search(growth_real_start(entry), entry->end, visit_by_entries, visit);
    }
}

static range_visitor *visitor_of_written;

static void visit_written(uint64_t start, uint64_t end) {
    if (runtime_has_option(OPTION_NO_PAGEMAP_SCAN) || !visit_by_scan(start, end, true, visitor_of_written)) {
        sparse_search(start, end, visit_by_entries, visitor_of_written);
    }
}

/* Without /proc, only reading a page tells one that is swapped out from one that was never used. */
void residency_visit_private(const struct mapping *entry, range_visitor *visit) {
    if (pagemap >= 0) {
        visit_by_pagemap(entry, visit);
    } else if (is_swap_in_use() && entry->end - growth_real_start(entry) <= LARGEST_BLIND_VISIT) {
        visit(growth_real_start(entry), entry->end);
    } else {
        visit_cached(entry->start, entry->end, visit);
    }
}

/* Shared memory that is swapped out looks like a hole to mincore and to pagemap. Only smaps counts it. */
static bool has_swapped_pages(struct kernel_maps *maps, const struct mapping *part) {
    FOR_EACH_KERNEL_MAPPING(found, maps, part->start, part->end) {
        if (found->has_swapped_pages) {
            return true;
        }
    }
    return false;
}

void residency_visit_shared(const struct mapping *part, range_visitor *visit) {
    bool was_swap_in_use = is_swap_in_use();
    visit_cached(part->start, part->end, visit);
    if (!was_swap_in_use && !is_swap_in_use()) {
        return;
    }
    struct kernel_maps maps;
    if (part->end - part->start <= SMALL_MAPPING || !kernel_maps_open(&maps, true)) {
        visit(part->start, part->end);
        return;
    }
    bool is_incomplete = has_swapped_pages(&maps, part);
    kernel_maps_close(&maps);
    if (is_incomplete) {
        sparse_search(part->start, part->end, visit_whole, visit);
    }
}

long residency_open(void) {
    pagemap = own_files_open("/proc/thread-self/pagemap", O_RDONLY);
    return pagemap;
}

void residency_close(void) {
    sys(SYS_close, pagemap);
}

void residency_visit_writable(enum residency_extent extent, range_visitor *visit) {
    growth_catch_up();
    struct kernel_maps maps;
    bool minds_swap = mappings_have_flag(0, UINT64_MAX, MAPPING_IS_SPARSE) && is_swap_in_use() &&
                      kernel_maps_open(&maps, true);
    FOR_EACH_MAPPING(entry, &mappings, 0, UINT64_MAX) {
        if (!(entry->protection & PROT_WRITE)) {
            continue;
        }
        if (extent == WRITTEN_LATELY && tracking_covers(entry) && pagemap >= 0) {
            visitor_of_written = visit;
            tracking_narrow(pagemap, entry, visit_written);
        } else if (!(entry->flags & MAPPING_IS_SHARED) && pagemap >= 0) {
            visit_by_pagemap(entry, visit);
        } else if (minds_swap && (entry->flags & MAPPING_IS_SPARSE) && has_swapped_pages(&maps, entry)) {
            sparse_search(entry->start, entry->end, visit_whole, visit);
        } else {
            visit_cached(entry->start, entry->end, visit);
        }
    }
    if (minds_swap) {
        kernel_maps_close(&maps);
    }
}
