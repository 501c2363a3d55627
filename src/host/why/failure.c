#include "host/why/failure.h"

#include "host/base/names.h"
#include "host/why/endings.h"
#include "host/why/last_acts.h"
#include "host/why/python_causes.h"

#include <stdlib.h>
#include <string.h>

#define PANIC_STATUS 101
#define FIRST_SIGNAL_STATUS 128
#define LONGEST_MESSAGE 2048
#define MOST_OTHERS_NOTED 3

/* glibc keeps the last words of a failed assertion or check for debuggers, after their size. */
static char *abort_message(const struct visit *visit) {
    const struct program *program = session_program(visit->session);
    struct symbol symbol;
    VECTOR_EACH(frame, &visit->frames) {
        if (frame->code.module != NULL && places_find_symbol(frame->code.module, "__abort_msg", &symbol)) {
            const uint64_t kept = program_word(program, frame->code.bias + symbol.offset);
            char text[LONGEST_MESSAGE];
            text[program->read(program->context, kept + sizeof(uint32_t), text, sizeof text - 1)] = '\0';
            const size_t length = kept != 0 ? strlen(text) : 0;
            return length == 0 ? NULL : heap_format("%.*s", (int)(length - (text[length - 1] == '\n')), text);
        }
    }
    return NULL;
}

/* The signal that the thread is in a handler of; or one that a handler has returned from, to be killed by it
 * at the same instruction. */
static const struct noted_event *original_signal(const struct visit *visit,
                                                 const struct process_ending *ending, int status) {
    const struct frames *frames = &visit->frames;
    const struct frame *interrupted = NULL;
    for (size_t index = 1; index < frames->count; index++) {
        interrupted = frames->items[index - 1].is_signal ? &frames->items[index] : interrupted;
    }
    const size_t handled = ending->signals.count - (status < 0 && ending->signals.count > 0);
    for (size_t index = handled; index-- > 0;) {
        const struct noted_event *noted = &ending->signals.items[index];
        if (noted->event.tid == visit->thread.tid &&
            (interrupted != NULL
                 ? noted->event.pc == interrupted->address
                 : noted->event.pc == visit->thread.registers.value[RIP] &&
                       noted->signal.si_signo == -status && noted->event.stop == STOP_FAULT)) {
            return noted;
        }
    }
    return NULL;
}

/* A program that tidies up when it is told to stop may have left the handler long before it ends. */
static const struct noted_event *request_to_stop(const struct process_ending *ending,
                                                 const struct trace_process *process) {
    for (size_t index = ending->signals.count; index-- > 0;) {
        const struct noted_event *noted = &ending->signals.items[index];
        const int number = noted->signal.si_signo;
        if ((number == SIGINT || number == SIGTERM) && !process_raised(process, &noted->signal) &&
            (process->status == -number || process->status == FIRST_SIGNAL_STATUS + number)) {
            return noted;
        }
    }
    return NULL;
}

static char *describe_end(const struct trace_process *process) {
    if (!process->has_status) {
        return heap_format("was still running");
    }
    return process->status < 0 ? heap_format("died of %s", signal_name(-process->status))
                               : heap_format("exited with status %d", process->status);
}

static void set_failure(struct explanation *explanation, enum failure_kind kind, char *what) {
    free(explanation->failure.what);
    explanation->failure.what = what;
    explanation->kind = kind;
}

/* A handler that raises its signal again, aborts or exits has only passed the failure on. */
static bool go_to_original_signal(struct explanation *explanation, struct visit *visit,
                                  const struct trace_process *process) {
    struct process_ending ending;
    bool is_sound = ending_read(&ending, visit->inquiry->trace, process, UINT64_MAX) ||
                    inquiry_fail(visit->inquiry, INQUIRY_BAD_TRACE);
    const struct noted_event *original = original_signal(visit, &ending, process->status);
    original = original != NULL ? original : request_to_stop(&ending, process);
    if (is_sound && original != NULL && original->event.number != ending.last_event) {
        const int number = original->signal.si_signo;
        if (number != -process->status) {
            char *end = describe_end(process);
            set_failure(explanation, FAILURE_SIGNAL, heap_format("%s after %s", end, signal_name(number)));
            free(end);
        }
        explanation->signal = number;
        is_sound = ending_go_before(visit, process, &original->event);
        visit->thread.signal = original->signal;
    }
    ending_free(&ending);
    return is_sound;
}

static bool has_frame(const struct frames *frames, const char *part) {
    VECTOR_EACH(frame, frames) {
        if (frame->place->function != NULL && strstr(frame->place->function, part) != NULL) {
            return true;
        }
    }
    return false;
}

/* Each of these only reports that there has been an earlier panic. */
static bool follows_from_panic(const char *message) {
    static const char *const signs[] = {"Any { .. }", "PoisonError", "a scoped thread panicked",
                                        "panic in a function that cannot unwind",
                                        "panic in a destructor during"};
    bool follows = false;
    for (size_t index = 0; message != NULL && index < COUNT_OF(signs); index++) {
        follows |= strstr(message, signs[index]) != NULL;
    }
    return follows;
}

