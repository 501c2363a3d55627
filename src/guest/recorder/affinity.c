#include "guest/recorder/affinity.h"

#include "guest/recorder/events.h"
#include "guest/recorder/user_memory.h"

static bool is_pinned;
static struct cpu_mask pinned;
static struct cpuid_record answers;

static void apply(uint64_t tid, const struct cpu_mask *mask) {
    sys(SYS_sched_setaffinity, tid, sizeof *mask, mask);
}

static void hold(struct thread *thread) {
    sys(SYS_sched_getaffinity, thread->tid, sizeof thread->affinity, &thread->affinity);
    apply(thread->tid, &pinned);
}

void affinity_pin(void) {
    if (is_pinned || !runtime_is_recording()) {
        return;
    }
    is_pinned = true;
    unsigned core = 0;
    sys(SYS_getcpu, &core);

    pinned.bits[core / 64 % COUNT_OF(pinned.bits)] = 1UL << core % 64;
    FOR_EACH_THREAD(thread) {
        hold(thread);
    }
    cpuid_table_capture(&answers.table);
    affinity_restate();
}

void affinity_restate(void) {
    if (is_pinned) {
        EVENT_ADD(RECORD_CPUID, &answers);
    }
}

void affinity_restore(void) {
    if (is_pinned) {
        apply(0, &thread_current()->affinity);
    }
}

void affinity_reapply(void) {
    if (is_pinned) {
        apply(0, &pinned);
    }
}

static struct thread *find_pinned(uint64_t tid) {
    if (!is_pinned || tid == 0) {
        return is_pinned ? thread_current() : NULL;
    }
    FOR_EACH_THREAD(thread) {
        if (thread->tid == tid) {
            return thread;
        }
    }
    return NULL;
}

void affinity_report(uint64_t tid, uint64_t address, uint64_t size) {
    struct cpu_mask shown = {0};
    for (uint32_t core = 0; core < ARENA->shown_cores && core / 64 < COUNT_OF(shown.bits); core++) {
        shown.bits[core / 64] |= 1UL << core % 64;
    }
    const struct thread *thread = find_pinned(tid);
    if (ARENA->shown_cores != 0 || thread != NULL) {
        user_write(address, ARENA->shown_cores != 0 ? &shown : &thread->affinity,
                   min_u64(size, sizeof shown));
    }
}

void affinity_notice_change(uint64_t tid) {
    struct thread *thread = find_pinned(tid);
    if (thread != NULL) {
        hold(thread);
    }
}
