#include "guest/stub/stub.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <ucontext.h>
#include <unistd.h>

#include "core/base/guarded_copy.h"
#include "guest/stub/channel.h"
#include "guest/stub/confinement.h"
#include "guest/stub/run.h"
#include "guest/stub/switch.h"

#define FAULT_SIGNALS                                                                                        \
    (SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGFPE) | SIGNAL_BIT(SIGSEGV))
#define FOR_EVER (3600 * SECOND)

static uint32_t own_bell;
static long controller;

static _Noreturn void give_up(void) {
    for (;;) {
        sys(SYS_exit_group, 1);
    }
}

static void on_fault(int number, const siginfo_t *info, ucontext_t *context) {
    (void)number;
    greg_t *slots = context->uc_mcontext.gregs;
    uint64_t pc = (uint64_t)slots[REG_RIP];
    if (info->si_code <= 0) {
        return; /* somebody's kill, and no part of the replay */
    }
    if (guarded_copy_holds(pc)) {
        slots[REG_RIP] = (greg_t)guarded_failure;
    } else if (pc - CODE_CACHE_START < CODE_CACHE_BYTES &&
               (uint64_t)slots[REG_RSP] - STUB_START >= CHANNEL_START - STUB_START) {
        registers_from_context(&CHANNEL->context.registers, slots);
        CHANNEL->context.exit = NO_NOTE_FAULT;
        CHANNEL->fault = *info;
        slots[REG_RIP] = (greg_t)stub_left;
        slots[REG_EFL] = FLAGS_ALWAYS_SET;
    } else {
        give_up();
    }
}

static void catch_faults(void) {
    static uint8_t signal_stack[64 * KIB];
    const stack_t stack = {.ss_sp = signal_stack, .ss_size = sizeof signal_stack};
    const struct kernel_sigaction action = {(uint64_t)on_fault, SA_SIGINFO | SA_ONSTACK | KERNEL_SA_RESTORER,
                                            (uint64_t)sys_signal_return, UINT64_MAX};
    const uint64_t others = ~FAULT_SIGNALS;
    sys(SYS_sigaltstack, &stack);
    for (uint64_t left = FAULT_SIGNALS; left != 0; left &= left - 1) {
        sys(SYS_rt_sigaction, __builtin_ctzl(left) + 1, &action, NULL, sizeof others);
    }
    sys(SYS_rt_sigprocmask, SIG_SETMASK, &others, NULL, sizeof others);
}

static void map_shared_part(uint64_t start, uint64_t size, int protection, int sharing, uint64_t offset) {
    if (sys_failed(
            sys(SYS_mmap, start, size, protection, sharing | MAP_FIXED, STUB_MEMORY_DESCRIPTOR, offset))) {
        give_up();
    }
}

/* The branch table is private, so that discarding this process's own pages of it empties it. */
static void map_shared_file(void) {
    map_shared_part(CHANNEL_START, CHANNEL_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, 0);
    map_shared_part(BRANCH_TABLE_START, BRANCH_TABLE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE,
                    BRANCH_TABLE_START - CHANNEL_START);
    /* A private view shows the controller's writes for as long as it has none of its own, and mprotect cannot
     * turn it into a way to change the cache. */
    map_shared_part(CODE_CACHE_START, CODE_CACHE_BYTES, PROT_READ | PROT_EXEC, MAP_PRIVATE,
                    CODE_CACHE_START - CHANNEL_START);
}

/* Nor can mprotect make a segment writable that was attached for reading. */
static void attach_shared_segments(void) {
    struct shared_segments segments;
    if (sys(SYS_pread64, STUB_MEMORY_DESCRIPTOR, &segments, sizeof segments, BRANCH_PIECE_BYTES) !=
            sizeof segments ||
        sys_failed(sys(SYS_shmat, segments.channel, CHANNEL_START, SHM_REMAP)) ||
        sys_failed(
            sys(SYS_shmat, segments.code_cache, CODE_CACHE_START, SHM_REMAP | SHM_RDONLY | SHM_EXEC))) {
        give_up();
    }
    for (uint64_t done = 0; done < BRANCH_TABLE_BYTES; done += BRANCH_PIECE_BYTES) {
        map_shared_part(BRANCH_TABLE_START + done, BRANCH_PIECE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE,
                        0);
    }
}