/* The last that was reported, as a test harness keeps quiet about those that it expects; or else the last. */
static bool go_to_panic(struct explanation *explanation, struct visit *visit, const struct last_acts *acts) {
    const struct panic *chosen = &acts->panics.items[acts->panics.count - 1];
    for (size_t index = acts->panics.count;
         index-- > 0 && (explanation->message == NULL || follows_from_panic(explanation->message));) {
        const struct panic *panic = &acts->panics.items[index];
        if (!visit_move(visit, panic->act.moment, panic->act.tid)) {
            return false;
        }
        char *message = last_acts_panic_message(acts, panic, &visit->frames);
        if (message != NULL && explanation->message != NULL) {
            explanation_add_seen(explanation, chosen->act.moment, chosen->act.next_event, chosen->act.tid,
                                 NULL, "panicked in turn");
        }
        if (message != NULL) {
            free(explanation->message);
            explanation->message = message;
            chosen = panic;
        }
    }
    set_failure(explanation, FAILURE_EXCEPTION, heap_format("panicked"));
    return visit_move(visit, chosen->act.moment, chosen->act.tid);
}

/* Optimised code may give the call that throws the line of some inlined destructor. The exception's
 * allocation then stands for it. */
static bool go_to_throw(struct explanation *explanation, struct visit *visit, const struct last_acts *acts) {
    set_failure(explanation, FAILURE_EXCEPTION, heap_format("died of an exception thrown"));
    explanation->message = heap_format("%s", acts->uncaught.text);
    if (!visit_move(visit, acts->uncaught_made, acts->uncaught.tid)) {
        return false;
    }
    const struct place made_at = *stack_own_frame(&visit->frames)->place;
    if (!visit_move(visit, acts->uncaught.moment, acts->uncaught.tid)) {
        return false;
    }
    return stack_own_frame(&visit->frames)->place->instance == made_at.instance ||
           visit_move(visit, acts->uncaught_made, acts->uncaught.tid);
}

static void add_act(struct explanation *explanation, const struct act *act, const char *before,
                    const char *after) {
    if (act->moment.pid != 0) {
        explanation_add_seen(explanation, act->moment, act->next_event, act->tid, NULL, "%s%s%s", before,
                             act->text != NULL ? act->text : "", after);
    }
}

/* For an exit, or an abort that has left no message. */
static bool go_by_last_acts(struct explanation *explanation, struct visit *visit,
                            const struct trace_process *process) {
    const struct moment_name end = moment_name_of(session_moment(visit->session));
    const uint32_t tid = visit->thread.tid;
    const bool is_terminating = has_frame(&visit->frames, "std::terminate") ||
                                has_frame(&visit->frames, "__cxa_") ||
                                has_frame(&visit->frames, "__gxx_personality");
    const bool is_panicking = process->status == PANIC_STATUS ||
                              has_frame(&visit->frames, "std::panicking::panic_with_hook") ||
                              has_frame(&visit->frames, "rust_panic");
    struct last_acts acts;
    visit_leave(visit);
    last_acts_find(&acts, visit->inquiry, process->pid, tid);
    bool is_there = !visit->inquiry->is_over;
    if (is_there && is_terminating && acts.uncaught.moment.pid != 0) {
        is_there = go_to_throw(explanation, visit, &acts);
    } else if (is_there && is_panicking && acts.panics.count > 0) {
        is_there = go_to_panic(explanation, visit, &acts);
    } else if (is_there) {
        if (acts.panics.count > 0) {
            add_act(explanation, &acts.panics.items[acts.panics.count - 1].act, "panicked", "");
        }
        add_act(explanation, &acts.failed_call, "its last call to fail: ", "");
        add_act(explanation, &acts.last_line, "last printed \"", "\"");
        is_there = visit_move(visit, end, tid);
    }
    last_acts_free(&acts);
    return is_there;
}

bool failure_go_to(struct explanation *explanation, struct visit *visit,
                   const struct trace_process *process) {
    const int status = process->has_status ? process->status : 0;
    explanation->program = heap_format("%s", process_name(visit->inquiry->trace, process));
    explanation->signal = status < 0 ? -status : 0;
    explanation->exit_code = status > 0 ? status : 0;
    set_failure(explanation,
                status < 0   ? FAILURE_SIGNAL
                : status > 0 ? FAILURE_EXIT
                             : FAILURE_HANG,
                describe_end(process));
    if ((status > 0 && status < FIRST_SIGNAL_STATUS &&
         python_explain_failure(visit, process->pid, NULL, explanation)) ||
        !visit_move_to_end(visit, process, 0) ||
        (status != 0 && !go_to_original_signal(explanation, visit, process))) {
        return false;
    }
    const bool is_abort = explanation->signal == SIGABRT && process_raised(process, &visit->thread.signal);
    explanation->message = is_abort ? abort_message(visit) : NULL;

    if ((explanation->kind == FAILURE_EXIT || (is_abort && explanation->message == NULL)) &&
        !go_by_last_acts(explanation, visit, process)) {
        return false;
    }
    step_look(&explanation->failure, visit, visit->thread.tid);
    return true;
}

void failure_note_others(struct inquiry *inquiry, const struct trace_process *process) {
    struct trace *trace = inquiry->trace;
    const struct trace_process *first = trace->processes.items;
    unsigned noted = 0;
    if (process != first && first->has_status && first->status == 0) {
        inquiry_note(inquiry, "the run went on, and its first process exited with status 0");
    }
    VECTOR_EACH(other, &trace->processes) {
        if (other != process && other->has_status && other->status < 0 && noted < MOST_OTHERS_NOTED &&
            failed_process_judge(trace, other).sign == FAILED_BY_CRASHING &&
            (other->pid != process->parent || other->status != process->status)) {
            noted++;
            inquiry_note(inquiry, "process %u (%s) died of %s too; `reprise why -p %u` explains that",
                         other->pid, process_name(trace, other), signal_name(-other->status), other->pid);
        }
    }
}
