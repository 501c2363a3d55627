#include "host/replay/diversion.h"

#include <errno.h>
#include <sys/uio.h>

#include "host/replay/apply/search.h"
#include "host/replay/debuggee_setup.h"
#include "host/replay/engine/code.h"
#include "host/replay/engine/memory.h"
#include "host/replay/observe/observer.h"

#define FIRST_FREE_ADDRESS (1UL << 44)
#define LARGEST_ALLOCATION (64 * GIB)
#define OPCODE_INT3 0xcc
#define OPCODE_INT1 0xf1

void debuggee_divert(struct debuggee *debuggee) {
    debuggee->is_diverted = true;
}

static bool check_diverted(const struct debuggee *debuggee) {
    return debuggee->is_diverted || failure("a replay cannot be changed");
}

bool debuggee_write(struct debuggee *debuggee, uint64_t address, const void *bytes, size_t size) {
    return check_diverted(debuggee) &&
           ((address < USER_ADDRESS_END && memory_write(debuggee->state.replay.kept, address, bytes, size)) ||
            failure("there is no memory to write at %#lx", address));
}

bool debuggee_set_thread(struct debuggee *debuggee, const struct thread_view *view) {
    struct task *task = replica_find_task(debuggee->state.replay.kept, view->tid);
    if (task == NULL) {
        return failure("there is no thread %u", view->tid);
    }
    if (view->registers.value[FS_BASE] >= USER_ADDRESS_END ||
        view->registers.value[GS_BASE] >= USER_ADDRESS_END) {
        return failure("fs_base and gs_base must be addresses");
    }
    if (!check_diverted(debuggee)) {
        return false;
    }
    const struct xstate_layout *layout = &debuggee->state.replay.common.engine.layout;
    task->state = (struct thread_state){view->registers, view->xstate};
    task->state.registers.value[RFLAGS] = (view->registers.value[RFLAGS] & FLAGS_WRITABLE) | FLAGS_ALWAYS_SET;
    xstate_normalise(layout, task->state.xstate.bytes, layout->mask);
    xstate_sanitise(layout, &task->state.xstate);
    return true;
}

static int64_t print(const struct debuggee *debuggee, uint64_t descriptor, uint64_t address, uint64_t size) {
    uint8_t bytes[PAGE_BYTES];
    if (descriptor != 1 && descriptor != 2) {
        return -EBADF;
    }
    size_t found = memory_read(debuggee->state.replay.kept, address, bytes, min_u64(size, sizeof bytes));
    echo_output((void *)&debuggee->echo, NULL, (int)descriptor, bytes, found, false);
    return found == 0 && size > 0 ? -EFAULT : (int64_t)found;
}

/* A short write is allowed, so the first part that is not empty will do. */
static int64_t print_vector(const struct debuggee *debuggee, const uint64_t *value) {
    struct iovec part = {0};
    for (uint64_t index = 0; index < value[RDX] && part.iov_len == 0; index++) {
        if (memory_read(debuggee->state.replay.kept, value[RSI] + index * sizeof part, &part, sizeof part) !=
            sizeof part) {
            return -EFAULT;
        }
    }
    return print(debuggee, value[RDI], as_address(part.iov_base), part.iov_len);
}

static int64_t allocate(struct replica *replica, const uint64_t *value) {
    if (!(value[R10] & MAP_ANONYMOUS) || (value[R10] & MAP_FIXED) || value[RSI] == 0 ||
        value[RSI] > LARGEST_ALLOCATION) {
        return -ENOMEM;
    }
    uint64_t size = page_up(value[RSI]);
    uint64_t start = FIRST_FREE_ADDRESS;
    FOR_EACH_MAPPING(entry, &replica->map, FIRST_FREE_ADDRESS, start + size) {
        start = entry->end;
    }
    /* It is all writable at once, so that changing its protection later can be a pretence. */
    const struct map_record record = {
        .start = start, .end = start + size, .protection = PROT_READ | PROT_WRITE};
    return record.end <= USER_ADDRESS_END && memory_map(replica, &record) ? (int64_t)start : -ENOMEM;
}

/* Every clock stands at the moment of the last event. */
static int64_t tell_time(const struct debuggee *debuggee, uint64_t address) {
    struct timespec time = sys_timespec(debuggee->state.replay.common.trace->header->start_time +
                                        debuggee->state.moment.elapsed);
    return address < USER_ADDRESS_END &&
                   memory_write(debuggee->state.replay.kept, address, &time, sizeof time)
               ? 0
               : -EFAULT;
}

static int64_t imitate_syscall(const struct debuggee *debuggee, const struct task *task) {
    const uint64_t *value = task->state.registers.value;
    switch (value[RAX]) {
    case SYS_write:
        return print(debuggee, value[RDI], value[RSI], value[RDX]);
    case SYS_writev:
        return print_vector(debuggee, value);
    case SYS_mmap:
        return allocate(debuggee->state.replay.kept, value);
    case SYS_lseek:
        return -ESPIPE;
    case SYS_clock_gettime:
        return tell_time(debuggee, value[RSI]);
    case SYS_getpid:
        return task->pid;
    case SYS_gettid:
        return task->tid;
    case SYS_brk:   /* too low a break, upon which malloc turns to mmap */
    case SYS_futex: /* a wake-up, for nobody */
    case SYS_munmap:
    case SYS_mprotect:
    case SYS_rt_sigprocmask:
        return 0;
    default:
        return -ENOSYS;
    }
}

