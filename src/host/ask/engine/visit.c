#include "host/ask/engine/visit.h"

#include "host/base/report.h"
#include "host/session/seek.h"
#include "host/session/session.h"
#include "host/trace/failed_process.h"

#include <stdlib.h>
#include <string.h>

/* In which a name is sought. */
#define MOST_FRAMES_TRIED 64

static bool should_stop(void *context, uint64_t event) {
    struct inquiry *inquiry = context;
    inquiry_tend(inquiry, event);
    return inquiry->is_over;
}

/* `process` tells apart those with one pid, and may be NULL. */
static bool arrive(struct visit *visit, struct start_request request, const struct trace_process *process) {
    struct inquiry *inquiry = visit->inquiry;
    struct session_options options = {.should_stop = should_stop, .context = inquiry};
    request.echo.is_quiet = true;
    request.saving = inquiry->question->saving;
    visit_leave(visit);
    const enum start_outcome found = start_find(inquiry->trace, &request, &options.start);
    if (found != START_FOUND) {
        return inquiry_fail(inquiry, found == START_NOT_FOUND ? INQUIRY_BAD_QUESTION : INQUIRY_BAD_TRACE);
    }
    options.start.debuggee.process = process != NULL ? process : options.start.debuggee.process;
    const enum session_outcome outcome = session_create(inquiry->trace, &options, &visit->session);
    if (outcome != SESSION_CREATED) {
        return inquiry_fail(inquiry, outcome == SESSION_BAD_TRACE ? INQUIRY_BAD_TRACE : INQUIRY_NO_RESOURCES);
    }
    const enum stop_reason reason = session_run_to_start(visit->session).reason;
    if (reason == STOPPED_BY_FAILURE || (reason == STOPPED_AT_END && request.at.pid != 0)) {
        return inquiry_fail(inquiry, reason == STOPPED_BY_FAILURE ? INQUIRY_BAD_TRACE : INQUIRY_BAD_QUESTION);
    }
    return !inquiry->is_over;
}

bool visit_look(struct visit *visit, uint32_t tid) {
    if (!session_find_thread(visit->session, tid != 0 ? tid : session_moment(visit->session).tid,
                             &visit->thread) &&
        (tid != 0 || !session_thread_at(visit->session, 0, &visit->thread))) {
        failure_note("process %u has no thread %u at that moment; `reprise ask stack` lists them",
                     session_moment(visit->session).pid, tid);
        return inquiry_fail(visit->inquiry, INQUIRY_BAD_QUESTION);
    }
    frames_unwind(visit->inquiry->modules, session_program(visit->session), &visit->thread.registers,
                  &visit->thread.xstate, MOST_FRAMES_SHOWN, &visit->frames);
    return true;
}

bool visit_move(struct visit *visit, struct moment_name moment, uint32_t tid) {
    if (visit->session == NULL) {
        return arrive(visit, (struct start_request){.at = moment}, NULL) && visit_look(visit, tid);
    }
    const enum stop_reason reason =
        session_seek(visit->session, (struct goal){.kind = GOAL_MOMENT, .moment = moment}).reason;
    if (reason != STOPPED_AT_GOAL) {
        return !visit->inquiry->is_over && inquiry_fail(visit->inquiry, INQUIRY_BAD_TRACE);
    }
    return visit_look(visit, tid);
}

bool visit_move_to_end(struct visit *visit, const struct trace_process *process, uint32_t tid) {
    char *pid = heap_format("%u", process->pid);
    const bool has_arrived = arrive(visit, (struct start_request){.process = pid, .is_end = true}, process);
    free(pid);
    return has_arrived && visit_look(visit, tid);
}

bool visit_open(struct visit *visit, struct inquiry *inquiry) {
    const struct question *question = inquiry->question;
    const struct trace_process *failed = question->at.pid == 0 && question->process == NULL
                                             ? failed_process_to_visit(inquiry->trace).process
                                             : NULL;
    const struct start_request request = {
        .process = question->process, .at = question->at, .is_end = question->at.pid == 0};
    *visit = (struct visit){.inquiry = inquiry};
    return failed != NULL ? visit_move_to_end(visit, failed, question->thread)
                          : arrive(visit, request, NULL) && visit_look(visit, question->thread);
}

void visit_leave(struct visit *visit) {
    if (visit->session != NULL) {
        session_destroy(visit->session);
        visit->session = NULL;
    }
}

void visit_close(struct visit *visit) {
    visit_leave(visit);
    interpreter_close(visit->interpreter);
    free(visit->frames.items);
}

const struct frame *visit_frame(const struct visit *visit) {
    const struct question *question = visit->inquiry->question;
    if (question->frame >= visit->frames.count) {
        failure_note("there is no frame %lu, as thread %u has %zu; `reprise ask stack` lists them",
                     question->frame, visit->thread.tid, visit->frames.count);
        inquiry_fail(visit->inquiry, INQUIRY_BAD_QUESTION);
        return NULL;
    }
    return &visit->frames.items[question->frame];
}

/* The distribution's libraries are asked last, since their locals would hide the program's names. */
struct binding *visit_bind(const struct visit *visit, const char *text, const struct frame **frame) {
    const struct frame *first = visit_frame(visit);
    struct expression *expression = first == NULL ? NULL : expression_parse(text);
    const size_t count =
        visit->inquiry->question->has_frame ? 1 : min_u64(visit->frames.count, MOST_FRAMES_TRIED);
    struct binding *binding = NULL;
    char *error = NULL;
    for (size_t tried = 0; expression != NULL && binding == NULL && tried < 2 * count; tried++) {
        *frame = first + (tried < count ? tried : tried - count);
        const bool is_own = (*frame)->code.module != NULL && !module_is_of_system((*frame)->code.module);
        if ((is_own || strchr(text, '$') != NULL) == (tried < count)) {
            const struct scope scope =
                scope_of_frame(visit->inquiry->modules, session_program(visit->session)->mappings, *frame);
            binding = binding_of_expression(expression, &scope);
            error = error != NULL ? error : heap_format("%s", failure_text());
        }
    }
    if (binding == NULL && error != NULL) {
        failure_note("%s", error);
    }
    if (binding == NULL) {
        inquiry_fail(visit->inquiry, INQUIRY_BAD_QUESTION);
    }
    if (expression != NULL) {
        expression_free(expression);
    }
    free(error);
    return binding;
}
