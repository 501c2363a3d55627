#include "host/why/hang_waits.h"

#include "core/base/sys.h"
#include "host/why/endings.h"
#include "host/why/hang_loops.h"
#include "host/why/hang_names.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#define MOST_PROCESSES 16
#define MOST_THREADS 512

/* Processes that are told to stop within this time were stopped together. The first to go may wake others. */
#define STOPPED_TOGETHER (200 * MILLISECOND)

/* In glibc: of a thread's descriptor, which begins at its fs_base; and of a mutex's owner. */
#define THREAD_DESCRIPTOR_BYTES 0x900
#define OWNER_OFFSET 8

/* The value of a mutex that threads wait for. */
#define CONTENDED 2

bool stack_mentions(const struct frames *stack, const char *const *parts) {
    const struct frame *own = stack_own_frame(stack);
    VECTOR_EACH(frame, stack) {
        for (const char *const *part = parts; frame->place->function != NULL && *part != NULL; part++) {
            if ((frame < own || !frame_is_own(frame) || frame->place->file == NULL) &&
                strstr(frame->place->function, *part) != NULL) {
                return true;
            }
        }
        if (frame == own && frame_is_own(own) && own->place->file != NULL) {
            break;
        }
    }
    return false;
}

static void set_word(struct waiter *waiter, const struct visit *visit, uint64_t address, uint8_t size) {
    const struct program *program = session_program(visit->session);
    const struct mapping *mapping = address_map_find(program->mappings, address);
    waiter->word = (struct word){address, size, mapping != NULL ? *mapping : (struct mapping){0}, .value = 0};
    program_read(program, address, &waiter->word.value, size);
    waiter->name = hang_name_of(visit, address);
}

static uint32_t joined_thread(const struct waiter *waiter, const struct visit *visit) {
    static const char *const joining[] = {"join", NULL};
    struct thread_view other;
    for (size_t index = 0; session_thread_at(visit->session, index, &other); index++) {
        if (waiter->word.address - other.registers.value[FS_BASE] < THREAD_DESCRIPTOR_BYTES &&
            (waiter->word.value == other.tid || stack_mentions(&waiter->step.stack, joining))) {
            return other.tid;
        }
    }
    return 0;
}

/* glibc's other objects are told apart later, by the calls that are made on them. */
static enum wait_kind classify_futex(struct waiter *waiter, const struct visit *visit) {
    static const char *const mutexes[] = {"pthread_mutex_", NULL};
    static const char *const locks[] = {"lll_lock_wait", "lock_contended", "pthread_once",
                                        "__cxa_guard_acquire", NULL};
    static const char *const readers[] = {"read_contended", NULL};
    static const char *const writers[] = {"write_contended", NULL};
    static const char *const conditions[] = {"Condvar", NULL};
    const uint64_t *value = waiter->registers.value;
    const struct frames *stack = &waiter->step.stack;
    const int operation = (int)value[RSI] & FUTEX_CMD_MASK;
    const bool inherits = operation == FUTEX_LOCK_PI || operation == FUTEX_LOCK_PI2;
    if (value[R10] != 0 || (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET && !inherits)) {
        return WAIT_SLEEP;
    }
    if (!inherits &&
        (uint32_t)program_word(session_program(visit->session), value[RDI]) != (uint32_t)value[RDX]) {
        return WAIT_NONE;
    }
    /* Rust's writers sleep on the word after the one that has the state. */
    const bool is_writer = stack_mentions(stack, writers);
    set_word(waiter, visit, value[RDI] - (is_writer ? sizeof(uint32_t) : 0), sizeof(uint32_t));
    if (is_writer || stack_mentions(stack, readers)) {
        waiter->word.rule = HELD_BY_COUNT;
        return is_writer ? WAIT_WRITE_LOCK : WAIT_READ_LOCK;
    }
    const uint32_t joined = joined_thread(waiter, visit);
    const uint32_t owner = (uint32_t)program_word(session_program(visit->session), value[RDI] + OWNER_OFFSET);
    if (inherits || stack_mentions(stack, mutexes) || joined != 0) {
        waiter->owner = joined != 0 ? joined : owner;
        return joined != 0 ? WAIT_JOIN : WAIT_LOCK;
    }
    waiter->may_be_owner = waiter->word.value == CONTENDED ? owner : 0;
    return stack_mentions(stack, locks)        ? WAIT_LOCK
           : stack_mentions(stack, conditions) ? WAIT_CONDITION
                                               : WAIT_FUTEX;
}

