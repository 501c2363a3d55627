/* Calls about the calling thread or process, where the runtime has a stake. */
#include <asm/prctl.h>
#include <linux/nsfs.h>
#include <linux/sched.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "core/base/syscall_numbers.h"
#include "guest/recorder/base/messages.h"
#include "guest/recorder/base/thread_names.h"
#include "guest/recorder/base/timers.h"
#include "guest/recorder/code/affinity.h"
#include "guest/recorder/code/cpuid_faults.h"
#include "guest/recorder/code/instructions.h"
#include "guest/recorder/signals/signals.h"
#include "guest/recorder/syscalls/buffers.h"
#include "guest/recorder/syscalls/families.h"
#include "guest/recorder/syscalls/user_dispatch.h"
#include "guest/recorder/turns/exiting.h"
#include "guest/recorder/turns/hooks.h"
#include "guest/recorder/turns/turn.h"

#define PRCTL_GET_AUXV 0x41555856
#define LAST_KNOWN_PRCTL 79
/* No kernel has had it, but some builds of libc ask at every start. */
#define ARCH_OBSOLETE_CET_STATUS 0x3001

/* The questions of arch_prctl that are newer than some headers. Each answers with one word. */
enum {
    ARCH_SUPPORTED_COMPONENTS = 0x1021,
    ARCH_PERMITTED_COMPONENTS = 0x1022,
    ARCH_GUEST_COMPONENTS = 0x1024,
    ARCH_UNTAG_MASK = 0x4001,
    ARCH_MOST_TAG_BITS = 0x4003,
    ARCH_SHADOW_STACK_STATUS = 0x5005,
};

void perform_exit(struct call *call) {
    /* A signal for the process must go to a thread that is staying. */
    if (!signals_set_real_mask(~OWNED_SIGNALS)) {
        call->result = RESULT_RESTART;
        return;
    }
    int status = (uint8_t)call->argument[0];
    event_begin(STOP_SYSCALL_ENTRY, 0);
    if (call->number != SYS_exit || thread_current()->process->thread_count == 1) {
        turn_hooks->take_last_snapshot(STOP_SYSCALL_ENTRY);
    }
    if (call->number == SYS_exit) {
        exiting_end_thread(status);
    } else {
        exiting_end_process(status);
    }
    sys(call->number, status);
}

void perform_set_tid_address(struct call *call) {
    last_writes_of(thread_current())->clear_tid_address = call->argument[0];
    call->result = thread_current()->tid;
}

void record_set_robust_list(struct call *call) {
    if (call_succeeded(call)) {
        last_writes_of(thread_current())->robust_list = call->argument[0];
    }
}

void perform_yield(struct call *call) {
    if (!turn_is_wanted()) {
        call->may_block = true;
        call_perform(call);
        return;
    }
    call_record_entry();
    turn_pass(TO_WAITER);
}

static void set_tsc_mode(struct call *call) {
    uint32_t mode = (uint32_t)call->argument[1];
    if (mode == PR_TSC_ENABLE || mode == PR_TSC_SIGSEGV) {
        *faults_on_rdtsc(thread_current()) = mode == PR_TSC_SIGSEGV;
    } else {
        call->result = -EINVAL;
    }
}

/* Returns false for an option that is too new to be known. */
static bool declare_prctl_output(struct call *call) {
    int option = (int)call->argument[0];
    switch (option) {
    case PR_GET_NAME:
        buffers_declare(call, &call->argument[1], THREAD_NAME_BYTES, EXTENT_WHOLE);
        return true;
    case PR_GET_PDEATHSIG:
    case PR_GET_CHILD_SUBREAPER:
        buffers_declare(call, &call->argument[1], sizeof(int), EXTENT_WHOLE);
        return true;
    case PRCTL_GET_AUXV:
        buffers_declare(call, &call->argument[1], call->argument[2], EXTENT_RESULT);
        return true;
    case PR_SCHED_CORE:
        buffers_declare(call, &call->argument[4], sizeof(uint64_t), EXTENT_WHOLE);
        return true;
    case PR_SET_MM:
        if ((int)call->argument[1] == PR_SET_MM_MAP_SIZE) {
            buffers_declare(call, &call->argument[2], sizeof(unsigned), EXTENT_WHOLE);
        }
        return true;
    default:
        return option <= LAST_KNOWN_PRCTL || option == PR_SET_VMA || option == PR_SET_PTRACER;
    }
}

