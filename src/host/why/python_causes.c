#include "host/why/python_causes.h"

#include "host/ask/engine/interpreted.h"
#include "host/ask/python/ending.h"
#include "host/ask/python/tracer.h"
#include "host/base/report.h"
#include "host/languages/python_exceptions.h"
#include "host/languages/python_repr.h"
#include "host/why/python/lengths.h"
#include "host/why/python_races.h"

#include <stdlib.h>
#include <string.h>

#define MOST_MOVES 1200
#define MOVES_FOR_RACES 1200
#define MOST_CALLERS_TRIED 3

struct inquest {
    struct visit *visit;
    struct explanation *explanation;
    struct rewind rewind;
    struct origins origins;
    bool is_sure; /* the values that were followed are those by which it failed */
};

static void inquest_open(struct inquest *inquest, struct visit *visit, struct explanation *explanation,
                         const struct frame *frame) {
    *inquest = (struct inquest){
        visit, explanation, rewind_open(visit, MOST_MOVES), {.rewind = &inquest->rewind}, true};
    const char *file = frame->place->file != NULL ? frame->place->file : "";
    inquest->origins.own_file = pool_copy_text(&inquest->origins.texts, file, strlen(file));
}

static void inquest_close(struct inquest *inquest) {
    origins_close(&inquest->origins);
    rewind_close(&inquest->rewind);
}

static void tell_hops(struct inquest *inquest, const char *subject) {
    const struct origins *origins = &inquest->origins;
    struct explanation *explanation = inquest->explanation;
    const struct hop *guilty = &origins->hops.items[origins->guilty - 1];
    python_add_step(explanation, &guilty->point, guilty->what)->is_guilty = true;
    VECTOR_EACH(hop, &origins->hops) {
        if (hop->what != NULL) {
            python_add_step(explanation, &hop->point, hop->what);
        }
    }
    const struct python_code *code = &guilty->point.listing->code;
    const bool is_made_elsewhere = guilty->kind == HOP_LOCAL && !hops_is_own(origins, code->file);
    char *who = guilty->point.tid != explanation->failure.tid
                    ? heap_format(" in thread %u", guilty->point.tid)
                    : NULL;
    subject = subject != NULL ? subject : guilty->subject != NULL ? guilty->subject : "the value";
    explanation_conclude(
        explanation, inquest->is_sure ? CAUSE_BAD_VALUE : CAUSE_UNKNOWN, "%s was %s; %s %s%s", subject,
        guilty->value, is_made_elsewhere ? "the program" : code->name, guilty->what, who != NULL ? who : "");
    free(who);
    if (inquest->rewind.moves_left == 0) {
        inquiry_note(inquest->visit->inquiry, "some values were not followed all the way; `reprise why --at "
                                              "MOMENT EXPRESSION` goes on from a step");
    }
}

/* A function that always raises was called for a reason, which lies in its caller. */
static void follow_tests(struct inquest *inquest, struct python_point point) {
    struct rewind *rewind = &inquest->rewind;
    for (unsigned count = 0;
         count < MOST_CALLERS_TRIED && hops_is_own(&inquest->origins, point.listing->code.file); count++) {
        const uint64_t caller =
            rewind_go_to(rewind, point.time) ? python_frame_caller(rewind->python, point.frame) : 0;
        if (origins_add_tests(&inquest->origins, point, 0)) {
            origins_follow(&inquest->origins);
            return;
        }
        if (!rewind_go_to(rewind, point.time) || !rewind_to_point(rewind, point.tid, caller, &point)) {
            return;
        }
    }
}

/* If None or a divisor has a story, the other operands have no part in it. */
static void follow_likeliest_first(struct origins *origins, char action) {
    const size_t count = origins->leads.count;
    if (count > 1 && (action == ACTION_DIVIDE ||
                      python_kind_of(origins->rewind->python,
                                     origins->leads.items[count - 1].object.address) == PYTHON_NONE)) {
        struct lead *all = heap_copy(origins->leads.items, count * sizeof *all);
        origins->leads.items[0] = all[count - 1];
        origins->leads.count = 1;
        origins_follow(origins);
        for (size_t index = 0; origins->guilty == 0 && index + 1 < count; index++) {
            VECTOR_PUSH(&origins->leads, all[index]);
        }
        free(all);
    }
    origins_follow(origins);
}

static void follow_failure(struct inquest *inquest, uint64_t frame, bool is_exit, bool has_context) {
    struct origins *origins = &inquest->origins;
    struct python_point point;
    if (!rewind_to_point(&inquest->rewind, inquest->visit->thread.tid, frame, &point)) {
        return;
    }
    const char action = point_operation(&point)->action;
    if (action != ACTION_RAISE) {
        origins_add_operands(origins, &point, 0);
        if (action == ACTION_LOAD_ITEM || action == ACTION_LOAD_ATTRIBUTE) {
            lengths_find_removal(origins, &point);
        }
        follow_likeliest_first(origins, action);
    }
    if (origins->guilty == 0 && !has_context) {
        inquest->is_sure = action == ACTION_RAISE || is_exit;
        follow_tests(inquest, point);
    }
}

