#include "guest/recorder/syscalls/child_usage.h"

#include <sys/resource.h>
#include <sys/times.h>

#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/syscalls/families.h"

/* The pid of the process that has had only children of the runtime's, or 0. */
static uint32_t hidden_from;

void child_usage_note_own_child(void) {
    struct rusage usage;
    if (sys(SYS_getrusage, RUSAGE_CHILDREN, &usage) == 0 && bytes_are_zero(&usage, sizeof usage)) {
        hidden_from = thread_current()->process->outer_pid;
    }
}

void child_usage_note_real_child(void) {
    hidden_from = hidden_from == thread_current()->process->outer_pid ? 0 : hidden_from;
}

void perform_usage(struct call *call) {
    static const struct rusage nothing;
    call_perform(call);
    if (hidden_from != thread_current()->process->outer_pid || !call_succeeded(call)) {
        return;
    }
    if (call->number == SYS_getrusage && (int)call->argument[0] == RUSAGE_CHILDREN) {
        user_write(call->argument[1], &nothing, sizeof nothing);
    } else if (call->number == SYS_times && call->argument[0] != 0) {
        user_write(call->argument[0] + offsetof(struct tms, tms_cutime), &nothing, 2 * sizeof(clock_t));
    }
}
