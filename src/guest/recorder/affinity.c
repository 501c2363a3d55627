#include "guest/recorder/affinity.h"

#include "guest/recorder/events.h"
#include "guest/recorder/user_memory.h"

struct cpu_mask {
    uint64_t bits[128];
};

static bool is_pinned;
static struct cpu_mask chosen;
static struct cpu_mask pinned;

static void apply(uint64_t tid, const struct cpu_mask *mask) {
    sys(SYS_sched_setaffinity, tid, sizeof *mask, mask);
}

void affinity_pin(void) {
    if (is_pinned || !runtime_is_recording()) {
        return;
    }
    is_pinned = true;
    unsigned core = 0;
    sys(SYS_getcpu, &core);
    sys(SYS_sched_getaffinity, 0, sizeof chosen, &chosen);
    pinned.bits[core / 64 % COUNT_OF(pinned.bits)] = 1UL << core % 64;
    FOR_EACH_THREAD(thread) {
        apply(thread->tid, &pinned);
    }
    static struct cpuid_record record;
    cpuid_table_capture(&record.table);
    EVENT_ADD(RECORD_CPUID, &record);
}

void affinity_restore(void) {
    if (is_pinned) {
        apply(0, &chosen);
    }
}

void affinity_reapply(void) {
    if (is_pinned) {
        apply(0, &pinned);
    }
}

static bool is_pinned_thread(uint64_t tid) {
    FOR_EACH_THREAD(thread) {
        if (tid == 0 || thread->tid == tid) {
            return is_pinned;
        }
    }
    return false;
}

void affinity_report(uint64_t tid, uint64_t address, uint64_t size) {
    struct cpu_mask shown = {0};
    for (uint32_t core = 0; core < ARENA->shown_cores && core / 64 < COUNT_OF(shown.bits); core++) {
        shown.bits[core / 64] |= 1UL << core % 64;
    }
    if (ARENA->shown_cores != 0 || is_pinned_thread(tid)) {
        user_write(address, ARENA->shown_cores != 0 ? &shown : &chosen, min_u64(size, sizeof shown));
    }
}

void affinity_notice_change(uint64_t tid) {
    if (is_pinned_thread(tid)) {
        sys(SYS_sched_getaffinity, tid, sizeof chosen, &chosen);
        apply(tid, &pinned);
    }
}
