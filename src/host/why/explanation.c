#include "host/why/explanation.h"

#include "host/ask/engine/interpreted.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define MOST_VALUES 24
#define LONGEST_VALUE 400

const char *failure_kind_name(enum failure_kind kind) {
    static const char *const names[] = {[FAILURE_SIGNAL] = "signal",
                                        [FAILURE_HANG] = "hang",
                                        [FAILURE_EXIT] = "exit",
                                        [FAILURE_EXCEPTION] = "exception"};
    return names[kind];
}

const char *cause_name(enum cause cause) {
    static const char *const names[] = {[CAUSE_UNKNOWN] = "unknown",
                                        [CAUSE_USE_AFTER_FREE] = "use-after-free",
                                        [CAUSE_DOUBLE_FREE] = "double-free",
                                        [CAUSE_HEAP_OVERFLOW] = "heap-overflow",
                                        [CAUSE_STACK_OVERFLOW] = "stack-overflow",
                                        [CAUSE_NULL_POINTER] = "null-pointer",
                                        [CAUSE_BAD_VALUE] = "bad-value",
                                        [CAUSE_UNINITIALISED] = "uninitialised",
                                        [CAUSE_DATA_RACE] = "data-race",
                                        [CAUSE_DEADLOCK] = "deadlock",
                                        [CAUSE_LOST_WAKEUP] = "lost-wakeup",
                                        [CAUSE_SIGNAL_FROM_OUTSIDE] = "signal-from-outside"};
    return names[cause];
}

static bool begins_with_any(const char *text, const char *const *prefixes) {
    for (; text != NULL && *prefixes != NULL; prefixes++) {
        if (strncmp(text, *prefixes, strlen(*prefixes)) == 0) {
            return true;
        }
    }
    return false;
}

/* Names that begin with two underscores are reserved for the implementation. */
static bool is_of_language(const struct place *place) {
    static const char *const files[] = {
        "/usr/include/", "/usr/lib/gcc/", "/usr/lib/llvm", "/rustc/", "/rust/deps/", "/usr/src/rustc", NULL};
    static const char *const functions[] = {
        "std::",   "core::",     "alloc::",           "<std::", "<core::", "<alloc::", "__",
        "_Unwind", "rust_panic", "rust_begin_unwind", NULL};
    return begins_with_any(place->file, files) || begins_with_any(place->function, functions);
}

/* Python names a file in angle brackets if it has made the code up, as for a dataclass. Its own extension
 * modules are in lib-dynload. */
bool frame_is_own(const struct frame *frame) {
    if (frame->activation != 0) {
        return !interpreted_is_of_system(frame) && *frame->place->file != '<';
    }
    return frame->code.module != NULL && !module_is_of_system(frame->code.module) &&
           !is_of_language(frame->place) && strstr(module_path(frame->code.module), "/lib-dynload/") == NULL;
}

/* In a static program, the library is what has no lines. */
const struct frame *stack_own_frame(const struct frames *stack) {
    const struct frame *without_line = NULL;
    VECTOR_EACH(frame, stack) {
        if (frame_is_own(frame) && frame->place->file != NULL) {
            return without_line != NULL && without_line->code.module != frame->code.module ? without_line
                                                                                           : frame;
        }
        without_line = without_line == NULL && frame_is_own(frame) ? frame : without_line;
    }
    return without_line != NULL ? without_line : stack->count > 0 ? stack->items : NULL;
}

const struct frame *stack_interpreted_frame(const struct frames *stack) {
    const struct frame *innermost = NULL;
    VECTOR_EACH(frame, stack) {
        if (frame->activation != 0 && frame_is_own(frame)) {
            return frame;
        }
        innermost = innermost == NULL && frame->activation != 0 ? frame : innermost;
    }
    return innermost;
}

static void forget_stack(struct step *step) {
    step->stack.count = 0;
    pool_free(&step->places);
    step->places = (struct pool){0};
}

