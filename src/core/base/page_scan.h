/* The PAGEMAP_SCAN request on /proc/PID/pagemap. It came with Linux 6.7, and may be newer than the headers.
 */
#pragma once

#include <sys/ioctl.h>

#include "core/base/bytes.h"

struct scan_request {
    uint64_t size, flags, start, end, walk_end, regions, region_capacity, max_pages;
    uint64_t inverted, all_of, any_of, reported;
};

struct scan_region {
    uint64_t start, end, categories;
};

#define SCAN_IOCTL _IOWR('f', 16, struct scan_request)
#define SCAN_PROTECTS 1          /* the pages that match */
#define SCAN_NEEDS_USERFAULTFD 2 /* or else fails with EPERM */
#define SCAN_IS_WRITTEN 2        /* or was never protected */
#define SCAN_IS_FILE 4
#define SCAN_IS_PRESENT 8
#define SCAN_IS_SWAPPED 16
#define SCAN_IS_ZERO_PAGE 32

/* Asks for the pages that hold something of the process's own. */
static inline struct scan_request scan_for_private_pages(uint64_t start, uint64_t end,
                                                         struct scan_region *regions, size_t capacity) {
    return (struct scan_request){.size = sizeof(struct scan_request),
                                 .start = start,
                                 .end = end,
                                 .regions = as_address(regions),
                                 .region_capacity = capacity,
                                 .inverted = SCAN_IS_FILE | SCAN_IS_ZERO_PAGE,
                                 .all_of = SCAN_IS_FILE | SCAN_IS_ZERO_PAGE,
                                 .any_of = SCAN_IS_PRESENT | SCAN_IS_SWAPPED};
}

/* Asks for those pages of anonymous memory that userfaultfd does not protect. */
static inline struct scan_request scan_for_written_pages(uint64_t start, uint64_t end,
                                                         struct scan_region *regions, size_t capacity) {
    struct scan_request request = scan_for_private_pages(start, end, regions, capacity);
    request.inverted = SCAN_IS_ZERO_PAGE;
    request.all_of = SCAN_IS_WRITTEN | SCAN_IS_ZERO_PAGE;
    return request;
}
