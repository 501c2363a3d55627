/* `ask syscalls`: what strace would have shown.
 *
 * A call is any number of entry events and then a completion. Most are applied by the replay process, which
 * logs the registers and the memory that their rows need. The rest stop for the controller. */
#include "host/ask/engine/pieces.h"
#include "host/ask/engine/verb.h"
#include "host/ask/syscalls/arguments.h"
#include "host/ask/syscalls/filter.h"
#include "host/ask/syscalls/heirs.h"
#include "host/ask/syscalls/row.h"
#include "host/replay/observe/log_reader.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>

/* What is kept for a thread. */
struct caller {
    uint32_t pid;
    struct files files;
    bool is_in_call;
    bool is_shown;    /* that call is, provided that its files match */
    unsigned entries; /* how many of its events show that the thread tried to make it */
    struct call call;
    struct call_files call_files;
    struct syscall_row row;
};

struct syscalls {
    struct filter filter;
    bool follows_files;
    bool is_admitted[CAPTURED_SYSCALLS];
    bool is_followed[CAPTURED_SYSCALLS];
    bool is_live[CAPTURED_SYSCALLS];
    struct heirs heirs;
    VECTOR(struct caller *) callers;
    VECTOR(const struct event_record *) batch; /* the events of this turn that the log may tell of */
    size_t batch_used;
    bool has_noted_unknown;
};

static bool is_admitted(const struct syscalls *syscalls, uint32_t number) {
    return number < CAPTURED_SYSCALLS ? syscalls->is_admitted[number]
                                      : filter_admits(&syscalls->filter, number);
}

static bool is_followed(const struct syscalls *syscalls, const struct event_record *event) {
    return (event->stop == STOP_SYSCALL || event->stop == STOP_SYSCALL_ENTRY) &&
           (event->syscall < CAPTURED_SYSCALLS ? syscalls->is_followed[event->syscall]
                                               : is_admitted(syscalls, event->syscall));
}

/* A thread that a snapshot brings is taken to share all with the others of its process. */
static struct files files_at_start(struct syscalls *syscalls, const struct observed_thread *thread) {
    struct files files;
    if (heirs_claim(&syscalls->heirs, thread->pid, thread->tid, thread->stream, &files)) {
        return files;
    }
    VECTOR_EACH(other, &syscalls->callers) {
        if ((*other)->pid == thread->pid) {
            return files_clone(&(*other)->files, CLONE_FILES | CLONE_FS);
        }
    }
    return files_unknown();
}

static struct caller *caller_of(struct walk *walk) {
    struct syscalls *syscalls = walk->context;
    struct observed_thread *thread = walk_position(walk)->thread;
    if (thread->data == NULL) {
        const struct caller caller = {.pid = thread->pid, .files = files_at_start(syscalls, thread)};
        thread->data = VECTOR_PUSH(&syscalls->callers, heap_copy(&caller, sizeof caller));
    }
    return thread->data;
}

/* Whether the kernel's vDSO would have answered it with no syscall. It cannot read the clocks of CPU time. */
static bool is_of_vdso(const struct walk *walk, const struct call *call, uint64_t pc) {
    const int clock = (int)call->arguments[0];
    const bool has_clock = call->number == SYS_clock_gettime || call->number == SYS_clock_getres;
    if (has_clock
            ? clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID
            : call->number != SYS_gettimeofday && call->number != SYS_time && call->number != SYS_getcpu) {
        return false;
    }
    const struct program program = walk_program(walk);
    const struct mapping *vdso =
        address_map_find(program.mappings, program_auxiliary_value(&program, AT_SYSINFO_EHDR));
    return vdso != NULL && pc >= vdso->start && pc < vdso->end;
}

static void begin_call(struct walk *walk, struct caller *caller, const struct event_record *event,
                       const struct registers *registers, struct program memory) {
    struct syscalls *syscalls = walk->context;
    const struct observed_thread *thread = walk_position(walk)->thread;
    struct call *call = &caller->call;
    *call = call_at(event, registers);
    call->memory = memory;
    caller->is_in_call = true;
    caller->entries = 0;
    caller->is_shown = is_admitted(syscalls, call->number) && walk_is_in_focus(walk) &&
                       walk_is_in_range(walk) &&
                       (syscalls->filter.has_names || !is_of_vdso(walk, call, event->pc)) &&
                       filter_holds(&syscalls->filter, walk, registers);
    if (syscalls->follows_files) {
        caller->call_files = file_calls_find(&caller->files, call);
    }
    /* One that makes a file may yet match --path. */
    caller->is_shown &= filter_matches_files(&syscalls->filter, call, &caller->call_files) ||
                        file_calls_makes_files(call->number);
    if (heirs_is_clone(call->number) && syscalls->follows_files) {
        heirs_expect_child(&syscalls->heirs, call, &caller->files, thread->pid, thread->stream);
    }
    if (caller->is_shown) {
        row_begin(&caller->row, walk, call, &caller->call_files);
    }
}