void perform_prctl(struct call *call) {
    const int tsc_mode = *faults_on_rdtsc(thread_current()) ? PR_TSC_SIGSEGV : PR_TSC_ENABLE;
    switch ((int)call->argument[0]) {
    case PR_SET_SYSCALL_USER_DISPATCH:
        user_dispatch_perform(call);
        return;
    case PR_SET_CHILD_SUBREAPER:
        ARENA->has_reaper |= call->argument[1] != 0;
        call_perform(call);
        return;
    case PR_SET_NAME:
        call_perform(call);
        if (call_succeeded(call)) {
            thread_names_report_own(NAME_FROM_PROGRAM);
        }
        return;
    case PR_SET_TSC:
        set_tsc_mode(call);
        return;
    case PRCTL_CHOOSE_TIMER_IDS:
        perform_timer_id_mode(call);
        return;
    case PR_SET_SECCOMP:
        perform_seccomp(call);
        return;
    case PR_GET_TSC:
        call->result = buffers_store(call, call->argument[1], &tsc_mode, sizeof tsc_mode);
        return;
    case PR_GET_TID_ADDRESS:
        call->result = buffers_store(call, call->argument[1],
                                     &last_writes_of(thread_current())->clear_tid_address, sizeof(uint64_t));
        return;
    default:
        declare_prctl_output(call) ? call_perform(call) : call_perform_by_comparison(call);
    }
}

void perform_arch_prctl(struct call *call) {
    switch ((int)call->argument[0]) {
    case ARCH_SUPPORTED_COMPONENTS:
    case ARCH_PERMITTED_COMPONENTS:
    case ARCH_GUEST_COMPONENTS:
    case ARCH_UNTAG_MASK:
    case ARCH_MOST_TAG_BITS:
    case ARCH_SHADOW_STACK_STATUS:
    case ARCH_GET_FS:
    case ARCH_GET_GS:
        buffers_declare(call, &call->argument[1], sizeof(uint64_t), EXTENT_WHOLE);
        call_perform(call);
        break;
    case ARCH_SET_FS:
    case ARCH_SET_GS:
        call_perform(call);
        break;
    case ARCH_GET_CPUID:
        call->result = !cpuid_mode_of(thread_current())->faults_for_program;
        break;
    case ARCH_SET_CPUID:
        call->result = cpuid_faults_enable();
        cpuid_mode_of(thread_current())->faults_for_program = call->result == 0 && call->argument[1] == 0;
        break;
    default: /* shadow stacks, tile registers and the like, as on an older kernel */
        if ((int)call->argument[0] != ARCH_OBSOLETE_CET_STATUS) {
            messages_warn(WARNING_ABSENT_SYSCALL, call->number);
        }
        call->result = -EINVAL;
    }
}

void record_arch_prctl(struct call *call) {
    if ((int)call->argument[0] == ARCH_SET_FS || (int)call->argument[0] == ARCH_SET_GS) {
        event_add_registers(RECORD_REGISTERS, REGISTER_BIT(FS_BASE) | REGISTER_BIT(GS_BASE));
    }
}

void perform_getaffinity(struct call *call) {
    call_perform(call);
    if (call_succeeded(call)) {
        affinity_report((uint32_t)call->argument[0], call->argument[2], (uint64_t)call->result);
    }
}

void record_setaffinity(struct call *call) {
    if (call_succeeded(call)) {
        affinity_notice_change((uint32_t)call->argument[0]);
    }
}

void record_namespace_change(struct call *call) {
    if (!call_succeeded(call)) {
        return;
    }
    uint32_t kinds = (uint32_t)call->argument[call->number == SYS_setns];
    if (call->number == SYS_setns && kinds == 0) {
        kinds = (uint32_t)sys(SYS_ioctl, call->argument[0], NS_GET_NSTYPE);
    }
    thread_current()->process->new_namespaces |= kinds & FOLLOWED_NAMESPACES;
}

void perform_refusal(struct call *call) {
    call_refuse(call, ENOSYS);
}

/* libc asks for two of these in every program, and is as well off without. */
void perform_absence(struct call *call) {
    if (call->number != SYS_rseq && call->number != NR_map_shadow_stack) {
        messages_warn(WARNING_ABSENT_SYSCALL, call->number);
    }
    call->result = -ENOSYS;
}
