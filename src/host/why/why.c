#include "host/why/why.h"

#include "host/ask/engine/interpreted.h"
#include "host/ask/python/ending.h"
#include "host/base/report.h"
#include "host/session/start.h"
#include "host/why/causes.h"
#include "host/why/failure.h"
#include "host/why/hang.h"
#include "host/why/json.h"
#include "host/why/page.h"
#include "host/why/python_causes.h"
#include "host/why/text.h"

#include <stdlib.h>

static bool find_process(struct inquiry *inquiry, const char *name, struct failed_process *failed) {
    struct start start;
    const enum start_outcome outcome =
        start_find(inquiry->trace, &(struct start_request){.process = name}, &start);
    if (outcome != START_FOUND) {
        return inquiry_fail(inquiry, outcome == START_NOT_FOUND ? INQUIRY_BAD_QUESTION : INQUIRY_BAD_TRACE);
    }
    *failed = name != NULL ? failed_process_judge(inquiry->trace, start.debuggee.process)
                           : failed_process_find(inquiry->trace);
    return true;
}

static bool was_stopped(const struct explanation *explanation, const struct visit *visit,
                        const struct trace_process *process) {
    const siginfo_t *signal = &visit->thread.signal;
    return explanation->kind == FAILURE_HANG ||
           (explanation->kind == FAILURE_SIGNAL && explanation->signal != SIGPIPE &&
            (signal->si_signo != explanation->signal || !process_raised(process, signal)));
}

/* Returns false for a process that was still running, and had not hung. */
static bool explain_process(struct explanation *explanation, struct visit *visit,
                            const struct trace_process *process) {
    if (!failure_go_to(explanation, visit, process) ||
        (was_stopped(explanation, visit, process) && hang_explain(explanation, visit, process))) {
        return true;
    }
    if (explanation->kind == FAILURE_HANG) {
        explanation_free(explanation);
        *explanation = (struct explanation){0};
        return false;
    }
    if (!visit->inquiry->is_over) {
        causes_explain_failure(visit, explanation);
    }
    return true;
}

static void explain_failure(struct explanation *explanation, struct visit *visit, const char *name) {
    struct inquiry *inquiry = visit->inquiry;
    struct failed_process failed = {0};
    if (!find_process(inquiry, name, &failed) || failed.process == NULL || failed.sign == FAILED_NOT) {
        return;
    }
    if (name == NULL) {
        failure_note_others(inquiry, failed.process);
    }
    if (explain_process(explanation, visit, failed.process)) {
        return;
    }
    const struct trace_process *forebear = name == NULL ? failed.process : NULL;
    while (forebear != NULL && !forebear->has_status) {
        forebear = process_parent(inquiry->trace, forebear);
    }
    if (forebear != NULL && forebear->status != 0) {
        explain_process(explanation, visit, forebear);
    } else {
        inquiry_note(inquiry, "process %u was still running when the recording ended, and had not hung",
                     failed.process->pid);
    }
}

static void explain_value(struct explanation *explanation, struct visit *visit, struct inquiry *inquiry) {
    const char *subject = inquiry->question->subject;
    const struct frame *frame;
    struct language_object object;
    struct byte_buffer value = {0};
    if (!python_visit_open(visit, inquiry)) {
        return;
    }
    const bool is_interpreted = interpreted_evaluate(visit, subject, &frame, &object);
    struct binding *binding =
        is_interpreted || inquiry_has_failed(inquiry) ? NULL : visit_bind(visit, subject, &frame);
    if (is_interpreted) {
        interpreter_print(visit->interpreter, object, &value);
    } else if (binding != NULL) {
        binding_print(binding, session_program(visit->session), frame, &value);
        binding_free(binding);
    } else {
        return;
    }
    explanation->program = heap_format("%s", session_image(visit->session)->arguments);
    explanation->failure.what =
        heap_format("had %s = %.*s", subject, (int)min_u64(value.count, 200), (char *)value.items);
    step_look(&explanation->failure, visit, visit->thread.tid);
    free(value.items);
    if (is_interpreted) {
        python_explain_value(visit, frame, object, explanation);
    } else if (visit_look(visit, visit->thread.tid)) {
        causes_explain_value(visit, subject, explanation);
    }
}

/* Without an expression, a moment can only be that of one of Python's exceptions. */
static void explain_moment(struct explanation *explanation, struct visit *visit, struct inquiry *inquiry) {
    const struct question *question = inquiry->question;
    const bool is_moment = question->at.pid != 0 && question->thread == 0 && !question->has_frame;
    if (is_moment && python_explain_failure(visit, question->at.pid, &question->at, explanation)) {
        return;
    }
    failure_note("--at, --thread and --frame say where an expression is meant; give one, as in `reprise why "
                 "'p->next'`, or give --at a moment from `reprise ask exceptions`");
    inquiry_fail(inquiry, INQUIRY_BAD_QUESTION);
}

static void show(const struct explanation *explanation, struct inquiry *inquiry) {
    if (inquiry->question->page != NULL && !page_write(explanation, inquiry->question->page)) {
        inquiry_fail(inquiry, INQUIRY_CANNOT_WRITE);
    } else if (inquiry_is_json(inquiry)) {
        inquiry_print_object(inquiry, explanation_json(explanation));
    } else {
        explanation_print(explanation, inquiry);
    }
}

/* -p chooses the failure. Its cause may lie in any process, so the walks are not to be narrowed. */
static void answer(struct inquiry *inquiry) {
    const struct question *asked = inquiry->question;
    struct question wide = *asked;
    struct explanation explanation = {0};
    struct visit visit = {.inquiry = inquiry};
    if (asked->subject != NULL) {
        explain_value(&explanation, &visit, inquiry);
    } else if (asked->at.pid != 0 || asked->thread != 0 || asked->has_frame) {
        explain_moment(&explanation, &visit, inquiry);
    } else {
        wide.process = NULL;
        inquiry->question = &wide;
        explain_failure(&explanation, &visit, asked->process);
        inquiry->question = asked;
    }
    explanation_complete(&explanation, &visit, asked->page != NULL);
    visit_close(&visit);
    if (!inquiry->is_over) {
        show(&explanation, inquiry);
    }
    explanation_free(&explanation);
}

const struct verb why_verb = {"why", "[EXPRESSION]", TAKES_PROCESS | TAKES_AT | TAKES_FRAME | TAKES_JSON,
                              answer};