static const char *keep_text(struct step *step, const char *text) {
    return text != NULL ? pool_copy_text(&step->places, text, strlen(text)) : NULL;
}

/* An interpreted place lasts only as long as its interpreter. */
static const struct place *keep_place(struct step *step, const struct frame *frame) {
    if (frame->activation == 0) {
        return frame->place;
    }
    struct place *place = pool_allocate(&step->places, sizeof *place);
    *place = (struct place){keep_text(step, frame->place->function), keep_text(step, frame->place->file),
                            .line = frame->place->line};
    return place;
}

static void copy_stack(struct step *step, const struct frames *stack) {
    forget_stack(step);
    step->stack.is_cut = stack->is_cut;
    VECTOR_EACH(frame, stack) {
        VECTOR_PUSH(&step->stack, (struct frame){.code = frame->code,
                                                 .place = keep_place(step, frame),
                                                 .activation = frame->activation,
                                                 .address = frame->address,
                                                 .offset = frame->offset,
                                                 .is_tail_caller = frame->is_tail_caller,
                                                 .is_signal = frame->is_signal});
    }
}

static void forget_values(struct step *step) {
    VECTOR_EACH(value, &step->values) {
        free(value->name);
        free(value->value);
    }
    step->values.count = 0;
}

static bool has_value(const struct step *step, const char *name) {
    VECTOR_EACH(value, &step->values) {
        if (strcmp(value->name, name) == 0) {
            return true;
        }
    }
    return false;
}

static void add_value(struct step *step, const char *name, const struct byte_buffer *text) {
    VECTOR_PUSH(&step->values,
                (struct shown_value){heap_format("%s", name),
                                     heap_format("%.*s%s", (int)min_u64(text->count, LONGEST_VALUE),
                                                 text->count > 0 ? (char *)text->items : "",
                                                 text->count > LONGEST_VALUE ? "..." : "")});
}

/* A name that begins with @ is a temporary of pytest's. */
static void take_objects(struct step *step, struct interpreter *interpreter, const struct frame *frame) {
    struct named_objects variables = {0};
    struct byte_buffer text = {0};
    interpreter_variables(interpreter, frame, &variables);
    VECTOR_EACH(variable, &variables) {
        if (step->values.count < MOST_VALUES && *variable->name != '@') {
            text.count = 0;
            interpreter_print(interpreter, variable->object, &text);
            add_value(step, variable->name, &text);
        }
    }
    free(text.items);
    named_objects_free(&variables);
}

static void take_values(struct step *step, const struct visit *visit, const struct frame *frame) {
    const struct program *program = session_program(visit->session);
    const struct scope scope = scope_of_frame(visit->inquiry->modules, program->mappings, frame);
    struct named_bindings bindings = bindings_of_variables(&scope, true);
    struct byte_buffer text = {0};
    VECTOR_EACH(variable, &bindings) {
        if (step->values.count < MOST_VALUES && !has_value(step, variable->name) &&
            strncmp(variable->name, "__", 2) != 0) {
            text.count = 0;
            binding_print(variable->binding, program, frame, &text);
            add_value(step, variable->name, &text);
        }
        binding_free(variable->binding);
    }
    free(text.items);
    free(bindings.items);
}

/* A stack that the step has already is kept, unless it lacks an interpreter's frames. */
static void describe_thread(struct step *step, const struct visit *visit) {
    struct thread_view thread;
    struct frames frames = {0};
    bool is_unknown;
    const struct visit look = {.inquiry = visit->inquiry,
                               .session = visit->session,
                               .interpreter = interpreter_open(visit->inquiry->modules,
                                                               session_program(visit->session), &is_unknown)};
    if (session_find_thread(visit->session, step->tid, &thread)) {
        interpreted_unwind(&look, &thread, MOST_FRAMES_SHOWN, &frames);
    }
    if (step->stack.count == 0 || stack_interpreted_frame(&frames) != NULL) {
        copy_stack(step, &frames);
    }
    const struct frame *own = stack_own_frame(&frames);
    const struct frame *shown = stack_own_frame(&step->stack);
    forget_values(step);
    if (own != NULL && own->activation != 0) {
        take_objects(step, look.interpreter, own);
    } else if (own != NULL && frame_is_own(own) && own->place->instance == shown->place->instance) {
        take_values(step, visit, own);
    }
    step->has_values = true;
    interpreter_close(look.interpreter);
    free(frames.items);
}

