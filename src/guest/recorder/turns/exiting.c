#include "guest/recorder/turns/exiting.h"

#include "guest/recorder/base/messages.h"
#include "guest/recorder/base/timers.h"
#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/turns/events.h"
#include "guest/recorder/turns/hooks.h"
#include "guest/recorder/turns/turn.h"

THREAD_PART_STORAGE(last_writes_of);

/* Waiters on a priority-inheritance futex may sleep on either kind of key. */
static void wake_all(uint64_t address) {
    sys(SYS_futex, address, FUTEX_WAKE, INT32_MAX);
    sys(SYS_futex, address, FUTEX_WAKE_PRIVATE, INT32_MAX);
}

static void abandon_mutex(const struct thread *thread, uint64_t entry, long offset) {
    uint64_t address = (entry & ~1UL) + (uint64_t)offset;
    uint32_t word;
    if (entry == 0 || !user_read(&word, address, sizeof word)) {
        return;
    }
    if ((word & FUTEX_TID_MASK) == thread->tid) {
        word = (word & FUTEX_WAITERS) | FUTEX_OWNER_DIED;
        event_store(address, &word, sizeof word);
    }
    wake_all(address);
}

static void abandon_robust_mutexes(const struct thread *thread) {
    struct robust_list_head head;
    if (last_writes_of(thread)->robust_list == 0 ||
        !user_read(&head, last_writes_of(thread)->robust_list, sizeof head)) {
        return;
    }
    uint64_t entry = as_address(head.list.next);
    for (unsigned count = 0;
         count < ROBUST_LIST_LIMIT && (entry & ~1UL) != last_writes_of(thread)->robust_list; count++) {
        abandon_mutex(thread, entry, head.futex_offset);
        if (!user_read(&entry, entry & ~1UL, sizeof entry)) {
            break;
        }
    }
    abandon_mutex(thread, as_address(head.list_op_pending), head.futex_offset);
}

static void end_thread(struct thread *thread, bool memory_lives_on) {
    abandon_robust_mutexes(thread);
    const uint32_t zero = 0;
    if (last_writes_of(thread)->clear_tid_address != 0 && memory_lives_on) {
        event_store(last_writes_of(thread)->clear_tid_address, &zero, sizeof zero);
        sys(SYS_futex, last_writes_of(thread)->clear_tid_address, FUTEX_WAKE, 1);
    }
    turn_hooks->end_thread(thread);
    threads_remove(thread);
}

void exiting_end_process(int status) {
    struct process *process = thread_current()->process;
    bool memory_lives_on = runtime.thread_count > process->thread_count;
    process->is_exiting = true;
    FOR_EACH_THREAD(thread) {
        if (thread->process == process) {
            end_thread(thread, memory_lives_on);
        }
    }
    event_add_value(RECORD_PROCESS_EXIT, status);
    event_commit();
    messages_post(MESSAGE_EXITING, status);
    turn_end();
}

void exiting_end_thread(int status) {
    struct thread *thread = thread_current();
    if (thread->process->thread_count == 1) {
        exiting_end_process(status);
        return;
    }
    end_thread(thread, true);
    /* The list is in memory that may be reused before the kernel comes to read it. */
    sys(SYS_set_robust_list, NULL, sizeof(struct robust_list_head));
    timers_stop();
    if (TABLES->tracee_count != 0) {
        messages_post(MESSAGE_THREAD_EXIT, 0);
    }
    struct record record;
    EVENT_ADD(RECORD_THREAD_EXIT, &record);
    event_commit();
    turn_end();
}
