#include "host/why/why.h"

#include "host/base/names.h"
#include "host/why/causes.h"
#include "host/why/json.h"
#include "host/why/text.h"

static void explain(struct visit *visit, struct explanation *explanation) {
    const char *expression = visit->inquiry->question->subject;
    const int status = session_exit_status(visit->session);
    if (status == 0 && expression == NULL) {
        return;
    }
    explanation->kind = status < 0 ? FAILURE_SIGNAL : status > 0 ? FAILURE_EXIT : FAILURE_NONE;
    explanation->signal = status < 0 ? -status : 0;
    explanation->exit_code = status > 0 ? status : 0;
    explanation->program = heap_format("%s", session_image(visit->session)->arguments);
    explanation->failure.what = status < 0 ? heap_format("died of %s", signal_name(-status))
                                           : heap_format("exited with status %d", status);
    step_look(&explanation->failure, visit, visit->thread.tid);
    if (expression != NULL) {
        causes_explain_value(visit, expression, explanation);
    } else {
        causes_explain_failure(visit, explanation);
    }
}

static void answer(struct inquiry *inquiry) {
    struct explanation explanation = {0};
    struct visit visit;
    if (visit_open(&visit, inquiry)) {
        explain(&visit, &explanation);
        explanation_complete(&explanation, &visit, false);
    }
    visit_close(&visit);
    if (!inquiry->is_over && inquiry_is_json(inquiry)) {
        inquiry_print_object(inquiry, explanation_json(&explanation));
    } else if (!inquiry->is_over) {
        explanation_print(&explanation, inquiry);
    }
    explanation_free(&explanation);
}

const struct verb why_verb = {"why", "[EXPRESSION]", TAKES_PROCESS | TAKES_AT | TAKES_FRAME | TAKES_JSON,
                              answer};
