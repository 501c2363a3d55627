/* Starts the runtime in a process that is already running. Every thread comes here at once, with all signals
 * blocked. The first sets up the process, and ends with a snapshot; the events before that belong to no
 * epoch, and are thrown away. */
#include <sys/prctl.h>
#include <sys/rseq.h>

#include "guest/recorder/base/thread_names.h"
#include "guest/recorder/base/threads.h"
#include "guest/recorder/base/timers.h"
#include "guest/recorder/code/cpuid_faults.h"
#include "guest/recorder/code/timestamp.h"
#include "guest/recorder/lifecycle/departure.h"
#include "guest/recorder/lifecycle/routing.h"
#include "guest/recorder/lifecycle/start.h"
#include "guest/recorder/memory/locks.h"
#include "guest/recorder/signals/delivery.h"
#include "guest/recorder/snapshots/snapshot.h"
#include "guest/recorder/space/remapping.h"
#include "guest/recorder/syscalls/memory.h"
#include "guest/recorder/turns/exiting.h"
#include "guest/recorder/turns/turn.h"

#define ADOPTION ((const struct adoption *)ADOPTION_START)

static _Atomic uint32_t is_process_ready;
static _Atomic uint32_t ready_threads;

static void await(_Atomic uint32_t *word, uint32_t wanted) {
    for (uint32_t seen; (seen = *word) != wanted;) {
        futex_wait(word, seen, SECOND);
    }
}

static void advance(_Atomic uint32_t *word) {
    ++*word;
    futex_wake(word, INT32_MAX);
}

static void adopt_process(void) {
    start_space(ADOPTION->space);
    threads_adopt(ADOPTION->thread_count);
    struct process *process = thread_current()->process;
    process->outer_pid = process->pid = (uint32_t)sys(SYS_getpid);
    process->output_tags[1] = 1;
    process->output_tags[2] = 2;
    signals_adopt_actions();
    locks_set_future(ADOPTION->future_locks);
    turn_begin();
}

/* The runtime takes over what the kernel would otherwise write behind the token's back. */
static void adopt_thread(struct thread *thread, const struct adopted_thread *adopted) {
    size_t size;
    thread->registers = adopted->registers;
    signals_of(thread)->blocked = adopted->blocked_signals;
    departure_of(thread)->rseq = adopted->rseq;
    *resumes_syscall(thread) = adopted->can_resume;
    thread->is_at_event = true;
    sys(SYS_sigaltstack, NULL, &signals_of(thread)->alternate_stack);
    sys(SYS_prctl, PR_GET_TID_ADDRESS, &last_writes_of(thread)->clear_tid_address);
    sys(SYS_get_robust_list, 0, &last_writes_of(thread)->robust_list, &size);
    if (departure_of(thread)->rseq.address != 0) {
        sys(SYS_rseq, departure_of(thread)->rseq.address, departure_of(thread)->rseq.size,
            RSEQ_FLAG_UNREGISTER, departure_of(thread)->rseq.signature);
    }
    cpuid_faults_adopt();
    threads_arm();
    timers_start();
    signals_unblock_owned();
    timestamp_require_traps();
    timestamp_set_traps(true);
    turn_set_aside();
}

static void adopt_mapping(const struct adopted_mapping *adopted) {
    struct mapping mapping = adopted->mapping;
    mapping.flags =
        (adopted->is_in_memory ? MAPPING_IS_SPARSE : 0) | (adopted->is_stack ? MAPPING_IS_STACK : 0) |
        (adopted->is_changed ? MAPPING_WAS_WRITABLE : 0) | (adopted->is_copied ? MAPPING_IS_COPIED : 0) |
        (adopted->is_left_out_of_forks ? MAPPING_DONT_FORK : 0) |
        (adopted->is_wiped_in_forks ? MAPPING_WIPE_ON_FORK : 0) |
        (adopted->is_sealed ? MAPPING_IS_SEALED : 0) | (adopted->is_guard ? MAPPING_IS_GUARD : 0) |
        (adopted->grows_down ? MAPPING_GROWS_DOWN : 0);
    if (adopted->is_shared) {
        memory_describe_shared(&mapping, adopted->key,
                               adopted->may_write ? OBJECT_SHARED_WRITABLE : OBJECT_SHARED_READ_ONLY);
    } else if (adopted->key.inode != 0) {
        mapping.tag = objects_enter(adopted->key, OBJECT_PRIVATE);
    }
    if (mapping.kind == MAPPING_OBJECT) {
        mapping.flags &= (uint16_t)~MAPPING_IS_COPIED;
    } else {
        mapping.kind = adopted->mapping.kind;
        mapping.id = adopted->mapping.id;
    }
    remapping_add(&mapping, CONTENTS_BLANK);
}

static void adopt_memory(void) {
    const struct adopted_mapping *first = (const void *)(ADOPTION->threads + ADOPTION->thread_count);
    event_begin(STOP_HERE, 0);
    for (const struct adopted_mapping *adopted = first; adopted < first + ADOPTION->mapping_count;
         adopted++) {
        adopt_mapping(adopted);
    }
    event_commit();
    sys(SYS_madvise, ADOPTION, page_up(adoption_bytes(ADOPTION->thread_count, ADOPTION->mapping_count)),
        MADV_DONTNEED);
    FOR_EACH_THREAD(thread) {
        thread->has_started = true;
    }
}

/* A signal that came while the thread was stopped would have found it in its syscall. */
static void take_up_syscall(enum adopted_call call) {
    struct thread *thread = thread_current();
    bool restarts = call == CALL_RESTARTS ||
                    (call == CALL_RESTARTS_IF_ASKED &&
                     (thread->process->actions[signals_of(thread)->held.si_signo].flags & SA_RESTART));
    if (!signals_of(thread)->has_held || restarts) {
        routing_serve_syscall();
        return;
    }
    registers_enter_syscall(&thread->registers);
    event_begin(STOP_SYSCALL, -EINTR);
    registers_complete_syscall(&thread->registers, -EINTR);
    event_commit();
}

/* For boot.S. */
_Noreturn void adoption_enter(uint32_t index) {
    const struct adopted_thread adopted = ADOPTION->threads[index];
    if (!ADOPTION->is_committed) {
        stack_t stack;
        sys(SYS_sigaltstack, NULL, &stack);
        signal_leave_runtime(&adopted.registers, adopted.blocked_signals, &stack);
    }
    if (index == 0) {
        adopt_process();
        advance(&is_process_ready);
    }
    await(&is_process_ready, true);
    adopt_thread(thread_current(), &adopted);
    advance(&ready_threads);
    if (index == 0) {
        await(&ready_threads, ADOPTION->thread_count);
        adopt_memory();
        snapshot_take();
    } else {
        turn_begin();
    }
    thread_names_report_own(NAME_FROM_BEFORE_ATTACHING);
    signals_apply_mask();
    if (adopted.call != CALL_NONE) {
        take_up_syscall(adopted.call);
    }
    *resumes_syscall(thread_current()) = false;
    entry_leave();
}
