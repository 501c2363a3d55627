/* Futexes. For the priority-inheriting kind the kernel writes the word while a thread sleeps, and even on
 * behalf of another thread, so those are built here from plain waits. Priorities mean little when one thread
 * runs. */
#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/syscalls/buffers.h"
#include "guest/recorder/syscalls/families.h"
#include "guest/recorder/turns/turn.h"

static uint64_t key_kind(const struct call *call) {
    return call->argument[1] & FUTEX_PRIVATE_FLAG;
}

/* The word changes in an event of its own, since the thread may go on to sleep. */
static bool store_word(uint64_t address, uint32_t word) {
    event_begin(STOP_SYSCALL_ENTRY, 0);
    bool is_stored = event_store(address, &word, sizeof word);
    event_commit();
    return is_stored;
}

static int64_t wait_until(const struct call *call, uint64_t address, uint32_t expected, uint64_t clock) {
    const uint64_t arguments[6] = {address,  FUTEX_WAIT_BITSET | key_kind(call) | clock,
                                   expected, call->argument[3],
                                   0,        FUTEX_BITSET_MATCH_ANY};
    return call_blocking(SYS_futex, arguments);
}

static int64_t lock(const struct call *call, uint64_t address, bool may_wait, uint64_t clock) {
    uint32_t tid = thread_current()->tid;
    for (;;) {
        uint32_t word;
        if (!user_read(&word, address, sizeof word)) {
            return -EFAULT;
        }
        uint32_t owner = word & FUTEX_TID_MASK;
        if (owner == 0) {
            return store_word(address, word | tid) ? 0 : -EFAULT;
        }
        if (owner == tid) {
            return -EDEADLK;
        }
        if (sys(SYS_tkill, owner, 0) == -ESRCH) {
            return -ESRCH;
        }
        if (!may_wait) {
            return -EAGAIN;
        }
        if (!store_word(address, word | FUTEX_WAITERS)) {
            return -EFAULT;
        }
        int64_t result = wait_until(call, address, word | FUTEX_WAITERS, clock);
        if (result != 0 && result != -EAGAIN) {
            return result == -EINTR ? RESULT_RESTART : result;
        }
    }
}

/* All the waiters wake, and those that do not get the lock mark it again. */
static int64_t unlock(const struct call *call) {
    uint32_t word;
    if (!user_read(&word, call->argument[0], sizeof word)) {
        return -EFAULT;
    }
    if ((word & FUTEX_TID_MASK) != thread_current()->tid) {
        return -EPERM;
    }
    if (!store_word(call->argument[0], 0)) {
        return -EFAULT;
    }
    sys(SYS_futex, call->argument[0], FUTEX_WAKE | key_kind(call), INT32_MAX);
    return 0;
}

static int64_t wait_then_lock(const struct call *call) {
    uint64_t clock = call->argument[1] & FUTEX_CLOCK_REALTIME;
    int64_t result = wait_until(call, call->argument[0], (uint32_t)call->argument[2], clock);
    if (result != 0) {
        return result == -EINTR ? RESULT_RESTART : result;
    }
    result = lock(call, call->argument[4], true, clock);
    return result == RESULT_RESTART ? -EAGAIN : result;
}

/* The waiters go for the lock by themselves. */
static int64_t wake_for_lock(const struct call *call) {
    uint32_t word;
    if (!user_read(&word, call->argument[0], sizeof word)) {
        return -EFAULT;
    }
    if (word != (uint32_t)call->argument[5]) {
        return -EAGAIN;
    }
    uint64_t most = min_u64((uint32_t)call->argument[3] + 1UL, INT32_MAX);
    int64_t woken = sys(SYS_futex, call->argument[0], FUTEX_WAKE | key_kind(call), most);
    if (woken > 0 && user_read(&word, call->argument[4], sizeof word) && (word & FUTEX_TID_MASK) != 0) {
        store_word(call->argument[4], word | FUTEX_WAITERS);
    }
    return woken;
}

/* The kernel's checks of an operation that is served here. */
static int64_t check_arguments(const struct call *call, int operation) {
    const uint64_t *argument = call->argument;
    bool has_clock = operation == FUTEX_LOCK_PI2 || operation == FUTEX_WAIT_REQUEUE_PI;
    bool has_two_words = operation == FUTEX_WAIT_REQUEUE_PI || operation == FUTEX_CMP_REQUEUE_PI;
    struct timespec deadline = {0};
    if ((has_clock || operation == FUTEX_LOCK_PI) && argument[3] != 0 &&
        !user_read(&deadline, argument[3], sizeof deadline)) {
        return -EFAULT;
    }
    if (deadline.tv_sec < 0 || (uint64_t)deadline.tv_nsec >= SECOND) {
        return -EINVAL;
    }
    if ((argument[1] & FUTEX_CLOCK_REALTIME) && !has_clock) {
        return -ENOSYS;
    }
    if ((argument[0] % sizeof(uint32_t) != 0 && operation != FUTEX_UNLOCK_PI) ||
        (has_two_words && (argument[4] == argument[0] || argument[4] % sizeof(uint32_t) != 0)) ||
        (operation == FUTEX_CMP_REQUEUE_PI && ((int)argument[2] != 1 || (int)argument[3] < 0))) {
        return -EINVAL;
    }
    return 0;
}

static int64_t serve_inheriting(const struct call *call, int operation) {
    int64_t error = check_arguments(call, operation);
    if (error != 0) {
        return error;
    }
    switch (operation) {
    case FUTEX_LOCK_PI:
        return lock(call, call->argument[0], true, FUTEX_CLOCK_REALTIME);
    case FUTEX_LOCK_PI2:
        return lock(call, call->argument[0], true, call->argument[1] & FUTEX_CLOCK_REALTIME);
    case FUTEX_TRYLOCK_PI:
        return lock(call, call->argument[0], false, 0);
    case FUTEX_UNLOCK_PI:
        return unlock(call);
    case FUTEX_WAIT_REQUEUE_PI:
        return wait_then_lock(call);
    default:
        return wake_for_lock(call);
    }
}

void perform_futex(struct call *call) {
    int operation = (int)call->argument[1] & FUTEX_CMD_MASK;
    switch (operation) {
    case FUTEX_LOCK_PI:
    case FUTEX_LOCK_PI2:
    case FUTEX_TRYLOCK_PI:
    case FUTEX_UNLOCK_PI:
    case FUTEX_WAIT_REQUEUE_PI:
    case FUTEX_CMP_REQUEUE_PI:
        call->result = serve_inheriting(call, operation);
        return;
    case FUTEX_WAIT:
    case FUTEX_WAIT_BITSET:
        call->may_block = true;
        break;
    case FUTEX_WAKE_OP:
        buffers_declare(call, &call->argument[4], sizeof(uint32_t), EXTENT_WHOLE);
        break;
    default:
        break;
    }
    call_perform(call);
    if (call->result > 0 && key_kind(call) != 0) {
        turn_of(thread_current())->has_woken_another = true;
        thread_current()->attention = true;
    }
}
