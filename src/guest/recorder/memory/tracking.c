#include "guest/recorder/memory/tracking.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "core/base/page_scan.h"
#include "guest/recorder/base/messages.h"
#include "guest/recorder/base/own_files.h"

#define FEATURE_PROTECTS_QUIETLY (1U << 15) /* UFFD_FEATURE_WP_ASYNC, of Linux 6.7 */
#define SMALLEST_HEAP (8 * MIB)
#define LARGE_GROWTH (64 * MIB)
#define LOOK_INTERVAL (10 * MILLISECOND)
#define SMALLEST_MAPPING (256 * KIB)
#define LONGEST_BRIDGE (256 * KIB) /* scanning so much costs about as much as another call */

/* The first write to a protected page takes this long, which is as long as hashing it a few times. */
#define FAULT_TIME 1200
#define HASHES_PER_FAULT 4
#define FEWEST_IDLE_HASHES 256
/* The program runs for this many times the cost of its faults before they are risked again. */
#define PACE_OF_PROTECTION 25

static struct {
    enum { UNTRIED, TRACKING, UNAVAILABLE } state;
    uint64_t resident_pages; /* at the last fingerprint */
    uint64_t next_look;      /* at the heap's size, on the arena's clock */
    /* Since pages were last protected. */
    uint64_t protection_time;
    uint64_t new_pages;
    uint64_t idle_hashes;
} tracker;

