/* While rdtsc traps, turning the counter on and off again costs ten
 * times what a clock syscall does. So a true reading is taken now and then, and those in between are worked
 * out from the clock. */
#include "guest/recorder/code/timestamp.h"

#include <sys/prctl.h>

#include "guest/recorder/base/runtime.h"

#define LONGEST_ESTIMATE (500 * MICROSECOND)
#define SHORTEST_BASELINE (5 * MILLISECOND)
#define RATE_SHIFT 16

/* The time is read after the count, so an estimate tends to lag behind the counter rather than to lead it. */
struct reading {
    uint64_t count;
    uint64_t time;
};

static struct reading first;
static struct reading latest;
static uint64_t rate; /* counts in 1 << RATE_SHIFT nanoseconds, or 0 until that is known */

THREAD_PART_STORAGE(traps_on_rdtsc);
bool timestamp_needs_traps;

void timestamp_set_traps(bool traps) {
    *traps_on_rdtsc(thread_current()) = traps;
    sys(SYS_prctl, PR_SET_TSC, traps ? PR_TSC_SIGSEGV : PR_TSC_ENABLE);
}

static uint64_t read_counter(void) {
    timestamp_set_traps(false);
    latest.count = __builtin_ia32_rdtsc();
    latest.time = sys_clock(CLOCK_MONOTONIC_RAW);
    timestamp_set_traps(true);
    uint64_t counted = latest.count - first.count;
    if (first.time == 0 || counted >> (64 - RATE_SHIFT) != 0) {
        first = latest;
    } else if (latest.time - first.time >= SHORTEST_BASELINE) {
        rate = (counted << RATE_SHIFT) / (latest.time - first.time);
    }
    return latest.count;
}

static uint64_t estimate(void) {
    uint64_t elapsed = rate == 0 ? UINT64_MAX : sys_clock(CLOCK_MONOTONIC_RAW) - latest.time;
    return elapsed < LONGEST_ESTIMATE ? latest.count + (elapsed * rate >> RATE_SHIFT) : read_counter();
}

uint64_t timestamp_read(void) {
    uint64_t count = *traps_on_rdtsc(thread_current()) ? estimate() : __builtin_ia32_rdtsc();
    uint64_t last = MAILBOX->last_timestamp;
    while (!atomic_compare_exchange_weak(&MAILBOX->last_timestamp, &last, max_u64(count, last + 1))) {
    }
    return max_u64(count, last + 1);
}
