#include "guest/recorder/syscalls/output_lock.h"

#include <errno.h>

/* After this long, a waiter asks the supervisor to look at the holder. */
#define PATIENCE (20 * MILLISECOND)

THREAD_PART(_Atomic bool, has_passed_lock);
THREAD_PART_STORAGE(has_passed_lock);

static void sleep_while_held(_Atomic uint32_t *lock, uint32_t seen) {
    if (atomic_compare_exchange_strong(lock, &seen, seen | HOLD_IS_WANTED) &&
        futex_wait(lock, seen | HOLD_IS_WANTED, PATIENCE) == -ETIMEDOUT) {
        ARENA->is_output_stuck = true;
        arena_ring_bell(&ARENA->message_bell);
    }
}

static _Atomic uint32_t *take(const struct thread *thread, uint32_t stream) {
    bool is_second = stream == 2 && !inode_keys_equal(TABLES->outputs[0], TABLES->outputs[1]);
    _Atomic uint32_t *lock = &ARENA->output_locks[is_second];
    for (uint32_t mine = thread->process->outer_pid; runtime_is_recording(); mine |= HOLD_IS_WANTED) {
        uint32_t seen = 0;
        if (atomic_compare_exchange_strong(lock, &seen, mine)) {
            return lock;
        }
        if ((seen & OUTPUT_HOLDER_IS_STOPPED) || thread->interrupt) {
            break;
        }
        sleep_while_held(lock, seen);
    }
    return NULL;
}

/* The third stream has no lock: it is a terminal, and the others may be files. */
_Atomic uint32_t *output_lock_take(uint32_t stream) {
    const struct thread *thread = thread_current();
    _Atomic uint32_t *lock = stream == OUTPUT_TERMINAL ? NULL : take(thread, stream);
    *has_passed_lock(thread) = true;
    /* The process's last event may be written already, and then nothing could record this write. */
    while (*(const volatile bool *)&thread->process->is_exiting) {
        *has_passed_lock(thread) = false;
        sys(SYS_pause);
    }
    return lock;
}

void output_lock_approach(void) {
    atomic_store_explicit(has_passed_lock(thread_current()), false, memory_order_relaxed);
}

bool output_lock_was_passed(const struct thread *thread) {
    atomic_thread_fence(memory_order_seq_cst);
    return *has_passed_lock(thread);
}

void output_lock_release(_Atomic uint32_t *lock) {
    if (atomic_exchange(lock, 0) & HOLD_IS_WANTED) {
        futex_wake(lock, 1);
    }
}
