#include "guest/recorder/memory/residency.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sysinfo.h>

#include "core/base/page_scan.h"
#include "guest/recorder/memory/mappings.h"
#include "guest/recorder/memory/sparse_search.h"

#define BATCH_PAGES 4096UL
#define PAGEMAP_PRESENT_OR_SWAPPED (3UL << 62)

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

void residency_visit_cached(uint64_t start, uint64_t end, range_visitor *visit) {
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

uint64_t residency_private_bytes(void) {
    char text[128] = {0};
    long descriptor = sys(SYS_open, "/proc/thread-self/statm", O_RDONLY | O_CLOEXEC);
    sys(SYS_read, descriptor, text, sizeof text - 1);
    sys(SYS_close, descriptor);
    uint64_t pages[3] = {0}; /* mapped, resident, and resident but backed by a file */
    size_t field = 0;
    for (const char *at = text; *at != '\0' && field < COUNT_OF(pages); at++) {
        if (*at == ' ') {
            field++;
        } else {
            pages[field] = pages[field] * 10 + (uint64_t)(*at - '0');
        }
    }
    return (pages[1] - min_u64(pages[1], pages[2])) * PAGE_BYTES;
}

bool residency_is_complete(void) {
    struct sysinfo system = {0};
    sys(SYS_sysinfo, &system);
    return system.freeswap == system.totalswap;
}

static bool visit_by_scan(uint64_t start, uint64_t end, range_visitor *visit) {
    while (start < end) {
        struct scan_request request =
            scan_for_private_pages(start, end, batch.regions, COUNT_OF(batch.regions));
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
            is_resident[page] = (batch.entries[page] & PAGEMAP_PRESENT_OR_SWAPPED) != 0;
        }
        visit_runs(start, pages, visit);
    }
}

static long open_pagemap(void) {
    static const char path[] = "/proc/thread-self/pagemap";
    long descriptor = sys(SYS_open, path, O_RDONLY | O_CLOEXEC);
    if (descriptor == -EACCES && sys(SYS_prctl, PR_GET_DUMPABLE) == 0) {
        sys(SYS_prctl, PR_SET_DUMPABLE, 1);
        descriptor = sys(SYS_open, path, O_RDONLY | O_CLOEXEC);
        sys(SYS_prctl, PR_SET_DUMPABLE, 0);
    }
    return descriptor;
}

/* Each way has a lesser one behind it, which can miss pages that are swapped out. */
void residency_visit_mapping(const struct mapping *entry, range_visitor *visit) {
    if ((entry->flags & MAPPING_IS_SHARED) || pagemap < 0) {
        residency_visit_cached(entry->start, entry->end, visit);
    } else if (runtime_has_option(OPTION_NO_PAGEMAP_SCAN) ||
               !visit_by_scan(entry->start, entry->end, visit)) {
        uint64_t start = entry->start;
        if (entry->flags & MAPPING_IS_STACK) {
            start = sparse_search_stack_bottom(start, entry->end);
        }
        sparse_search(start, entry->end, visit_by_entries, visit);
    }
}

void residency_open(void) {
    pagemap = open_pagemap();
}

void residency_close(void) {
    sys(SYS_close, pagemap);
}

void residency_visit_writable(range_visitor *visit) {
    residency_open();
    FOR_EACH_MAPPING(entry, &mappings, 0, UINT64_MAX) {
        if (entry->protection & PROT_WRITE) {
            residency_visit_mapping(entry, visit);
        }
    }
    residency_close();
}
