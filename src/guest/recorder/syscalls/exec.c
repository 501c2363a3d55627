/* The runtime does not survive an exec, so the supervisor traces the thread across it and plants a new one.
 */
#include <fcntl.h>
#include <sys/prctl.h>

#include "guest/recorder/base/messages.h"
#include "guest/recorder/base/timers.h"
#include "guest/recorder/code/affinity.h"
#include "guest/recorder/code/instructions.h"
#include "guest/recorder/code/timestamp.h"
#include "guest/recorder/signals/signals.h"
#include "guest/recorder/syscalls/families.h"
#include "guest/recorder/syscalls/row.h"
#include "guest/recorder/syscalls/seccomp.h"
#include "guest/recorder/turns/turn.h"

static long examine(const struct call *call, struct stat *status) {
    if (call->number == SYS_execve) {
        return sys(SYS_stat, call->argument[0], status);
    }
    return sys(SYS_newfstatat, call->argument[0], call->argument[1], status,
               call->argument[4] & (AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW));
}

/* A traced exec would not get its privileges, except in a user namespace, where the supervisor has them all.
 */
static bool gains_privileges(const struct call *call, const struct stat *status) {
    if (thread_current()->process->new_namespaces & CLONE_NEWUSER) {
        return false;
    }
    bool has_set_id = ((status->st_mode & S_ISUID) && status->st_uid != sys(SYS_geteuid)) ||
                      ((status->st_mode & S_ISGID) && status->st_gid != sys(SYS_getegid));
    bool has_capabilities = call->number == SYS_execve && sys(SYS_geteuid) != 0 &&
                            sys(SYS_getxattr, call->argument[0], "security.capability", NULL, 0) > 0;
    return (has_set_id || has_capabilities) && sys(SYS_prctl, PR_GET_NO_NEW_PRIVS) == 0;
}

static bool ask_to_be_traced(void) {
    const struct thread *thread = thread_current();
    struct inheritance inherited = {.blocked_signals = signals_of(thread)->blocked,
                                    .ignored_signals = signals_ignored(),
                                    .filters_address = as_address(filters_of(thread)->steps),
                                    .filters_size = filters_of(thread)->size,
                                    .new_namespaces = thread->process->new_namespaces,
                                    .faults_on_rdtsc = *faults_on_rdtsc(thread)};
    memcpy(inherited.output_tags, thread->process->output_tags, sizeof inherited.output_tags);
    bool is_dumpable = sys(SYS_prctl, PR_GET_DUMPABLE) == 1;
    if (!is_dumpable) {
        sys(SYS_prctl, PR_SET_DUMPABLE, 1);
    }
    bool is_traced = MESSAGES_ASK(MESSAGE_EXEC, .inherited = inherited) == 0;
    if (!is_dumpable) {
        sys(SYS_prctl, PR_SET_DUMPABLE, 0);
    }
    if (!is_traced) {
        messages_warn(WARNING_UNTRACEABLE, 0);
    }
    return is_traced;
}

/* The image starts with the program's mask, since even if it is traced the supervisor may die before planting
 * a runtime. It must not inherit a tick. */
static int64_t replace_image(const struct call *call) {
    int64_t result = RESULT_RESTART;
    timestamp_set_traps(false);
    affinity_restore();
    if (signals_set_real_mask(signals_of(thread_current())->blocked)) {
        result = entry_syscall(call->number, call->argument);
    }
    signals_unblock_owned();
    affinity_reapply();
    return result;
}

void perform_exec(struct call *call) {
    struct stat status = {0};
    /* The file's server may be waiting for the token. */
    bool may_stall = mode_may_block(MAY_STALL);
    if (may_stall) {
        call_record_entry();
        turn_end();
    }
    call->result = examine(call, &status);
    if (may_stall) {
        turn_begin();
    }
    /* A search of the PATH fails like this many times over, and need not trouble the supervisor. */
    if (call->result == -ENOENT || call->result == -ENOTDIR) {
        return;
    }
    timers_cancel_alarm();
    if (!signals_set_real_mask(~OWNED_SIGNALS)) {
        call->result = RESULT_RESTART;
        return;
    }
    call_record_entry();
    bool is_privileged = !signals_of(thread_current())->is_traced && gains_privileges(call, &status);
    if (is_privileged) {
        messages_warn(WARNING_SET_ID, 0);
    }
    bool is_traced = !is_privileged && ask_to_be_traced();
    if (!is_traced) {
        messages_post(MESSAGE_LEAVING, true);
    }
    /* Threads that the exec kills must be at an event, and the robust mutexes that it releases may be shared.
     * The supervisor frees the token afterwards. */
    const struct thread *thread = thread_current();
    bool keeps_token = thread->process->thread_count > 1 || (is_traced && turn_group_size() > 1);
    keeps_token ? turn_suspend() : turn_end();
    call->result = replace_image(call);
    if (is_traced) {
        MESSAGES_ASK(MESSAGE_EXEC_FAILED);
    } else {
        messages_post(MESSAGE_LEAVING, false);
    }
    keeps_token ? turn_resume() : turn_begin();
    signals_apply_mask();
}
