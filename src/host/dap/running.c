#include "host/dap/running.h"

#include <stdlib.h>
#include <string.h>

#include "host/base/names.h"
#include "host/base/report.h"
#include "host/dap/journey.h"
#include "host/dap/present.h"
#include "host/dap/strides.h"

static struct stop run(struct adapter *adapter) {
    return journey_run(adapter, adapter->step.tid, adapter->step.is_reverse, (struct waymarks){0});
}

struct stop running_step_by_line(struct adapter *adapter) {
    const struct stack *stack = present_stack(adapter, adapter->step.tid);
    if (stack == NULL) {
        return (struct stop){.kind = STOP_FAILED};
    }
    const struct shown_frame *frame = present_own_frame(stack);
    const bool is_interpreters = stack->shown.items->language == adapter->interpreted->language ||
                                 (frame->is_foreign && adapter->interpreted->is_present(adapter));
    return (is_interpreters ? adapter->interpreted->language : frame->language)->step(adapter, adapter->step);
}

/* Going forwards, `next` passes over a call. Going back is always one instruction. */
static struct stop step_by_instruction(struct adapter *adapter) {
    const struct step_request step = adapter->step;
    const struct stack *stack = present_stack(adapter, step.tid);
    const uint64_t cfa = stack->native.items->cfa;
    const struct stop stop = journey_instruction(adapter, step.tid, step.is_reverse);
    stack = stop.kind == STOP_ARRIVED && step.kind == STEP_OVER && !step.is_reverse
                ? present_stack(adapter, step.tid)
                : NULL;
    for (size_t index = 1; stack != NULL && stack->native.items->cfa != cfa && index < stack->native.count;
         index++) {
        const struct frame *frame = &stack->native.items[index];
        if (frame->cfa == cfa && !frame->is_tail_caller) {
            return strides_to_frame(adapter, step.tid, frame, false, false);
        }
    }
    return stop;
}

struct stop running_stay(struct adapter *adapter) {
    return adapter->stop;
}

static json_t *plan_run(struct adapter *adapter, bool is_reverse) {
    adapter->step = (struct step_request){.is_reverse = is_reverse, .tid = adapter->stop.tid};
    adapter->errand = run;
    return json_pack("{sb}", "allThreadsContinued", true);
}

static json_t *plan_step(struct adapter *adapter, const json_t *arguments, enum step_kind kind,
                         bool is_reverse) {
    const bool is_fine = kind != STEP_OUT && field_is(arguments, "granularity", "instruction");
    adapter->step = (struct step_request){
        kind, is_reverse, (uint32_t)field_number(arguments, "threadId", adapter->stop.tid), is_fine, false};
    if (present_stack(adapter, adapter->step.tid) == NULL) {
        return NULL;
    }
    adapter->errand = is_fine ? step_by_instruction : running_step_by_line;
    return json_object();
}

json_t *running_continue(struct adapter *adapter, const json_t *arguments) {
    (void)arguments;
    return plan_run(adapter, false);
}

json_t *running_reverse_continue(struct adapter *adapter, const json_t *arguments) {
    (void)arguments;
    return plan_run(adapter, true);
}

json_t *running_next(struct adapter *adapter, const json_t *arguments) {
    return plan_step(adapter, arguments, STEP_OVER, false);
}

json_t *running_step_in(struct adapter *adapter, const json_t *arguments) {
    return plan_step(adapter, arguments, STEP_IN, false);
}

json_t *running_step_out(struct adapter *adapter, const json_t *arguments) {
    return plan_step(adapter, arguments, STEP_OUT, false);
}

json_t *running_step_back(struct adapter *adapter, const json_t *arguments) {
    return plan_step(adapter, arguments, STEP_OVER, true);
}

/* By waiting in the queue it has ended any movement, whose stop is announced after this response. */
json_t *running_pause(struct adapter *adapter, const json_t *arguments) {
    (void)adapter, (void)arguments;
    return json_object();
}

/* The signal that the session has stopped for or that the process dies of here. Its number is 0 if none. */
static siginfo_t signal_of_stop(struct adapter *adapter) {
    struct thread_view thread = {0};
    session_find_thread(adapter->session, adapter->stop.tid, &thread);
    if (adapter->stop.kind == STOP_SIGNAL) {
        return thread.signal;
    }
    const int status = session_exit_status(adapter->session);
    const int fatal = adapter->stop.kind == STOP_AT_END && status < 0 ? -status : 0;
    return thread.signal.si_signo == fatal ? thread.signal : (siginfo_t){.si_signo = fatal};
}

static json_t *name_signal(int number) {
    return json_string(signal_name(number));
}

static json_t *describe_signal(const siginfo_t *signal) {
    const bool has_address = (signal->si_signo == SIGSEGV || signal->si_signo == SIGBUS) &&
                             signal->si_code > 0 && signal->si_code != SI_KERNEL;
    return has_address
               ? json_sprintf("%s at address 0x%lx", strsignal(signal->si_signo), (uint64_t)signal->si_addr)
               : json_text(strsignal(signal->si_signo));
}

json_t *running_describe_exception(struct adapter *adapter, const json_t *arguments) {
    (void)arguments;
    const siginfo_t signal = signal_of_stop(adapter);
    if (signal.si_signo != 0) {
        return json_pack("{so so ss}", "exceptionId", name_signal(signal.si_signo), "description",
                         describe_signal(&signal), "breakMode",
                         adapter->stop.kind == STOP_AT_END ? "unhandled" : "always");
    }
    if (adapter->thrown != NULL) {
        return json_incref(adapter->thrown);
    }
    failure_note("the program has not stopped for a signal or an exception");
    return NULL;
}