/* The signal that a syscall amounts to, if it is one after which nothing sensible can follow. */
static int signal_of_syscall(const uint64_t *value) {
    int operation = (int)value[RSI] & FUTEX_CMD_MASK;
    switch (value[RAX]) {
    case SYS_tgkill:
        return (int)value[RDX];
    case SYS_kill:
    case SYS_tkill:
        return (int)value[RSI];
    case SYS_exit:
    case SYS_exit_group:
        return SIGSYS;
    case SYS_futex: /* nobody would ever wake it */
        return operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET ? SIGSYS : 0;
    default:
        return 0;
    }
}

/* The processor reports a trap from the next instruction, and Go's way of calling a function relies on that.
 * The longer `int` is taken for the fault that nearly all of its vectors are. */
static int trap(const struct debuggee *debuggee, struct task *task) {
    uint64_t *pc = &task->state.registers.value[RIP];
    uint8_t opcode = 0;
    memory_read(debuggee->state.replay.kept, *pc, &opcode, sizeof opcode);
    if (opcode != OPCODE_INT3 && opcode != OPCODE_INT1) {
        return SIGSEGV;
    }
    *pc += sizeof opcode;
    task->ticks++;
    return SIGTRAP;
}

/* Returns a signal, or 0 if the instruction is done. */
static int imitate(const struct debuggee *debuggee, struct task *task, enum exit_kind kind) {
    struct registers *registers = &task->state.registers;
    if (kind == EXIT_CPUID) {
        cpuid_table_answer(&debuggee->state.replay.common.trace->header->cpuid, registers);
        registers->value[RIP] += CPUID_INSTRUCTION_BYTES;
    } else if (kind != EXIT_SYSCALL) {
        return kind == EXIT_TRAP ? trap(debuggee, task) : SIGILL;
    } else if (signal_of_syscall(registers->value) != 0) {
        return signal_of_syscall(registers->value);
    } else {
        int64_t result = imitate_syscall(debuggee, task);
        registers_enter_syscall(registers);
        registers_complete_syscall(registers, result);
    }
    task->ticks++;
    return 0;
}

static struct run_report run_freely(struct debuggee *debuggee, const struct observer *observer,
                                    struct task *task, uint64_t until_ticks, bool passes_breakpoint) {
    struct replica *replica = debuggee->state.replay.kept;
    struct advance advance;
    observer_prepare(observer, true, &advance);
    search_end(observer->channel);
    observer->channel->run.batch_size = observer->channel->run.batch_used = 0;
    observer->channel->run.first_breakpoint_step = passes_breakpoint;
    const struct run_plan plan = {code_source_of(replica),
                                  advance.mode,
                                  advance.breakpoints,
                                  advance.breakpoint_count,
                                  until_ticks - task->ticks,
                                  NULL,
                                  NULL};
    struct run_report report =
        runner_run(&debuggee->state.replay.common.engine, &replica->process, &task->state, &plan);
    task->ticks += report.steps;
    return report;
}

/* Returns false if the run goes on. */
static bool conclude(struct debuggee *debuggee, struct observer *observer, struct task *task,
                     struct run_report report, struct run_result *result) {
    switch (report.outcome) {
    case RAN_TO_EXIT:
        result->signal.si_signo = imitate(debuggee, task, report.exit_kind);
        break;
    case RAN_TO_FAULT:
        result->signal = observer->channel->fault;
        break;
    case RAN_TO_NO_CODE:
        result->signal = (siginfo_t){.si_signo = SIGSEGV, .si_code = SEGV_MAPERR};
        result->signal.si_addr = as_pointer(task->state.registers.value[RIP]);
        break;
    case RAN_PAST_WATCH:
        result->reason = STOPPED_BY_WATCHPOINT;
        return watchpoints_are_hit(&observer->watchpoints, debuggee->state.replay.kept,
                                   &result->watch_address, &result->watch_kind);
    case RAN_TO_BREAKPOINT:
        result->reason = STOPPED_AT_BREAKPOINT;
        return true;
    case RAN_TO_LIMIT:
    case RAN_PAST_TRAP_FLAG:
        return false;
    default:
        result->reason = report.outcome == RAN_UNTIL_ASKED ? STOPPED_BY_REQUEST : STOPPED_BY_FAILURE;
        return true;
    }
    result->reason = STOPPED_BEFORE_SIGNAL;
    task->signal = result->signal;
    return result->signal.si_signo != 0;
}

struct run_result diversion_run(struct debuggee *debuggee, const struct run_request *request,
                                struct observer *observer) {
    struct task *task = replica_find_task(debuggee->state.replay.kept, request->tid);
    struct run_result result = {.reason = STOPPED_BY_FAILURE, .tid = request->tid};
    if (task == NULL) {
        failure_note("there is no thread %u", request->tid);
        return result;
    }
    for (uint64_t start = task->ticks; task->ticks < request->until_ticks;) {
        struct run_report report = run_freely(debuggee, observer, task, request->until_ticks,
                                              !request->checks_start && task->ticks == start);
        bool is_before_exit = report.outcome == RAN_TO_EXIT || report.outcome == RAN_TO_NO_CODE;
        if (is_before_exit && (request->checks_start || task->ticks != start) &&
            breakpoints_are_hit(&observer->breakpoints, debuggee->state.replay.kept, task)) {
            report.outcome = RAN_TO_BREAKPOINT;
        }
        if (conclude(debuggee, observer, task, report, &result)) {
            return result;
        }
        if (request->should_stop != NULL &&
            request->should_stop(request->context, debuggee->state.moment.event)) {
            observer->channel->run.should_stop = true;
        }
    }
    result.reason = STOPPED_AT_GOAL;
    return result;
}
