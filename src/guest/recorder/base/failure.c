#include "guest/recorder/base/failure.h"

#include <signal.h>

#include "guest/recorder/base/thread.h"

static void complain(const char *text) {
    for (const volatile char *end = text;; end++) {
        if (*end == '\0') {
            sys(SYS_write, 2, text, end - text);
            return;
        }
    }
}

static void leave_last_words(const char *reason) {
    struct last_words *words = &MAILBOX->last_words;
    if (runtime_is_recording() && !atomic_exchange(&words->is_taken, true)) {
        for (size_t index = 0; index < sizeof words->reason; index++) {
            words->reason[index] = *reason;
            reason += *reason != '\0';
        }
        bool is_in_thread = as_address(thread_current()) - THREADS_START < RESERVED_END - THREADS_START;
        words->pid = is_in_thread ? thread_current()->process->outer_pid : (uint32_t)sys(SYS_getpid);
    }
}

void runtime_fail(const char *reason) {
    complain("reprise: cannot go on recording a process: ");
    complain(reason);
    complain("\n");
    leave_last_words(reason);
    for (;;) {
        sys(SYS_kill, sys(SYS_getpid), SIGKILL);
    }
}