static enum wait_kind classify_call(struct waiter *waiter, const struct visit *visit) {
    const uint64_t *value = waiter->registers.value;
    switch (value[RAX]) {
    case SYS_futex:
        return classify_futex(waiter, visit);
    case SYS_wait4:
    case SYS_waitid:
        return WAIT_CHILD;
    case SYS_read:
    case SYS_readv:
    case SYS_recvfrom:
    case SYS_recvmsg:
        return WAIT_READ;
    case SYS_write:
    case SYS_writev:
    case SYS_sendto:
    case SYS_sendmsg:
        return WAIT_WRITE;
    case SYS_flock:
    case SYS_fcntl:
        return WAIT_FILE_LOCK;
    case SYS_poll:
        return (int)value[RDX] < 0 && value[RSI] != 0 ? WAIT_OTHER : WAIT_SLEEP;
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
        return (int)value[R10] < 0 ? WAIT_OTHER : WAIT_SLEEP;
    case SYS_ppoll:
        return value[RDX] == 0 && value[RSI] != 0 ? WAIT_OTHER : WAIT_SLEEP;
    case SYS_select:
    case SYS_pselect6:
        return value[R8] == 0 && value[RDI] != 0 ? WAIT_OTHER : WAIT_SLEEP;
    case SYS_accept:
    case SYS_accept4:
    case SYS_connect:
    case SYS_open:
    case SYS_openat:
    case SYS_semop:
    case SYS_msgrcv:
        return WAIT_OTHER;
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_pause:
    case SYS_rt_sigsuspend:
    case SYS_rt_sigtimedwait:
        return WAIT_SLEEP;
    default:
        return WAIT_NONE;
    }
}

/* A signal turns a thread out of its syscall just before it is delivered. A write then returns what it has
 * done. */
static bool was_cut_short(const struct event_record *event, const uint64_t *value) {
    return event->stop == STOP_SYSCALL && value[RIP] == event->pc + SYSCALL_INSTRUCTION_BYTES &&
           (event->result == -EINTR || (event->syscall == SYS_write && (uint64_t)event->result < value[RDX]));
}

static const struct event_record *syscall_of(const struct process_ending *ending,
                                             const struct thread_view *thread) {
    const uint64_t *value = thread->registers.value;
    VECTOR_EACH(event, &ending->threads) {
        if (event->tid == thread->tid &&
            ((event->stop == STOP_SYSCALL_ENTRY && value[RIP] == event->pc) || was_cut_short(event, value))) {
            return event;
        }
    }
    return NULL;
}

static void look_for_loop(struct waiter *waiter, struct visit *visit) {
    static const char *const spin_locks[] = {"pthread_spin_lock", NULL};
    const struct loop loop = loop_find(visit);
    if (!loop.is_found || (waiter->kind == WAIT_SLEEP && loop.address == 0)) {
        return;
    }
    waiter->kind = WAIT_LOOP;
    waiter->is_in_syscall = false;
    /* What an interpreter reads says nothing of its program. */
    const struct frame *own = stack_own_frame(&waiter->step.stack);
    waiter->is_python = own != NULL && own->activation != 0;
    if (loop.address != 0 && !waiter->is_python) {
        set_word(waiter, visit, loop.address, loop.size);
    }
    if (loop.address != 0 && stack_mentions(&waiter->step.stack, spin_locks)) {
        waiter->kind = WAIT_LOCK;
        waiter->word.rule = HELD_IF_NOT_POSITIVE;
    }
}

static bool add_threads(struct hang *hang, const struct trace_process *process,
                        const struct process_ending *ending) {
    struct visit *visit = hang->visit;
    struct thread_view thread;
    for (size_t index = 0;
         hang->waiters.count < MOST_THREADS && session_thread_at(visit->session, index, &thread); index++) {
        if (!visit_look(visit, thread.tid)) {
            return false;
        }
        struct waiter waiter = {process, session_image(visit->session)->stream,
                                .registers = thread.registers};
        const struct event_record *call = syscall_of(ending, &thread);
        step_look(&waiter.step, visit, thread.tid);
        if (call != NULL) {
            waiter.is_in_syscall = true;
            waiter.registers.value[RAX] = call->syscall;
            waiter.kind = classify_call(&waiter, visit);
        }
        if (call != NULL && call->syscall == SYS_futex && waiter.kind >= WAIT_FUTEX) {
            hang->refine(&waiter, visit);
        }
        if (waiter.kind <= WAIT_SLEEP && (call == NULL || call->syscall != SYS_futex)) {
            look_for_loop(&waiter, visit);
        }
        VECTOR_PUSH(&hang->waiters, waiter);
    }
    return !visit->inquiry->is_over;
}