uint64_t tracking_private_bytes(void) {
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

static bool is_plain_memory(const struct mapping *mapping) {
    return mapping->kind == MAPPING_ANONYMOUS && mapping->huge_page_shift == 0 &&
           !(mapping->flags &
             (MAPPING_IS_SHARED | MAPPING_IS_COPIED | MAPPING_IS_STACK | MAPPING_GROWS_DOWN));
}

bool tracking_covers(const struct mapping *mapping) {
    return tracker.state != UNAVAILABLE && is_plain_memory(mapping) && (mapping->protection & PROT_WRITE) &&
           mapping->end - mapping->start >= SMALLEST_MAPPING;
}

/* A filter may kill for the call. The supervisor tries those that it has too, but not those of a process that
 * was attached to. */
static bool start(void) {
    if (runtime_has_option(OPTION_NO_USERFAULTFD | OPTION_NO_PAGEMAP_SCAN | OPTION_AUDIT) ||
        (runtime_has_option(OPTION_ATTACHED) && sys(SYS_prctl, PR_GET_SECCOMP) != 0) ||
        MESSAGES_ASK(MESSAGE_MAY_TRACK) != 0) {
        return false;
    }
    struct uffdio_api api = {.api = UFFD_API, .features = FEATURE_PROTECTS_QUIETLY};
    const long descriptor = sys(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY);
    const bool is_held = sys(SYS_ioctl, descriptor, UFFDIO_API, &api) == 0 &&
                         MESSAGES_ASK(MESSAGE_HOLD_TRACKER, .value = descriptor) == 0;
    sys(SYS_close, descriptor);
    return is_held;
}

static bool is_tracking(void) {
    if (tracker.state == UNTRIED) {
        tracker.state = start() ? TRACKING : UNAVAILABLE;
    }
    return tracker.state == TRACKING;
}

/* The kernel answers this one question several times as fast as any other, but counts holes as written. */
void tracking_narrow(long pagemap, const struct mapping *mapping, void (*visit)(uint64_t, uint64_t)) {
    static struct scan_region regions[1024];
    struct scan_request request = {.size = sizeof request,
                                   .start = mapping->start,
                                   .end = mapping->end,
                                   .regions = as_address(regions),
                                   .region_capacity = COUNT_OF(regions),
                                   .all_of = SCAN_IS_WRITTEN,
                                   .reported = SCAN_IS_WRITTEN};
    long count = COUNT_OF(regions);
    while (count == COUNT_OF(regions) && request.start < request.end) {
        count = tracker.state == TRACKING ? sys(SYS_ioctl, pagemap, SCAN_IOCTL, &request) : -1;
        if (count < 0) {
            visit(request.start, request.end);
        }
        for (long first = 0, last = 0; last < count; last++) {
            request.start = regions[last].end;
            if (last + 1 == count || regions[last + 1].start - regions[last].end > LONGEST_BRIDGE) {
                visit(regions[first].start, regions[last].end);
                first = last + 1;
            }
        }
    }
}

static long protected_through;

/* The scan wants somewhere to report to. */
static long try_to_protect(uint64_t start, uint64_t end) {
    static struct scan_region regions[1024];
    long count;
    do {
        struct scan_request request = scan_for_written_pages(start, end, regions, COUNT_OF(regions));
        request.flags = SCAN_PROTECTS | SCAN_NEEDS_USERFAULTFD;
        count = sys(SYS_ioctl, protected_through, SCAN_IOCTL, &request);
        start = count == COUNT_OF(regions) ? regions[count - 1].end : end;
    } while (start < end);
    return count;
}

/* What is left unprotected is only hashed for nothing. */
static void protect_range(uint64_t start, uint64_t end) {
    if (try_to_protect(start, end) == -EPERM) {
        const struct mapping *mapping = address_map_find(&mappings, start);
        MESSAGES_ASK(MESSAGE_TRACK, .detail = mapping->start, .end = mapping->end);
        try_to_protect(start, end);
    }
}

static void protect(long pagemap) {
    protected_through = pagemap;
    FOR_EACH_MAPPING(entry, &mappings, 0, UINT64_MAX) {
        if (tracking_covers(entry)) {
            tracking_narrow(protected_through, entry, protect_range);
        }
    }
    tracker.protection_time = sys_clock(CLOCK_MONOTONIC);
    tracker.new_pages = tracker.idle_hashes = 0;
}

/* Pages that keep changing would only fault again. So it waits until hashing those that do not has cost as
 * much as the faults are likely to. */
static bool protection_pays(struct tracking_tally tally, uint64_t new_pages) {
    const uint64_t busy_pages = tally.changed - new_pages;
    tracker.new_pages += new_pages;
    tracker.idle_hashes += tally.hashed - busy_pages;
    const uint64_t faults = tally.hashed - min_u64(tally.hashed, tracker.new_pages);
    return tracker.idle_hashes >= HASHES_PER_FAULT * busy_pages + FEWEST_IDLE_HASHES &&
           sys_clock(CLOCK_MONOTONIC) - tracker.protection_time >= faults * FAULT_TIME * PACE_OF_PROTECTION;
}

uint64_t tracking_review(long pagemap, struct tracking_tally tally) {
    if ((tracker.state == UNTRIED && tally.hashed < SMALLEST_HEAP / PAGE_BYTES) || !is_tracking()) {
        return 0;
    }
    const uint64_t resident_pages = tracking_private_bytes() / PAGE_BYTES;
    const uint64_t new_pages =
        min_u64(resident_pages - min_u64(resident_pages, tracker.resident_pages), tally.changed);
    const bool is_first = tracker.protection_time == 0;
    tracker.resident_pages = resident_pages;
    if (!is_first && !protection_pays(tally, new_pages)) {
        return 0;
    }
    protect(pagemap);
    return is_first ? tally.hashed : new_pages;
}

void tracking_prepare(void) {
    /* A heap takes a while to grow by so much, and some programs make threads by the thousand. */
    if (tracker.state == UNAVAILABLE || ARENA->now < tracker.next_look) {
        return;
    }
    tracker.next_look = ARENA->now + LOOK_INTERVAL;
    const uint64_t bytes = tracking_private_bytes();
    if (bytes >= tracking_known_bytes() + LARGE_GROWTH && is_tracking()) {
        const long pagemap = own_files_open("/proc/thread-self/pagemap", O_RDONLY);
        tracker.resident_pages = bytes / PAGE_BYTES;
        protect(pagemap);
        sys(SYS_close, pagemap);
    }
}

uint64_t tracking_known_bytes(void) {
    return tracker.resident_pages * PAGE_BYTES;
}

void tracking_release(uint64_t start, uint64_t end) {
    if (start % PAGE_BYTES != 0) {
        return;
    }
    FOR_EACH_MAPPING(entry, &mappings, start, end) {
        if (tracker.state == TRACKING && is_plain_memory(entry) &&
            MESSAGES_ASK(MESSAGE_UNTRACK, .detail = max_u64(start, entry->start),
                         .end = min_u64(end, entry->end)) != 0) {
            tracker.state = UNAVAILABLE;
        }
    }
}

void tracking_reset(void) {
    memset(&tracker, 0, sizeof tracker);
}
