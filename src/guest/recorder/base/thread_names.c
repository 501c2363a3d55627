#include "guest/recorder/base/thread_names.h"

#include <sys/prctl.h>

#include "guest/recorder/base/messages.h"
#include "guest/recorder/base/threads.h"
#include "guest/recorder/base/user_memory.h"

static struct message message_about(const struct thread *thread, enum name_source source) {
    const bool is_new = source == NAME_FROM_CREATOR || source == NAME_FROM_PROGRAM;
    return (struct message){.kind = MESSAGE_CALLED,
                            .value = thread->outer_tid,
                            .detail = is_new ? ARENA->last_event + 1 : 0,
                            .end = source >= NAME_FROM_PROGRAM};
}

void thread_names_report_own(enum name_source source) {
    struct message message = message_about(thread_current(), source);
    if (sys(SYS_prctl, PR_GET_NAME, message.name) == 0) {
        messages_leave(&message);
    }
}

/* A thread that has yet to start will report the name itself. */
void thread_names_report_written(uint32_t tid, uint64_t address, uint64_t size) {
    FOR_EACH_THREAD(thread) {
        if (thread->process == thread_current()->process && thread->has_started &&
            (thread->tid == tid || thread->outer_tid == tid)) {
            struct message message = message_about(thread, NAME_FROM_PROGRAM);
            user_read(message.name, address, min_u64(size, sizeof message.name - 1));
            messages_leave(&message);
        }
    }
}
