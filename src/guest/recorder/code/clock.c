#include "guest/recorder/code/clock.h"

#include <sys/mman.h>

#include "guest/recorder/base/messages.h"
#include "guest/recorder/code/jump_pages.h"
#include "guest/recorder/code/timestamp.h"
#include "guest/recorder/memory/mappings.h"

/* Setting up costs about as much as this many syscalls. */
#define READINGS_BEFORE_MOVE 200

#define CLOCK_BIT(clock) (1U << (clock))
#define CLOCKS_OF_VDSO                                                                                       \
    (CLOCK_BIT(CLOCK_REALTIME) | CLOCK_BIT(CLOCK_MONOTONIC) | CLOCK_BIT(CLOCK_MONOTONIC_RAW) |               \
     CLOCK_BIT(CLOCK_REALTIME_COARSE) | CLOCK_BIT(CLOCK_MONOTONIC_COARSE) | CLOCK_BIT(CLOCK_BOOTTIME) |      \
     CLOCK_BIT(CLOCK_TAI))

typedef int clock_function(clockid_t clock, struct timespec *time);

static struct clock_pages kernel_pages;
static uint64_t reading_count;
static clock_function *read_without_syscall;

void clock_start_image(const struct clock_pages *pages) {
    kernel_pages = *pages;
}

/* The program may have put something else there. */
static bool move_pages(uint64_t start, uint64_t end) {
    const uint64_t depth = kernel_pages.vdso - start;
    struct mapping other;
    return end <= kernel_pages.vdso && depth <= CLOCK_CODE - CLOCK_DATA &&
           !mappings_next_part(start, end, &other) && !jump_pages_overlap(start, end) &&
           !sys_failed(sys(SYS_mremap, start, end - start, end - start, MREMAP_MAYMOVE | MREMAP_FIXED,
                           CLOCK_CODE - depth));
}

static __attribute__((noinline)) void set_up(void) {
    const bool is_known = kernel_pages.count > 0 && kernel_pages.count <= COUNT_OF(kernel_pages.ranges);
    const int64_t entry = is_known ? MESSAGES_ASK(MESSAGE_COPY_VDSO) : -1;
    bool is_ready = entry > 0 && (uint64_t)entry < TABLES_START - CLOCK_CODE;
    for (uint32_t index = 0; is_ready && index < kernel_pages.count; index++) {
        is_ready = move_pages(kernel_pages.ranges[index].start, kernel_pages.ranges[index].end);
    }
    if (is_ready) {
        read_without_syscall = (clock_function *)as_pointer(CLOCK_CODE + (uint64_t)entry);
    }
}

bool clock_read(clockid_t clock, struct timespec *time) {
    if ((uint32_t)clock > CLOCK_TAI || !(CLOCKS_OF_VDSO & CLOCK_BIT(clock)) ||
        *traps_on_rdtsc(thread_current())) {
        return false;
    }
    if (read_without_syscall == NULL && ++reading_count == READINGS_BEFORE_MOVE) {
        set_up();
    }
    return read_without_syscall != NULL && read_without_syscall(clock, time) == 0;
}
