/* Starts the runtime in a new program image, and routes each entry to its module. */
#include "guest/recorder/runtime.h"

#include <linux/audit.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "guest/recorder/chaos/chaos.h"
#include "guest/recorder/events.h"
#include "guest/recorder/instructions.h"
#include "guest/recorder/mappings.h"
#include "guest/recorder/patching.h"
#include "guest/recorder/protection_keys.h"
#include "guest/recorder/signal_delivery.h"
#include "guest/recorder/syscalls/call.h"
#include "guest/recorder/token.h"

#define SIGSYS_USER_DISPATCH 2
#define RESERVED_FLAGS (MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE)

struct runtime runtime;
static struct space orphan_space;

void runtime_use_space(uint32_t space) {
    runtime.is_orphan = space == NO_SLOT;
    runtime.space_index = space;
    runtime.space = runtime.is_orphan ? &orphan_space : &ARENA->spaces[space];
    runtime.space->pid = (uint32_t)sys(SYS_getpid);
    runtime.space->started = true;
    runtime.epoch = runtime.space->epoch;
    events_open_stream();
}

bool runtime_allocate(uint64_t address, uint64_t size) {
    /* MAP_STACK keeps huge pages away, which would cost far more to clear than we use. */
    return !sys_failed(sys(SYS_mmap, address, size, PROT_READ | PROT_WRITE, RESERVED_FLAGS | MAP_STACK, -1));
}

static void complain(const char *text) {
    for (const volatile char *end = text;; end++) {
        if (*end == '\0') {
            sys(SYS_write, 2, text, end - text);
            return;
        }
    }
}

void runtime_fail(const char *reason) {
    complain("reprise: cannot go on recording a process: ");
    complain(reason);
    complain("\n");
    for (;;) {
        sys(SYS_kill, sys(SYS_getpid), SIGKILL);
    }
}

void runtime_start_space(uint32_t space) {
    runtime_use_space(space);
    sys(SYS_madvise, RUNTIME_CODE, SEGMENT_END - RUNTIME_CODE, MADV_DONTDUMP);
    runtime.first_key_rights = keys_read();
    runtime.program_break = (uint64_t)sys(SYS_brk, 0);
    mappings_open();
}

void runtime_start(uint32_t space) {
    runtime_start_space(space);
    const struct launch *launch = &runtime.space->launch;
    /* Under a low address-space limit this fails, and the range is merely unlikely to be taken. */
    sys(SYS_mmap, SEGMENT_END, RESERVED_END - SEGMENT_END, PROT_NONE, RESERVED_FLAGS, -1);
    if (chaos_is_on()) {
        chaos_start_image();
    }

    struct thread *thread = threads_start_first();
    thread->registers = launch->registers;
    memcpy(thread->process->output_tags, launch->inherited.output_tags, TAGGED_DESCRIPTORS);
    signals_start_process(&launch->inherited);
    threads_arm();
    signals_unblock_owned();
    sys(SYS_prctl, PR_SET_TSC, PR_TSC_SIGSEGV);

    token_acquire();
    thread->has_started = true;
    struct xstate state;
    events_capture_xstate(&state);
    event_begin(STOP_HERE, 0);
    event_add_xstate(RECORD_XSTATE, &state);
    mappings_adopt_launch(launch);
    event_end();
    signals_apply_mask();
    entry_leave();
}

static void run_site(const struct site *site) {
    if (site->kind == SITE_SYSCALL) {
        call_dispatch();
    } else {
        instructions_run(site);
    }
}

void runtime_enter_from_patch(void) {
    struct thread *thread = thread_current();
    uint64_t *value = thread->registers.value;
    thread->is_at_event = false;
    value[RFLAGS] = (value[RFLAGS] & FLAGS_WRITABLE) | FLAGS_ALWAYS_SET;
    run_site(patching_site_of_detour(thread->patch, &value[RIP]));
}

/* The instruction that trapped, if it is one that the runtime stands in for. Leaves rip pointing at it. */
static const struct site *trapped_site(struct thread *thread) {
    static const struct site native_syscall = {.kind = SITE_SYSCALL};
    static const struct site legacy_syscall = {.kind = SITE_LEGACY_SYSCALL, .length = 2};
    const siginfo_t *info = &thread->trap.info;
    uint64_t *pc = &thread->registers.value[RIP];
    if (info->si_signo == SIGSYS && info->si_code == SIGSYS_USER_DISPATCH) {
        *pc -= SYSCALL_INSTRUCTION_BYTES;
        return info->si_arch == AUDIT_ARCH_X86_64 ? &native_syscall : &legacy_syscall;
    }
    if (info->si_signo != SIGSEGV || info->si_code != SI_KERNEL) {
        return NULL;
    }
    const struct site *site = patching_trap_at(*pc);
    return site != NULL ? site : instructions_recognise_clock(*pc);
}

void runtime_enter_from_trap(void) {
    struct thread *thread = thread_current();
    if (chaos_is_on() && chaos_claims_trap()) {
        return;
    }
    const struct site *site = trapped_site(thread);
    if (site == NULL) {
        signal_deliver_fault();
        return;
    }
    patching_count_trap(thread->registers.value[RIP]);
    run_site(site);
}
