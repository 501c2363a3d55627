#include "guest/recorder/base/threads.h"

#include <signal.h>
#include <sys/prctl.h>

#include "core/channel/adoption.h"
#include "guest/recorder/base/failure.h"
#include "guest/recorder/base/messages.h"

struct thread_slot {
    uint8_t signal_stack[64 * KIB];
    uint8_t stack[186 * KIB];
    struct thread thread;
    uint8_t parts[THREAD_PARTS_BYTES];
    struct process process; /* used if the thread began one */
    _Alignas(PAGE_BYTES) uint8_t scratch[SCRATCH_BYTES];
};

_Static_assert(offsetof(struct thread_slot, thread) == THREAD_IN_SLOT, "entry.h describes a slot");
_Static_assert(THREAD_SLOT_BYTES / sizeof(struct thread_slot) >= 1, "a slot fits its place");

_Static_assert(ADOPTED_STACK_OFFSET <= offsetof(struct thread_slot, thread),
               "an adopted thread starts on its own stack");

static uint32_t slot_count;

static struct thread_slot *slot_at(uint64_t index) {
    return as_pointer(THREADS_START + index * THREAD_SLOT_BYTES);
}

static uint64_t index_of(const struct thread *thread) {
    return (as_address(thread) - THREADS_START) / THREAD_SLOT_BYTES;
}

uint8_t *thread_scratch(struct thread *thread) {
    return slot_at(index_of(thread))->scratch;
}

static struct thread_slot *unused_slot(void) {
    for (uint32_t index = 0; index < slot_count; index++) {
        struct thread_slot *slot = slot_at(index);
        if (!slot->thread.is_live && !slot->thread.is_in_kernel && !slot->thread.is_awaited &&
            slot->process.thread_count == 0) {
            return slot;
        }
    }
    if (slot_count == MAX_THREADS) {
        messages_warn(WARNING_TOO_MANY_THREADS, 0);
        return NULL;
    }
    if (!runtime_allocate(as_address(slot_at(slot_count)), sizeof(struct thread_slot))) {
        return NULL;
    }
    return slot_at(slot_count++);
}

static struct thread *occupy(struct thread_slot *slot, struct process *process) {
    struct thread *thread = &slot->thread;
    memset(thread, 0, sizeof *thread);
    memset(slot->parts, 0, sizeof slot->parts);
    thread->process = process;
    thread->is_live = true;
    process->thread_count++;
    runtime.thread_count++;
    return thread;
}

void threads_start_first(void (*start)(void)) {
    struct thread_slot *slot = unused_slot();
    if (slot == NULL) {
        runtime_fail("it is out of memory");
    }
    entry_become(occupy(slot, &slot->process), start);
}

void threads_adopt(uint32_t count) {
    while (slot_count < count) {
        occupy(slot_at(slot_count++), &slot_at(0)->process);
    }
}

struct thread *threads_add(struct process *process) {
    struct thread_slot *slot = unused_slot();
    if (slot == NULL) {
        return NULL;
    }
    if (process == NULL) {
        process = &slot->process;
        *process = *thread_current()->process;
        process->thread_count = 0;
    }
    return occupy(slot, process);
}

void threads_remove(struct thread *thread) {
    if (thread->is_live) {
        thread->is_live = false;
        thread->process->thread_count--;
        runtime.thread_count--;
    }
}

void threads_forget_others(void) {
    for (uint32_t index = 0; index < slot_count; index++) {
        struct thread *thread = &slot_at(index)->thread;
        if (thread != thread_current()) {
            threads_remove(thread);
            thread->is_in_kernel = false;
        }
        thread->is_awaited = false;
    }
}

void threads_trap_syscalls(void) {
    if (sys(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, RUNTIME_CODE, RUNTIME_CODE_BYTES) !=
        0) {
        runtime_fail("it may not use syscall user dispatch");
    }
}

void threads_arm(void) {
    struct thread *thread = thread_current();
    struct thread_slot *slot = slot_at(index_of(thread));
    thread->is_in_kernel = true;
    thread->tid = (uint32_t)sys(SYS_set_tid_address, &thread->is_in_kernel);
    thread->process->pid = (uint32_t)sys(SYS_getpid);
    if (!process_is_nested(thread->process)) {
        thread->outer_tid = thread->tid;
        thread->process->outer_pid = thread->process->pid;
    }

    stack_t stack = {.ss_sp = slot->signal_stack, .ss_size = sizeof slot->signal_stack};
    sys(SYS_sigaltstack, &stack);
    threads_trap_syscalls();
}

struct thread *threads_next(const struct thread *thread) {
    for (uint64_t index = thread == NULL ? 0 : index_of(thread) + 1; index < slot_count; index++) {
        if (slot_at(index)->thread.is_live) {
            return &slot_at(index)->thread;
        }
    }
    return NULL;
}
