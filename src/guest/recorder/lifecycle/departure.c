/* Patches and handlers belong to all the threads, so these gather in the runtime before any of them leaves.
 */
#include "guest/recorder/lifecycle/departure.h"

#include <sys/prctl.h>

#include "guest/recorder/base/threads.h"
#include "guest/recorder/base/timers.h"
#include "guest/recorder/code/affinity.h"
#include "guest/recorder/code/cpuid_faults.h"
#include "guest/recorder/code/instructions.h"
#include "guest/recorder/code/patches.h"
#include "guest/recorder/memory/locks.h"
#include "guest/recorder/signals/delivery.h"
#include "guest/recorder/syscalls/user_dispatch.h"
#include "guest/recorder/turns/exiting.h"
#include "guest/recorder/turns/turn.h"

/* A thread that is waited for may end instead. */
#define RECOUNT_INTERVAL (20 * MILLISECOND)

THREAD_PART_STORAGE(departure_of);

static _Atomic uint32_t is_code_restored;

/* Brings the others out of their syscalls. Returns whether all have come. */
static bool recall_others(void) {
    bool have_all_come = true;
    FOR_EACH_THREAD(thread) {
        have_all_come &= departure_of(thread)->has_gathered;
        if (thread->has_started && !departure_of(thread)->has_gathered && !signals_of(thread)->is_recalled &&
            !thread->is_awaited) {
            timers_nudge(thread);
        }
    }
    return have_all_come;
}

static void gather(void) {
    timers_stop();
    departure_of(thread_current())->has_gathered = true;
    while (!is_code_restored && !recall_others()) {
        turn_end();
        futex_wait(&is_code_restored, false, RECOUNT_INTERVAL);
        turn_begin();
    }
    if (!is_code_restored) {
        patches_remove_all();
        locks_hand_back();
        runtime_holds_program = false;
        is_code_restored = true;
        futex_wake(&is_code_restored, INT32_MAX);
    }
}

static void restore_thread(const struct thread *thread) {
    sys(SYS_prctl, PR_SET_TSC, *faults_on_rdtsc(thread) ? PR_TSC_SIGSEGV : PR_TSC_ENABLE);
    sys(SYS_set_tid_address, last_writes_of(thread)->clear_tid_address);
    if (departure_of(thread)->rseq.address != 0) {
        sys(SYS_rseq, departure_of(thread)->rseq.address, departure_of(thread)->rseq.size, 0,
            departure_of(thread)->rseq.signature);
    }
    cpuid_faults_restore();
    affinity_restore();
    for (siginfo_t info; signals_take_owned(OWNED_SIGNALS, &info);) {
        sys(SYS_rt_tgsigqueueinfo, thread->process->pid, thread->tid, info.si_signo, &info);
    }
    user_dispatch_restore();
}

void departure_attempt(void) {
    struct thread *thread = thread_current();
    /* A child of vfork goes on to its exec, as its parent cannot come before then. And the way out is
     * a syscall, which the program's own dispatch must not trap. */
    if (thread->is_awaited || user_dispatch_judge(RUNTIME_CODE) != DISPATCH_ALLOW) {
        return;
    }
    signals_block(~OWNED_SIGNALS);
    if (signals_of(thread)->has_held ||
        (signals_of(thread)->owned_pending & ~signals_effective_mask(thread))) {
        thread->interrupt = true;
        thread->attention = true;
        return;
    }
    gather();
    signals_block(OWNED_SIGNALS);
    if (!thread->process->has_departed) {
        thread->process->has_departed = true;
        signals_restore_actions();
    }
    turn_end();
    restore_thread(thread);
    signal_leave_runtime(&thread->registers, signals_of(thread)->blocked,
                         &signals_of(thread)->alternate_stack);
}