/* "KeyError: 'x'", on the heap, for a visit that stands at a raising. */
static char *describe_exception(const struct visit *visit, char **type) {
    const struct python *python = interpreter_python(visit->interpreter);
    const struct python_exception raised =
        python_raised_in(python, python_thread(python, visit->thread.registers.value[FS_BASE]));
    char *message = python_exception_message(python, raised.type, raised.value);
    *type = python_type_name(python, raised.type, false);
    char *whole = heap_format("%s%s%s", *type, *message != 0 ? ": " : "", message);
    free(message);
    return whole;
}

static void make_headline(const struct visit *visit, const struct python_ending *ending, char *message,
                          const char *type, struct explanation *explanation) {
    if (!ending->is_exit || explanation->failure.what == NULL) {
        free(explanation->failure.what);
        explanation->failure.what = heap_format("%s %s%s", ending->is_uncaught ? "died of" : "failed with",
                                                type, ending->is_uncaught ? ", raised" : "");
        explanation->kind = FAILURE_EXCEPTION;
    }
    explanation->message = message;
    if (explanation->program == NULL) {
        explanation->program = heap_format("%s", session_image(visit->session)->arguments);
    }
    step_look(&explanation->failure, visit, visit->thread.tid);
}

/* Returns whether the cause is still to be sought, in the exception that was being handled. */
static bool explain_raising(struct visit *visit, const struct python_ending *ending, size_t index,
                            struct explanation *explanation) {
    char *type;
    char *message = describe_exception(visit, &type);
    explanation_add_here(explanation, visit, visit->thread.tid, "raised %s", type);
    if (index == 0) {
        make_headline(visit, ending, message, type, explanation);
    } else {
        free(message);
    }
    const bool is_too_deep = strcmp(type, "RecursionError") == 0;
    const struct frame *frame = stack_interpreted_frame(&visit->frames);
    free(type);
    if (is_too_deep && frame != NULL) {
        explanation_conclude(explanation, CAUSE_STACK_OVERFLOW,
                             "%s was called past Python's limit on the depth of calls",
                             frame->place->function);
    }
    if (is_too_deep || frame == NULL) {
        return false;
    }
    struct inquest inquest;
    inquest_open(&inquest, visit, explanation, frame);
    follow_failure(&inquest, frame->activation, ending->is_exit && index == 0,
                   index + 1 < MOST_CHAINED && ending->chain[index + 1].moment.pid != 0);
    const bool is_explained = inquest.origins.guilty != 0;
    if (is_explained) {
        tell_hops(&inquest, NULL);
        inquest.rewind.moves_left = MOVES_FOR_RACES;
        if (ending->has_threads && inquest.is_sure &&
            !python_find_interleaving(&inquest.origins, explanation)) {
            python_find_lost_update(&inquest.origins, explanation);
        }
    }
    inquest_close(&inquest);
    return !is_explained;
}

bool python_explain_failure(struct visit *visit, uint32_t pid, const struct moment_name *wanted,
                            struct explanation *explanation) {
    struct python_ending ending;
    if (!tracer_is_wanted(visit->inquiry)) {
        return false;
    }
    if (!python_ending_find(visit, pid, wanted, wanted == NULL, &ending)) {
        return true;
    }
    for (size_t index = 0; index < MOST_CHAINED && ending.chain[index].moment.pid != 0 &&
                           python_visit_move(visit, ending.chain[index].moment, ending.chain[index].tid) &&
                           visit->interpreter != NULL && explain_raising(visit, &ending, index, explanation);
         index++) {
    }
    return ending.chain->moment.pid != 0;
}

void python_explain_value(struct visit *visit, const struct frame *frame, struct language_object value,
                          struct explanation *explanation) {
    const char *expression = visit->inquiry->question->subject;
    if (value.kind != OBJECT_IN_MEMORY || value.slot == 0) {
        failure_note("'%s' is not kept anywhere, so there is nothing to follow; name a variable, an "
                     "attribute or an entry that it is made from",
                     expression);
        inquiry_fail(visit->inquiry, INQUIRY_BAD_QUESTION);
        return;
    }
    struct inquest inquest;
    inquest_open(&inquest, visit, explanation, frame);
    inquest.is_sure = false;
    origins_add_value(&inquest.origins, visit->thread.tid, frame->activation, value);
    origins_follow(&inquest.origins);
    if (inquest.origins.guilty != 0) {
        tell_hops(&inquest, expression);
    }
    inquest_close(&inquest);
}
