#include "host/process/private_pages.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>

#include "core/base/page_scan.h"
#include "host/base/io.h"

#define REGIONS_AT_ONCE 256
#define ENTRIES_AT_ONCE 4096
#define LARGEST_RANGE_OF_ENTRIES (64 * GIB)
#define ENTRY_IS_PRESENT_OR_SWAPPED (3UL << 62)
#define ENTRY_IS_FILE (1UL << 61)
#define ENTRY_IS_GUARD (1UL << 58)

struct search {
    int pagemap;
    uint64_t any_of; /* bits of an entry */
    uint64_t none_of;
    private_pages_visitor *visit;
    void *context;
};

int private_pages_open(pid_t pid) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/pagemap", pid);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static bool visit_by_entries(void *context, uint64_t start, uint64_t end) {
    const struct search *search = context;
    uint64_t entries[ENTRIES_AT_ONCE];
    for (; start < end; start += ENTRIES_AT_ONCE * PAGE_BYTES) {
        size_t count = min_u64(ENTRIES_AT_ONCE, (end - start) / PAGE_BYTES);
        if (!io_read_at(search->pagemap, entries, count * sizeof *entries,
                        start / PAGE_BYTES * sizeof *entries)) {
            return false;
        }
        for (size_t first = 0, last; first < count; first = last + 1) {
            last = first;
            while (last < count && (entries[last] & search->any_of) && !(entries[last] & search->none_of)) {
                last++;
            }
            if (last > first &&
                !search->visit(search->context, start + first * PAGE_BYTES, start + last * PAGE_BYTES)) {
                return false;
            }
        }
    }
    return true;
}

bool private_pages_visit(int pagemap, uint64_t start, uint64_t end, private_pages_visitor *visit,
                         void *context) {
    struct scan_region regions[REGIONS_AT_ONCE];
    while (start < end) {
        struct scan_request request = scan_for_private_pages(start, end, regions, COUNT_OF(regions));
        int count = ioctl(pagemap, SCAN_IOCTL, &request);
        if (count < 0) {
            struct search search = {pagemap, ENTRY_IS_PRESENT_OR_SWAPPED, ENTRY_IS_FILE, visit, context};
            return end - start <= LARGEST_RANGE_OF_ENTRIES && visit_by_entries(&search, start, end);
        }
        for (int index = 0; index < count; index++) {
            if (!visit(context, regions[index].start, regions[index].end)) {
                return false;
            }
        }
        start = count == REGIONS_AT_ONCE ? regions[count - 1].end : end;
    }
    return true;
}

void private_pages_visit_guards(int pagemap, uint64_t start, uint64_t end, private_pages_visitor *visit,
                                void *context) {
    struct search search = {pagemap, ENTRY_IS_GUARD, 0, visit, context};
    struct scan_region regions[REGIONS_AT_ONCE];
    for (int count = REGIONS_AT_ONCE; count == REGIONS_AT_ONCE;) {
        struct scan_request request = scan_for_private_pages(start, end, regions, COUNT_OF(regions));
        request.any_of = SCAN_IS_SWAPPED;
        count = ioctl(pagemap, SCAN_IOCTL, &request);
        for (int index = 0; index < count; index++) {
            visit_by_entries(&search, regions[index].start, regions[index].end);
            start = regions[index].end;
        }
    }
}
