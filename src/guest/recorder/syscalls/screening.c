#include "guest/recorder/syscalls/screening.h"

#include <linux/audit.h>
#include <sys/ptrace.h>

#include "guest/recorder/signals/signals.h"
#include "guest/recorder/syscalls/families.h"
#include "guest/recorder/syscalls/legacy_calls.h"
#include "guest/recorder/tracing/reports.h"

#define MAX_ERRNO 4095

static struct seccomp_data describe(void) {
    const struct thread *thread = thread_current();
    bool is_legacy = thread->legacy_call != NULL;
    struct seccomp_data data = {.nr = (int)thread->registers.value[RAX],
                                .arch = is_legacy ? AUDIT_ARCH_I386 : AUDIT_ARCH_X86_64,
                                .instruction_pointer =
                                    thread->registers.value[RIP] + SYSCALL_INSTRUCTION_BYTES};
    for (unsigned index = 0; index < COUNT_OF(data.args); index++) {
        data.args[index] = is_legacy ? legacy_calls_argument(index) : call_original(index);
    }
    return data;
}

bool screening_is_from_vdso(void) {
    const struct mapping *mapping = address_map_find(&mappings, thread_current()->registers.value[RIP]);
    return mapping != NULL && mapping->kind == MAPPING_FILE && TABLES->files[mapping->id].is_vdso;
}

static void trap(struct call *call, const struct seccomp_data *data, int code, int error) {
    struct trap *made = &signals_of(thread_current())->trap;
    *made = (struct trap){.info = {.si_signo = SIGSYS, .si_code = code, .si_errno = error}};
    made->info.si_syscall = data->nr;
    made->info.si_arch = data->arch;
    call->result = RESULT_TRAPPED;
}

/* Turns the call's trap into a signal that ends the process, whatever its action was. */
static void make_fatal(struct call *call, int number) {
    struct thread *thread = thread_current();
    if (!signals_set_real_mask(~OWNED_SIGNALS)) {
        call->result = RESULT_RESTART;
        return;
    }
    signals_of(thread)->trap.info.si_signo = number;
    thread->process->actions[number].handler = HANDLER_DEFAULT;
}

static bool passes_user_dispatch(struct call *call, const struct seccomp_data *data) {
    enum dispatch_verdict verdict = user_dispatch_judge(data->instruction_pointer);
    if (verdict == DISPATCH_ALLOW) {
        return true;
    }
    trap(call, data, verdict == DISPATCH_TRAP ? SIGSYS_USER_DISPATCH : SI_KERNEL, 0);
    if (verdict != DISPATCH_TRAP) {
        make_fatal(call, verdict == DISPATCH_BAD_SELECTOR ? SIGSYS : SIGSEGV);
    }
    return false;
}

static void kill_caller(struct call *call, const struct seccomp_data *data, uint32_t verdict) {
    const struct thread *thread = thread_current();
    if ((verdict & SECCOMP_RET_ACTION_FULL) == SECCOMP_RET_KILL_THREAD && thread->process->thread_count > 1) {
        call->number = SYS_exit;
        call->argument[0] = 0;
        perform_exit(call);
        return;
    }
    trap(call, data, SIGSYS_SECCOMP, (int)(verdict & SECCOMP_RET_DATA));
    make_fatal(call, filters_of(thread)->is_strict ? SIGKILL : SIGSYS);
}

static bool passes_filters(struct call *call, const struct seccomp_data *data) {
    uint32_t verdict = seccomp_judge(data);
    switch (verdict & SECCOMP_RET_ACTION_FULL) {
    case SECCOMP_RET_ALLOW:
    case SECCOMP_RET_LOG:
        return true;
    case SECCOMP_RET_USER_NOTIF:
        thread_current()->gate = GATE_FILTERED;
        return true;
    case SECCOMP_RET_TRACE:
        /* Such a tracer has seen the call by now. */
        if (tracee_wants_event(thread_current(), PTRACE_EVENT_SECCOMP)) {
            return true;
        }
        call->result = -ENOSYS;
        return false;
    case SECCOMP_RET_ERRNO:
        call->result = -(int64_t)min_u64(verdict & SECCOMP_RET_DATA, MAX_ERRNO);
        return false;
    case SECCOMP_RET_TRAP:
        trap(call, data, SIGSYS_SECCOMP, (int)(verdict & SECCOMP_RET_DATA));
        return false;
    default:
        kill_caller(call, data, verdict);
        return false;
    }
}

bool screening_admits(struct call *call) {
    const struct seccomp_data data = describe();
    return screening_is_from_vdso() || (passes_user_dispatch(call, &data) && passes_filters(call, &data));
}

bool screening_calls_tracer(uint64_t *message) {
    const struct seccomp_data data = describe();
    uint32_t verdict = filters_of(thread_current())->size == 0 ? SECCOMP_RET_ALLOW : seccomp_judge(&data);
    *message = verdict & SECCOMP_RET_DATA;
    return (verdict & SECCOMP_RET_ACTION_FULL) == SECCOMP_RET_TRACE;
}