static bool add_process(struct hang *hang, const struct trace_process *process, bool is_there) {
    struct visit *visit = hang->visit;
    struct process_ending ending;
    bool is_sound = ending_read(&ending, visit->inquiry->trace, process, hang->end) ||
                    inquiry_fail(visit->inquiry, INQUIRY_BAD_TRACE);
    if (is_sound && ending.last_event != 0 && !is_there) {
        is_sound = ending.next.stop == STOP_FINGERPRINT
                       ? ending_go_before(visit, process, &ending.next)
                       : visit_move(visit, (struct moment_name){process->pid, ending.last_event, 0}, 0);
    }
    is_sound = is_sound && (ending.last_event == 0 || add_threads(hang, process, &ending));
    ending_free(&ending);
    return is_sound;
}

/* The first event of a process from `limit` on; it has no number if there is none. */
static struct event_record next_event_of(struct trace *trace, const struct trace_process *process,
                                         uint64_t limit) {
    struct process_ending ending;
    ending_read(&ending, trace, process, limit);
    ending_free(&ending);
    return ending.next;
}

/* The first of the signals that stopped the run. `stop` is the process's own, if it got one. If not, the
 * recording ended round it, some time after `last_event`. */
static uint64_t first_stop(struct trace *trace, const struct event_record *stop, uint64_t last_event) {
    uint64_t first = stop->number != 0 ? stop->number : UINT64_MAX;
    VECTOR_EACH(process, &trace->processes) {
        struct process_ending ending = {0};
        if (process->has_status && process->status < 0 && process->pid != stop->pid &&
            failed_process_judge(trace, process).sign == FAILED_BY_BEING_STOPPED &&
            ending_read(&ending, trace, process, first) && ending.signals.count > 0) {
            const struct noted_event *last = &ending.signals.items[ending.signals.count - 1];
            const bool is_together = stop->number != 0
                                         ? last->event.time + STOPPED_TOGETHER >= stop->time
                                         : last->event.number > last_event || process->parent == 0;
            first = is_together && last->signal.si_signo == -process->status ? last->event.number : first;
        }
        ending_free(&ending);
    }
    return first;
}

/* SIGKILL leaves no event to say when it came. */
static bool is_part_of_hang(struct trace *trace, const struct trace_process *process, uint64_t end) {
    return process->born_after < end && (!process->has_status || process->status == -SIGKILL ||
                                         failed_process_last_event(trace, process) >= end);
}

bool hang_gather(struct hang *hang, struct visit *visit, const struct trace_process *process,
                 wait_refiner *refine) {
    struct trace *trace = visit->inquiry->trace;
    const uint64_t last_event = session_moment(visit->session).event;
    const struct event_record stop = next_event_of(trace, process, last_event + 1);
    *hang = (struct hang){visit, .end = first_stop(trace, &stop, last_event), .refine = refine};
    bool is_sound = add_process(hang, process, last_event < hang->end);
    unsigned count = 1;
    for (size_t index = trace->processes.count; is_sound && index-- > 0;) {
        const struct trace_process *other = &trace->processes.items[index];
        if (other != process && is_part_of_hang(trace, other, hang->end) && count++ < MOST_PROCESSES) {
            is_sound = add_process(hang, other, false);
        }
    }
    if (count > MOST_PROCESSES || hang->waiters.count == MOST_THREADS) {
        inquiry_note(visit->inquiry,
                     "only the youngest %d processes, and %d threads, were looked at; name another with -p",
                     MOST_PROCESSES, MOST_THREADS);
    }
    return is_sound;
}

void hang_free(struct hang *hang) {
    VECTOR_EACH(waiter, &hang->waiters) {
        step_free(&waiter->step);
        free(waiter->name);
        free(waiter->holds.items);
    }
    free(hang->waiters.items);
}

struct waiter *hang_find(const struct hang *hang, uint32_t pid, uint32_t tid) {
    VECTOR_EACH(waiter, &hang->waiters) {
        if (waiter->process->pid == pid && (tid == 0 || waiter->step.tid == tid)) {
            return waiter;
        }
    }
    return NULL;
}

void hang_note_exit(struct hang *hang, const struct event_record *event, struct deed deed) {
    const bool is_whole = event_find(event, RECORD_PROCESS_EXIT) != NULL;
    if (event->number >= hang->end || (!is_whole && event_find(event, RECORD_THREAD_EXIT) == NULL)) {
        return;
    }
    VECTOR_EACH(waiter, &hang->waiters) {
        VECTOR_EACH(hold, &waiter->holds) {
            if (hold->pid == event->pid && (is_whole || hold->tid == event->tid) &&
                !deed_is_known(hold->ended)) {
                hold->ended = deed;
            }
        }
    }
}