static void explain(json_t *event, const char *reason, json_t *description) {
    json_object_set_new(event, "reason", json_string(reason));
    json_object_set_new(event, "description", description);
}

static void explain_exception(struct adapter *adapter, json_t *event, json_t *thrown, const char *mode) {
    adapter->thrown = thrown != NULL ? thrown : json_pack("{ss}", "exceptionId", "Exception");
    json_object_set_new(adapter->thrown, "breakMode", json_string(mode));
    json_object_set(event, "text", json_object_get(adapter->thrown, "exceptionId"));
}

static void explain_uncaught(struct adapter *adapter, json_t *event) {
    explain_exception(adapter, event, adapter->interpreted->describe_exception(adapter, adapter->stop.tid),
                      "unhandled");
    explain(event, "exception", json_sprintf("The program fails with this %s", field_text(event, "text")));
}

static void explain_breakpoint(struct adapter *adapter, json_t *event,
                               const struct user_breakpoint *breakpoint) {
    static const char *const reasons[] = {[BREAK_AT_LINE] = "breakpoint",
                                          [BREAK_AT_FUNCTION] = "function breakpoint",
                                          [BREAK_AT_ADDRESS] = "instruction breakpoint",
                                          [BREAK_ON_DATA] = "data breakpoint",
                                          [BREAK_ON_THROW] = "exception"};
    json_object_set_new(event, "reason", json_string(reasons[breakpoint->kind]));
    if (breakpoint->kind == BREAK_ON_THROW) {
        json_t *label = json_object_get(breakpoint->request, "label");
        explain_exception(adapter, event,
                          breakpoint->language == adapter->interpreted->language
                              ? adapter->interpreted->describe_exception(adapter, adapter->stop.tid)
                              : json_pack("{sO sO}", "exceptionId", label, "description", label),
                          "always");
    } else {
        json_object_set_new(event, "hitBreakpointIds", json_pack("[I]", (json_int_t)breakpoint->id));
    }
}

static void explain_end(struct adapter *adapter, json_t *event) {
    const int status = session_exit_status(adapter->session);
    const uint32_t pid = session_moment(adapter->session).pid;
    if (status >= 0) {
        explain(event, "end",
                json_sprintf("End of the recording: process %u exits with status %d", pid, status));
    } else {
        json_t *name = name_signal(-status);
        explain(event, "exception",
                json_sprintf("End of the recording: process %u dies of %s", pid, json_string_value(name)));
        json_object_set_new(event, "text", name);
    }
}

static void explain_stop(struct adapter *adapter, json_t *event) {
    const siginfo_t signal = signal_of_stop(adapter);
    switch (adapter->stop.kind) {
    case STOP_ARRIVED:
        json_object_set_new(event, "reason", json_string("step"));
        break;
    case STOP_SOUGHT:
        json_object_set_new(event, "reason", json_string("goto"));
        break;
    case STOP_PAUSED:
        json_object_set_new(event, "reason", json_string("pause"));
        break;
    case STOP_BREAKPOINT:
        explain_breakpoint(adapter, event, adapter->stop.breakpoint);
        break;
    case STOP_SIGNAL:
        explain(event, "exception", describe_signal(&signal));
        json_object_set_new(event, "text", name_signal(signal.si_signo));
        break;
    case STOP_UNCAUGHT:
        explain_uncaught(adapter, event);
        break;
    case STOP_AT_START:
        explain(event, "entry", json_string("Start of the recording of this program"));
        break;
    case STOP_AFTER_EXEC:
        explain(event, "entry", json_string("The process has begun another program"));
        break;
    case STOP_AT_END:
        explain_end(adapter, event);
        break;
    case STOP_FAILED:
        explain(event, "error", json_text(failure_text()));
    }
}

void running_do_errand(struct adapter *adapter) {
    struct stop (*errand)(struct adapter *) = adapter->errand;
    adapter->errand = NULL;
    adapter->are_placed = false;
    if (errand != running_stay) {
        /* The frames that it hides stay hidden in the stack from which a step begins, but in no later one. */
        present_stack(adapter, adapter->step.tid);
        adapter->stop.instance = 0;
        json_decref(adapter->thrown);
        adapter->thrown = NULL;
    }
    adapter->stop = errand(adapter);
    present_forget(adapter);
    struct thread_view thread = {0};
    if (!session_find_thread(adapter->session, adapter->stop.tid, &thread) &&
        !session_find_thread(adapter->session, session_moment(adapter->session).tid, &thread)) {
        session_thread_at(adapter->session, 0, &thread);
    }
    adapter->stop.tid = adapter->judged.tid = thread.tid;
    adapter->judged.previous_instruction = thread.previous_instruction;

    json_t *event = json_pack("{sI sb}", "threadId", (json_int_t)thread.tid, "allThreadsStopped", true);
    explain_stop(adapter, event);
    adapter->stop.breakpoint = NULL;
    output_flush(&adapter->output);
    if (field_text(event, "description") != NULL) {
        wire_say(&adapter->wire, "%s.", field_text(event, "description"));
    }
    adapter->serve_pause(adapter);
    wire_event(&adapter->wire, "stopped", event);
}