static bool has_row(const struct syscalls *syscalls, const struct caller *caller) {
    return caller->is_shown && filter_matches_files(&syscalls->filter, &caller->call, &caller->call_files);
}

static void end_call(struct walk *walk, struct caller *caller, bool is_restarted) {
    struct syscalls *syscalls = walk->context;
    const struct call *call = &caller->call;
    if (has_row(syscalls, caller)) {
        row_end(&caller->row, walk, call, caller->call_files.main, is_restarted);
    } else {
        row_drop(&caller->row, walk);
    }
    if (caller->is_shown && caller->call_files.has_unknown && call->result != -EBADF &&
        !syscalls->has_noted_unknown) {
        syscalls->has_noted_unknown = true;
        inquiry_note(walk->inquiry,
                     "some descriptors have no path, as they were opened before the trace begins, or in a "
                     "way that is not followed; "
                     "the first is used by process %u at event %lu",
                     caller->pid, call->event);
    }
    if (heirs_is_clone(call->number) && !call_succeeded(call)) {
        heirs_cancel(&syscalls->heirs, call);
    }
    file_calls_release(&caller->call_files);
    caller->is_in_call = false;
}

/* The recorder delivers a signal that came earlier at the next syscall, after one entry and before making it.
 * A call that was really under way has two. */
static void interrupt_call(struct walk *walk, struct caller *caller) {
    caller->is_shown &= caller->entries > 1;
    end_call(walk, caller, true);
}

/* The thread stands at the syscall instruction. */
static void reach_call(struct walk *walk, struct caller *caller, const struct event_record *event,
                       const struct registers *registers, struct program memory) {
    if (caller->is_in_call && caller->call.number != event->syscall) {
        interrupt_call(walk, caller);
    }
    if (!caller->is_in_call) {
        begin_call(walk, caller, event, registers, memory);
    }
    caller->entries += event->stop == STOP_SYSCALL_ENTRY && event_find(event, RECORD_PATCH) == NULL;
    if (heirs_is_clone(event->syscall)) {
        heirs_note_event(&((struct syscalls *)walk->context)->heirs, &caller->call, event);
    }
}

/* `unapplied` is the completion if the memory is still without its effects. */
static void complete_call(struct walk *walk, struct caller *caller, int64_t result, struct program memory,
                          const struct event_record *unapplied) {
    struct call *call = &caller->call;
    call->has_returned = true;
    call->result = result;
    call->memory = memory;
    call->completion = unapplied;
    if (((struct syscalls *)walk->context)->follows_files) {
        file_calls_apply(&caller->files, call, &caller->call_files);
    }
    end_call(walk, caller, false);
}

static bool observes(void *context, const struct turn *turn) {
    struct syscalls *syscalls = ((struct walk *)context)->context;
    (void)turn;
    syscalls->batch.count = syscalls->batch_used = 0;
    return true;
}

static bool wants_event(void *context, const struct event_record *event) {
    struct syscalls *syscalls = ((struct walk *)context)->context;
    if (!is_followed(syscalls, event)) {
        return false;
    }
    VECTOR_PUSH(&syscalls->batch, event);
    return event->syscall >= CAPTURED_SYSCALLS || syscalls->is_live[event->syscall];
}

static size_t read_collected(void *hit, uint64_t address, void *bytes, size_t size) {
    return hit_read(hit, address, bytes, size);
}

static void logged_syscall(void *context, const struct hit *shown) {
    struct walk *walk = context;
    struct syscalls *syscalls = walk->context;
    struct hit hit = *shown;
    const struct program memory = {.read = read_collected, .context = &hit};
    while (syscalls->batch_used < syscalls->batch.count) {
        const struct event_record *event = syscalls->batch.items[syscalls->batch_used++];
        struct caller *caller = caller_of(walk);
        reach_call(walk, caller, event, hit.registers, memory);
        if (event->stop == STOP_SYSCALL) {
            complete_call(walk, caller, event->result, memory, event);
            break;
        }
    }
}

