#include "guest/recorder/code/affinity.h"

#include "guest/recorder/base/messages.h"
#include "guest/recorder/base/threads.h"
#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/code/cpuid_faults.h"
#include "guest/recorder/turns/events.h"

THREAD_PART_STORAGE(affinity_of);

#define MOST_CORES (8 * (unsigned)sizeof(struct cpu_mask))

static bool is_pinned;
static struct cpu_mask pinned;
static struct cpuid_record answers;

static void apply(uint64_t tid, const struct cpu_mask *mask) {
    sys(SYS_sched_setaffinity, tid, sizeof *mask, mask);
}

static void hold(struct thread *thread) {
    sys(SYS_sched_getaffinity, thread->tid, sizeof(struct cpu_mask), affinity_of(thread));
    apply(thread->tid, &pinned);
}

static void pin_to(unsigned core) {
    pinned = (struct cpu_mask){0};
    pinned.bits[core / 64 % COUNT_OF(pinned.bits)] = 1UL << core % 64;
}

static void record_answers(void) {
    cpuid_table_capture_all(&answers.table);
    affinity_restate();
}

void affinity_guard_cpuid(void) {
    if (is_pinned || !runtime_is_recording() || cpuid_faults_require()) {
        return;
    }
    is_pinned = true;
    messages_warn(WARNING_ONE_CORE, 0);
    unsigned core = 0;
    sys(SYS_getcpu, &core);
    pin_to(core);
    FOR_EACH_THREAD(thread) {
        hold(thread);
    }
    record_answers();
}

static bool has_core(const struct cpu_mask *mask, unsigned core) {
    return mask->bits[core / 64] >> (core % 64) & 1;
}

void affinity_spread(void) {
    if (!is_pinned) {
        return;
    }
    const struct cpu_mask *allowed = affinity_of(thread_current());
    unsigned core = ARENA->last_pinned_core;
    for (unsigned step = 0; step < MOST_CORES; step++) {
        core = (core + 1) % MOST_CORES;
        if (has_core(allowed, core)) {
            break;
        }
    }
    ARENA->last_pinned_core = core;
    if (!has_core(&pinned, core)) {
        pin_to(core);
        apply(0, &pinned);
        record_answers();
    }
}

void affinity_restate(void) {
    if (is_pinned) {
        EVENT_ADD(RECORD_CPUID, &answers);
    }
}

void affinity_restore(void) {
    if (is_pinned) {
        apply(0, affinity_of(thread_current()));
    }
}

void affinity_reapply(void) {
    if (is_pinned) {
        apply(0, &pinned);
    }
}

void affinity_read(struct cpu_mask *mask) {
    *mask = *affinity_of(thread_current());
    if (!is_pinned) {
        sys(SYS_sched_getaffinity, 0, sizeof *mask, mask);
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
    for (uint32_t core = 0; core < TABLES->shown_cores && core / 64 < COUNT_OF(shown.bits); core++) {
        shown.bits[core / 64] |= 1UL << core % 64;
    }
    const struct thread *thread = find_pinned(tid);
    if (TABLES->shown_cores != 0 || thread != NULL) {
        user_write(address, TABLES->shown_cores != 0 ? &shown : affinity_of(thread),
                   min_u64(size, sizeof shown));
    }
}

void affinity_notice_change(uint64_t tid) {
    struct thread *thread = find_pinned(tid);
    if (thread != NULL) {
        hold(thread);
    }
}
