#include "guest/recorder/lifecycle/routing.h"

#include <linux/audit.h>

#include "guest/recorder/async/async.h"
#include "guest/recorder/code/cpuid_faults.h"
#include "guest/recorder/code/detours.h"
#include "guest/recorder/code/instructions.h"
#include "guest/recorder/code/timestamp.h"
#include "guest/recorder/code/traps.h"
#include "guest/recorder/code/vsyscalls.h"
#include "guest/recorder/lifecycle/departure.h"
#include "guest/recorder/memory/page_digests.h"
#include "guest/recorder/policy/policy.h"
#include "guest/recorder/policy/scheduler.h"
#include "guest/recorder/signals/delivery.h"
#include "guest/recorder/snapshots/snapshot.h"
#include "guest/recorder/space/outside_changes.h"
#include "guest/recorder/syscalls/clone.h"
#include "guest/recorder/syscalls/dispatch.h"
#include "guest/recorder/syscalls/legacy_calls.h"
#include "guest/recorder/syscalls/traced_call.h"
#include "guest/recorder/syscalls/writes.h"
#include "guest/recorder/tracing/tracee.h"
#include "guest/recorder/turns/events.h"
#include "guest/recorder/turns/hooks.h"

static bool is_traced(void) {
    return __builtin_expect(signals_of(thread_current())->is_traced, false);
}

void routing_serve_syscall(void) {
    const struct thread *thread = thread_current();
    if (is_traced()) {
        traced_call_dispatch(policy_before_syscall);
        return;
    }
    uint64_t number = thread->registers.value[RAX];
    uint64_t start = ARENA->now;
    int64_t result = dispatch_syscall(policy_before_syscall);
    if (is_traced()) {
        traced_call_adopt(number, start, result);
    }
}

static void serve_legacy_syscall(void) {
    const struct legacy_call call = legacy_calls_read();
    thread_current()->legacy_call = &call;
    routing_serve_syscall();
    thread_current()->legacy_call = NULL;
}

static void serve_vsyscall(void) {
    if (!vsyscalls_run()) {
        signal_deliver_protection_fault();
    }
}

static void run_site(const struct site *site) {
    if (site->kind == SITE_SYSCALL) {
        routing_serve_syscall();
    } else if (site->kind == SITE_LEGACY_SYSCALL) {
        serve_legacy_syscall();
    } else if (site->kind == SITE_VSYSCALL) {
        serve_vsyscall();
    } else if (instructions_is_forbidden(site)) {
        signal_deliver_protection_fault();
    } else if (!instructions_run(site)) {
        signal_deliver_fault();
    } else if (thread_current()->registers.value[RFLAGS] & FLAG_TRAP) {
        signal_deliver_step();
    }
}

static void enter_from_patch(void) {
    struct thread *thread = thread_current();
    uint64_t *value = thread->registers.value;
    thread->is_at_event = false;
    value[RFLAGS] = (value[RFLAGS] & FLAGS_WRITABLE) | FLAGS_ALWAYS_SET;
    run_site(detours_site(thread->patch, &value[RIP]));
}

/* The instruction that trapped, if it is one that the runtime stands in for. Leaves rip pointing at it. */
static const struct site *trapped_site(struct thread *thread) {
    static const struct site native_syscall = {.kind = SITE_SYSCALL};
    static const struct site legacy_syscall = {.kind = SITE_LEGACY_SYSCALL, .length = 2};
    static const struct site vsyscall = {.kind = SITE_VSYSCALL};
    siginfo_t *info = &signals_of(thread)->trap.info;
    uint64_t *pc = &thread->registers.value[RIP];
    if (signals_is_step(info)) {
        const struct site *site = detours_turn_back(pc);
        info->si_addr = as_pointer(*pc);
        return site;
    }
    if (info->si_signo == SIGSYS && info->si_code == SIGSYS_USER_DISPATCH) {
        *pc -= SYSCALL_INSTRUCTION_BYTES;
        return info->si_arch == AUDIT_ARCH_X86_64 ? &native_syscall : &legacy_syscall;
    }
    if (vsyscalls_claim(info)) {
        return &vsyscall;
    }
    if (info->si_signo != SIGSEGV || info->si_code != SI_KERNEL) {
        return NULL;
    }
    const struct site *site = traps_site_at(*pc);
    return site != NULL ? site : instructions_recognise(*pc);
}

/* Replay has no debug registers, and finds the place as it would that of any signal. */
static void deliver_hardware_breakpoint(struct thread *thread) {
    const struct trap trap = signals_of(thread)->trap;
    if (runtime_is_recording()) {
        scheduler_begin_fingerprint(thread, sys_clock(CLOCK_MONOTONIC));
    } else {
        event_begin(STOP_HERE, 0);
    }
    signal_deliver_trap(&trap);
    event_commit();
}

static void enter_from_trap(void) {
    struct thread *thread = thread_current();
    if (policy_claims_trap()) {
        return;
    }
    const siginfo_t *info = &signals_of(thread)->trap.info;
    if (info->si_signo == SIGTRAP && info->si_code == TRAP_HWBKPT) {
        deliver_hardware_breakpoint(thread);
        return;
    }
    const struct site *site = trapped_site(thread);
    if (site == NULL) {
        signal_deliver_fault();
        return;
    }
    if (!signals_is_step(info)) {
        detours_count_trap(thread->registers.value[RIP]);
    }
    run_site(site);
}

static void leave(void) {
    policy_intervene();
    do {
        if (runtime_is_departing()) {
            departure_attempt();
        }
        if (is_traced()) {
            tracee_attend();
        }
    } while (policy_attend());
    signals_of(thread_current())->has_wait_mask = false;
    cpuid_faults_catch_up();
    timestamp_catch_up();
    policy_resume();
    if (is_traced()) {
        tracee_pass_breakpoint();
    }
}

static void record_audit(void) {
    page_digests_record_audit();
    event_add_registers(RECORD_AUDIT_REGISTERS, ALL_REGISTERS);
}

static void end_thread(const struct thread *thread) {
    writes_end_thread(thread);
    if (thread == thread_current() && thread->process->is_exiting && !thread->is_awaited) {
        async_end_process();
    }
    policy_end_thread(thread);
}

void routing_connect(void) {
    static const struct turn_hooks hooks = {.take_snapshot = snapshot_take,
                                            .take_last_snapshot = snapshot_take_last,
                                            .record_outside_changes = outside_changes_record,
                                            .record_audit = record_audit,
                                            .end_if_doomed = signal_end_if_doomed,
                                            .end_thread = end_thread};
    turn_hooks = &hooks;
    entry_handlers = (struct entry_handlers){enter_from_patch, enter_from_trap, leave, clone_child_start};
}