void step_look(struct step *step, const struct visit *visit, uint32_t tid) {
    const struct moment moment = session_moment(visit->session);
    step->moment = moment_name_of(moment);
    step->next_event = moment.event + 1;
    step->tid = tid != 0 ? tid : moment.tid;
    forget_stack(step);
    describe_thread(step, visit);
}

void step_free(struct step *step) {
    forget_values(step);
    forget_stack(step);
    free(step->values.items);
    free(step->stack.items);
    free(step->what);
}

static char *format_text(const char *format, va_list arguments) {
    char text[2048];
    vsnprintf(text, sizeof text, format, arguments);
    return heap_format("%s", text);
}

static struct step *add(struct explanation *explanation, struct step step) {
    VECTOR_PUSH(&explanation->steps, step);
    return &explanation->steps.items[explanation->steps.count - 1];
}

struct step *explanation_add_here(struct explanation *explanation, const struct visit *visit, uint32_t tid,
                                  const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    struct step step = {.what = format_text(format, arguments)};
    va_end(arguments);
    step_look(&step, visit, tid);
    return add(explanation, step);
}

struct step *explanation_add_seen(struct explanation *explanation, struct moment_name moment,
                                  uint64_t next_event, uint32_t tid, const struct frames *stack,
                                  const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    struct step step = {
        .what = format_text(format, arguments), .moment = moment, .next_event = next_event, .tid = tid};
    va_end(arguments);
    if (stack != NULL) {
        copy_stack(&step, stack);
    }
    return add(explanation, step);
}

void explanation_conclude(struct explanation *explanation, enum cause cause, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *summary = format_text(format, arguments);
    va_end(arguments);
    free(explanation->summary);
    explanation->summary = summary;
    explanation->cause = cause;
}

static bool is_before(const struct step *first, const struct step *second) {
    return first->moment.pid == second->moment.pid ? moment_name_is_before(first->moment, second->moment)
                                                   : first->next_event < second->next_event;
}

/* Steps at one moment keep their order, which qsort does not promise. */
static void sort(struct explanation *explanation) {
    struct step *steps = explanation->steps.items;
    for (size_t sorted = 1; sorted < explanation->steps.count; sorted++) {
        size_t place = sorted;
        for (size_t index = sorted; index-- > 0;) {
            if (is_before(&steps[sorted], &steps[index])) {
                place = index;
            } else if (steps[index].moment.pid == steps[sorted].moment.pid) {
                break;
            }
        }
        const struct step moved = steps[sorted];
        memmove(steps + place + 1, steps + place, (sorted - place) * sizeof *steps);
        steps[place] = moved;
    }
}

void explanation_complete(struct explanation *explanation, struct visit *visit, bool wants_values) {
    const bool is_interpreted = stack_interpreted_frame(&explanation->failure.stack) != NULL;
    sort(explanation);
    VECTOR_EACH(step, &explanation->steps) {
        if (!step->has_values && (wants_values || is_interpreted || step->stack.count == 0) &&
            !visit->inquiry->is_over && visit_move(visit, step->moment, 0)) {
            describe_thread(step, visit);
        }
    }
}

void explanation_free(struct explanation *explanation) {
    VECTOR_EACH(step, &explanation->steps) {
        step_free(step);
    }
    step_free(&explanation->failure);
    free(explanation->steps.items);
    free(explanation->program);
    free(explanation->message);
    free(explanation->summary);
}