static void die_with_controller(void) {
    sys(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
    if (sys(SYS_getppid) != controller) {
        give_up();
    }
}

static void await_command(void) {
    _Atomic uint32_t *bell = &CHANNEL->bells[own_bell];
    if (channel_may_spin(CHANNEL)) {
        for (int spins = 0; spins < BELL_SPINS && *bell != BELL_RUNG && CHANNEL->listener == own_bell;
             spins++) {
            __builtin_ia32_pause();
        }
    }
    while (!channel_sleep(bell, FOR_EVER)) {
    }
}

static long make_syscall(const uint64_t *argument) {
    return sys((long)argument[0], argument[1], argument[2], argument[3], argument[4], argument[5],
               argument[6]);
}

static long map_file(void) {
    char byte;
    struct iovec data = {&byte, sizeof byte};
    struct {
        struct cmsghdr header;
        int descriptor;
    } control = {.descriptor = -1};
    struct msghdr message = {
        .msg_iov = &data, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
    sys(SYS_recvmsg, STUB_SOCKET_DESCRIPTOR, &message, MSG_DONTWAIT);
    CHANNEL->arguments[5] = (uint64_t)control.descriptor;
    long result = make_syscall(CHANNEL->arguments);
    sys(SYS_close, control.descriptor);
    return result;
}

static long hash_pages(void) {
    uint64_t done = 0;
    for (uint64_t word;
         done < CHANNEL->arguments[0] && guarded_copy(&word, as_pointer(CHANNEL->pages[done]), sizeof word);
         done++) {
        CHANNEL->pages[done] = digest_page(as_pointer(CHANNEL->pages[done]));
    }
    return (long)done;
}

/* Returns false in the child of a fork, which has nothing to answer. */
static bool obey(void) {
    long result;
    const uint32_t child_bell = (uint32_t)CHANNEL->arguments[0];
    switch (CHANNEL->command) {
    case COMMAND_SYSCALL:
        result = make_syscall(CHANNEL->arguments);
        break;
    case COMMAND_MAP_FILE:
        result = map_file();
        break;
    case COMMAND_HASH:
        result = hash_pages();
        break;
    case COMMAND_RUN:
        result = run_program();
        break;
    default:
        result = sys(SYS_clone, CLONE_PARENT | SIGCHLD);
        if (result == 0) {
            own_bell = child_bell;
            die_with_controller();
            return false;
        }
    }
    CHANNEL->result = result;
    return true;
}

static void answer(void) {
    CHANNEL->stub_core = channel_core();
    channel_ring(&CHANNEL->done);
}

void stub_main(void) {
    controller = sys(SYS_getppid);
    die_with_controller();
    catch_faults();
    sys(SYS_prctl, PR_SET_NAME, "reprise-replay");
    sys(SYS_munmap, 0, RESERVED_START);
    sys(SYS_munmap, RESERVED_END, USER_ADDRESS_END - RESERVED_END);
    if (sys(SYS_lseek, STUB_MEMORY_DESCRIPTOR, 0, SEEK_END) == SHARED_BYTES) {
        map_shared_file();
    } else {
        attach_shared_segments();
    }
    sys(SYS_close, STUB_MEMORY_DESCRIPTOR);
    CHANNEL->routines = (struct cache_routines){as_address(stub_exit), as_address(stub_miss),
                                                as_address(stub_mismatch), as_address(stub_check_line)};
    CHANNEL->result = confine();
    answer();
    for (;;) {
        await_command();
        if (obey()) {
            answer();
        }
    }
}
