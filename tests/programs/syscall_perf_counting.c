// Counting perf events can be opened, controlled and read.
#include "support/mapping.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>

enum { PAGES = 16 };

static struct perf_event_attr software_event(uint64_t kind) {
    return (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof(struct perf_event_attr),
                                    .config = kind,
                                    .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID,
                                    .exclude_kernel = true};
}

static int open_event(void *attributes, int leader) {
    return (int)syscall(SYS_perf_event_open, attributes, 0, -1, leader, 0);
}

int main(void) {
    struct perf_event_attr clock = software_event(PERF_COUNT_SW_TASK_CLOCK);
    struct perf_event_attr faults = software_event(PERF_COUNT_SW_PAGE_FAULTS);
    clock.disabled = true;
    int leader = open_event(&clock, -1);
    skip_unless(leader >= 0, "perf events");
    int member = open_event(&faults, leader);
    uint64_t id = 0;
    CHECK(member >= 0 && ioctl(member, PERF_EVENT_IOC_ID, &id) == 0);

    char *pages = map_private(PAGES * PAGE);
    CHECK(ioctl(leader, PERF_EVENT_IOC_RESET, 0) == 0 && ioctl(leader, PERF_EVENT_IOC_ENABLE, 0) == 0);
    memset(pages, 1, PAGES * PAGE);
    CHECK(ioctl(leader, PERF_EVENT_IOC_DISABLE, 0) == 0);
    struct {
        uint64_t count, time, time_id, faults, faults_id;
    } group;
    CHECK(read(leader, &group, sizeof group) == sizeof group);
    CHECK(group.count == 2 && group.time > 0 && group.faults >= PAGES && group.faults_id == id);
    SAY_BYTES(group);

    // The kernel answers a structure that is too large with the size that it knows.
    struct perf_event_attr *large = (struct perf_event_attr *)pages;
    large->sigtrap = false;
    large->size = PAGE;
    CHECK_FAILS(open_event(large, -1), E2BIG);
    CHECK(large->size < PAGE);
    SAY("size %u", large->size);
}