static void before_event(void *context, const struct event_record *event) {
    struct walk *walk = context;
    struct caller *caller = caller_of(walk);
    const struct thread_state *state = is_followed(walk->context, event) ? walk_thread_state(walk) : NULL;
    if (state != NULL) {
        struct registers registers = state->registers;
        if (!event->is_legacy) {
            registers_enter_syscall(&registers);
        }
        reach_call(walk, caller, event, &registers, walk_program(walk));
    } else if (caller->is_in_call &&
               (event_find(event, RECORD_SIGNAL) != NULL || event_find(event, RECORD_REGISTERS) != NULL)) {
        interrupt_call(walk, caller);
    }
}

static void after_event(void *context, const struct event_record *event) {
    struct walk *walk = context;
    struct caller *caller = caller_of(walk);
    if (!caller->is_in_call) {
        return;
    }
    if (event->stop == STOP_SYSCALL) {
        complete_call(walk, caller, event->result, walk_program(walk), NULL);
    } else if (event_find(event, RECORD_SIGNAL) != NULL) {
        end_call(walk, caller, false); /* a filter has trapped it */
    } else if (has_row(walk->context, caller)) {
        row_wait(&caller->row, walk, &caller->call);
    }
}

static void end_thread(void *context, struct observed_thread *thread) {
    struct walk *walk = context;
    struct syscalls *syscalls = walk->context;
    struct caller *caller = thread->data;
    if (caller == NULL) {
        return;
    }
    if (caller->is_in_call) {
        caller->call.has_returned = heirs_is_exec(caller->call.number) &&
                                    heirs_expect_program(&syscalls->heirs, &caller->call, &caller->files,
                                                         thread->pid, thread->stream);
        end_call(walk, caller, false);
    }
    for (size_t index = syscalls->callers.count; index-- > 0;) {
        if (syscalls->callers.items[index] == caller) {
            VECTOR_REMOVE(&syscalls->callers, index);
        }
    }
    files_release(&caller->files);
    row_free(&caller->row);
    free(caller);
}

static void begin(struct walk *walk) {
    struct syscalls *syscalls = walk->context;
    for (uint32_t number = 0; number < CAPTURED_SYSCALLS; number++) {
        struct syscall_capture capture;
        syscalls->is_live[number] =
            !arguments_plan(number, &capture) ||
            (syscalls->is_admitted[number] && filter_needs_live_process(&syscalls->filter));
        if (syscalls->is_followed[number] && !syscalls->is_live[number]) {
            hooks_plan_syscall(&walk->tour.hooks, number, &capture);
        }
    }
}

static void choose_syscalls(struct syscalls *syscalls) {
    for (uint32_t number = 0; number < CAPTURED_SYSCALLS; number++) {
        syscalls->is_admitted[number] = filter_admits(&syscalls->filter, number);
        syscalls->follows_files |= syscalls->is_admitted[number] && file_calls_names_files(number);
    }
    for (uint32_t number = 0; number < CAPTURED_SYSCALLS; number++) {
        const bool changes_files =
            file_calls_changes_files(number) || heirs_is_clone(number) || heirs_is_exec(number);
        syscalls->is_followed[number] =
            syscalls->is_admitted[number] || (syscalls->follows_files && changes_files);
    }
}

static void answer(struct inquiry *inquiry) {
    struct syscalls *syscalls = heap_allocate(sizeof *syscalls);
    inquiry->has_rows = true;
    syscalls->heirs.trace = inquiry->trace;
    if (filter_open(&syscalls->filter, inquiry)) {
        choose_syscalls(syscalls);
        const bool is_one_walk = syscalls->follows_files || filter_needs_live_process(&syscalls->filter);
        pieces_walk(inquiry, &(struct walk_plan){.calls = {.observes = observes,
                                                           .wants_event = wants_event,
                                                           .syscall = logged_syscall,
                                                           .before_event = before_event,
                                                           .after_event = after_event,
                                                           .end_thread = end_thread},
                                                 .splits = is_one_walk ? 0 : SPLITS_BY_FAMILY,
                                                 .sees_forebears = syscalls->follows_files,
                                                 .begin = begin,
                                                 .context = syscalls});
    }
    filter_close(&syscalls->filter, inquiry);
    heirs_close(&syscalls->heirs);
    free(syscalls->callers.items);
    free(syscalls->batch.items);
    free(syscalls);
}

const struct verb syscalls_verb = {"syscalls", NULL, TAKES_ROWS | TAKES_CONDITION | TAKES_NAME | TAKES_PATH,
                                   answer};
