/* Patches and handlers belong to all the threads, so these gather in the runtime before any of them leaves.
 */
#include "guest/recorder/departure.h"

#include <sys/prctl.h>

#include "guest/recorder/affinity.h"
#include "guest/recorder/messages.h"
#include "guest/recorder/patching.h"
#include "guest/recorder/signal_delivery.h"
#include "guest/recorder/timers.h"
#include "guest/recorder/token.h"

/* A thread that is waited for may end instead. */
#define RECOUNT_INTERVAL (20 * MILLISECOND)

static _Atomic uint32_t is_code_restored;

void departure_notice(struct thread *thread) {
    messages_check_supervisor();
    if (departure_is_due() && !thread->is_awaited) {
        thread->is_recalled = thread->interrupt = true;
    }
}

/* Brings the others out of their syscalls. Returns whether all have come. */
static bool recall_others(void) {
    bool have_all_come = true;
    FOR_EACH_THREAD(thread) {
        have_all_come &= thread->has_gathered;
        if (thread->has_started && !thread->has_gathered && !thread->is_recalled && !thread->is_awaited) {
            timers_nudge(thread);
        }
    }
    return have_all_come;
}

static void gather(void) {
    timers_stop();
    thread_current()->has_gathered = true;
    while (!is_code_restored && !recall_others()) {
        token_release();
        futex_wait(&is_code_restored, false, RECOUNT_INTERVAL);
        token_acquire();
    }
    if (!is_code_restored) {
        patching_remove_all();
        is_code_restored = true;
        futex_wake(&is_code_restored, INT32_MAX);
    }
}

static void restore_thread(const struct thread *thread) {
    sys(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 0, 0, 0);
    sys(SYS_prctl, PR_SET_TSC, PR_TSC_ENABLE);
    sys(SYS_set_tid_address, thread->clear_tid_address);
    if (thread->rseq.address != 0) {
        sys(SYS_rseq, thread->rseq.address, thread->rseq.size, 0, thread->rseq.signature);
    }
    affinity_restore();
    for (siginfo_t info; signals_take_owned(OWNED_SIGNALS, &info);) {
        sys(SYS_rt_tgsigqueueinfo, thread->process->pid, thread->tid, info.si_signo, &info);
    }
}

void departure_attempt(void) {
    struct thread *thread = thread_current();
    /* A child of vfork goes on to its exec, as its parent cannot come before then. */
    if (thread->is_awaited) {
        return;
    }
    signals_block(~OWNED_SIGNALS);
    if (thread->has_held || (thread->owned_pending & ~signals_effective_mask(thread))) {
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
    token_release();
    restore_thread(thread);
    __asm__ volatile("wrgsbase %0" : : "r"(0UL) : "memory");
    signal_leave_runtime(&thread->registers, thread->blocked, &thread->alternate_stack);
}
