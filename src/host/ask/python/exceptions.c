/* `ask exceptions`: every exception that reached a Python frame, and where it was caught.
 *
 * The interpreter adds to a traceback in each frame that an exception reaches. That frame's `except` clauses
 * are then marked. One that neither comes to a clause nor reaches the next frame was swallowed by C in
 * between. */
#include "host/ask/engine/rows.h"
#include "host/ask/engine/verb.h"
#include "host/ask/python/subject.h"
#include "host/base/report.h"
#include "host/languages/python_bytecode.h"
#include "host/languages/python_exceptions.h"
#include "host/languages/python_repr.h"

#include <stdlib.h>
#include <string.h>

#define MOST_IN_FLIGHT 64
#define MOST_FRAMES 1024
#define FRAMES_FOR_TEXT 5
#define NO_TICKET UINT64_MAX

/* One that has not been seen to be caught. */
struct flight {
    uint64_t ticket;
    uint64_t instance;     /* or 0 */
    uint64_t frame;        /* the last that it reached */
    uint64_t frame_object; /* the same, as its traceback has it; or 0 */
    struct frame caller;   /* of that; without a place if there is none */
    bool is_interrupted;   /* by another, in a `finally` or an __exit__ */
};

struct flights {
    struct flight *items;
    size_t count;
    size_t capacity;
};

struct exceptions {
    struct byte_buffer row;
    struct frames frames;
};

static struct flights *flights_of(const struct tracer *tracer) {
    struct observed_thread *thread = walk_position(tracer->walk)->thread;
    return thread->data = thread->data != NULL ? thread->data : heap_allocate(sizeof(struct flights));
}

/* `catcher` is NULL if no clause caught it. */
static void land(struct tracer *tracer, struct flights *flights, struct flight *flight,
                 const struct frame *catcher) {
    const struct inquiry *inquiry = tracer->walk->inquiry;
    struct byte_buffer *row = &((struct exceptions *)tracer->context)->row;
    row->count = 0;
    if (catcher != NULL) {
        rows_add_either(inquiry, row, ",\"caught_by\":\"python\",\"caught\":", ", caught in ");
        rows_add_frame(inquiry, row, catcher);
    } else if (flight->caller.place != NULL && !flight->is_interrupted) {
        rows_add_either(inquiry, row, ",\"caught_by\":\"native\",\"caught\":", ", caught by C code under ");
        rows_add_frame(inquiry, row, &flight->caller);
    } else {
        rows_add_either(inquiry, row, ",\"caught_by\":null,\"caught\":null", ", not caught");
    }
    rows_add_either(inquiry, row, "}", "");
    if (flight->ticket != NO_TICKET) {
        row_queue_end(&tracer->walk->queue, flight->ticket, row);
    }
    memmove(flight, flight + 1, (size_t)(flights->items + --flights->count - flight) * sizeof *flight);
}

static struct flight *find_flight(const struct python *python, const struct flights *flights,
                                  struct python_exception exception) {
    const uint64_t instance = python_exception_instance(python, exception);
    const uint64_t frame_object = python_traceback_head(python, exception.traceback);
    for (size_t index = flights->count; index-- > 0;) {
        struct flight *flight = &flights->items[index];
        if (flight->instance != 0 ? flight->instance == instance : flight->frame_object == frame_object) {
            flight->instance = instance;
            return flight;
        }
    }
    return NULL;
}

static bool has_wanted_name(const char *names, const char *type) {
    const char *last = strrchr(type, '.') != NULL ? strrchr(type, '.') + 1 : type;
    for (const char *name = names; name != NULL;
         name = strchr(name, ',') != NULL ? strchr(name, ',') + 1 : NULL) {
        const size_t length = strcspn(name, ",");
        if ((strlen(type) == length && strncmp(name, type, length) == 0) ||
            (strlen(last) == length && strncmp(name, last, length) == 0)) {
            return true;
        }
    }
    return names == NULL;
}

static uint64_t begin_row(struct tracer *tracer, struct python_exception exception, uint64_t frame,
                          uint32_t unit) {
    struct exceptions *exceptions = tracer->context;
    struct walk *walk = tracer->walk;
    const struct inquiry *inquiry = walk->inquiry;
    struct byte_buffer *row = &exceptions->row;
    char *type = python_type_name(tracer->python, exception.type, false);
    if (!has_wanted_name(inquiry->question->name, type) || !python_wants_row(tracer, frame)) {
        free(type);
        return NO_TICKET;
    }
    char *message = python_exception_message(tracer->python, exception.type, exception.value);
    for (exceptions->frames.count = 0;
         frame != 0 && exceptions->frames.count < (inquiry_is_json(inquiry) ? MOST_FRAMES : FRAMES_FOR_TEXT);
         frame = python_frame_caller(tracer->python, frame), unit = PYTHON_STORED_UNIT) {
        const struct frame described = tracer_describe(tracer, frame, unit);
        VECTOR_PUSH(&exceptions->frames, described);
    }
    rows_begin(inquiry, row, walk_position(walk));
    rows_add_either(inquiry, row, ",\"type\":", "");
    rows_add_string(inquiry, row, type);
    rows_add_either(inquiry, row, ",\"message\":", *message != 0 ? ": " : "");
    rows_add_string(inquiry, row, message);
    rows_add_either(inquiry, row, ",\"stack\":", "  in ");
    rows_add_stack(inquiry, row, &exceptions->frames);
    free(type);
    free(message);
    return row_queue_begin(&walk->queue, walk_position(walk)->next_event, row);
}

static struct flight *take_off(struct tracer *tracer, struct python_exception exception, uint64_t frame,
                               uint32_t unit) {
    struct flights *flights = flights_of(tracer);
    const uint64_t instance = python_exception_instance(tracer->python, exception);
    struct flight *ended = NULL;
    VECTOR_EACH(flight, flights) {
        const bool is_oldest = flights->count >= MOST_IN_FLIGHT &&
                               (ended == NULL || (ended->is_interrupted && !flight->is_interrupted));
        if (instance != 0 && flight->instance == instance) {
            ended = flight; /* its memory holds another now */
            break;
        }
        ended = is_oldest ? flight : ended;
    }
    if (ended != NULL) {
        land(tracer, flights, ended, NULL);
    }
    const struct flight flight = {.ticket = begin_row(tracer, exception, frame, unit), .instance = instance};
    VECTOR_PUSH(flights, flight);
    return &flights->items[flights->count - 1];
}

static void reach(struct tracer *tracer, struct flight *flight, uint64_t frame, uint64_t frame_object) {
    const uint64_t caller = python_frame_caller(tracer->python, frame);
    struct traced_code *code = tracer_code(tracer, python_frame_code(tracer->python, frame));
    *flight = (struct flight){flight->ticket, flight->instance, frame, frame_object, .is_interrupted = false};
    if (caller != 0) {
        flight->caller = tracer_describe(tracer, caller, PYTHON_STORED_UNIT);
    }
    if (code != NULL && code->data == NULL) {
        code->data = code;
        tracer_mark_spots(tracer, code, SPOT_CATCH | SPOT_ASYNC_END | SPOT_RERAISE, MARK_LIVE);
    }
}

static uint64_t present_thread(const struct tracer *tracer) {
    return python_thread(tracer->python, tracer->registers->value[FS_BASE]);
}

/* An import trims its own frames from a traceback, which may leave none. */
static void take_traceback(struct tracer *tracer) {
    const struct python *python = tracer->python;
    const uint64_t thread = present_thread(tracer);
    const uint64_t frame = python_thread_frame(python, thread);
    const struct python_exception raised = python_raised_in(python, thread);
    if (frame == 0 || raised.type == 0) {
        return;
    }
    const char role =
        python_role_at(python, frame, tracer_describe(tracer, frame, PYTHON_STORED_UNIT).address);
    const bool is_new = role == ROLE_RAISE ||
                        (python_kind_of(python, raised.traceback) != PYTHON_OTHER && role != ROLE_IMPORT);
    struct flight *flight = is_new ? NULL : find_flight(python, flights_of(tracer), raised);
    const uint64_t handled = python_handled_in(python, thread);
    struct flight *outer =
        handled == 0 ? NULL : find_flight(python, flights_of(tracer), python_exception_of(python, handled));
    if (outer != NULL && outer != flight && outer->frame == frame) {
        outer->is_interrupted = true;
    }
    reach(tracer, flight != NULL ? flight : take_off(tracer, raised, frame, PYTHON_STORED_UNIT), frame,
          tracer->registers->value[RDI]);
}

static void take_hit(struct tracer *tracer, const struct bytecode_hit *hit) {
    const struct python *python = tracer->python;
    struct flights *flights = flights_of(tracer);
    const struct python_exception handled =
        python_exception_of(python, python_handled_in(python, present_thread(tracer)));
    struct flight *flight = handled.value != 0 ? find_flight(python, flights, handled) : NULL;
    if ((hit->spots & SPOT_ASYNC_END) != 0) {
        flight = flights->count > 0 && flights->items[flights->count - 1].frame == hit->frame
                     ? &flights->items[flights->count - 1]
                     : NULL;
    }
    if ((hit->spots & SPOT_RERAISE) != 0) {
        if (flight == NULL && handled.value != 0) {
            reach(tracer, take_off(tracer, handled, hit->frame, hit->unit), hit->frame, 0);
        }
    } else if (flight != NULL && flight->frame == hit->frame) {
        const struct frame catcher = tracer_describe(tracer, hit->frame, hit->unit);
        land(tracer, flights, flight, &catcher);
    }
}

static void end_thread(void *walk, struct observed_thread *thread) {
    struct flights *flights = thread->data;
    if (flights != NULL) {
        while (flights->count > 0) {
            land(tracer_of(walk), flights, flights->items, NULL);
        }
        free(flights->items);
        free(flights);
        thread->data = NULL;
    }
}

static void answer(struct inquiry *inquiry) {
    static const struct tracing tracing = {.needs.sees_exceptions = true,
                                           .hit = take_hit,
                                           .traceback = take_traceback,
                                           .calls.end_thread = end_thread};
    struct exceptions exceptions = {0};
    inquiry->has_rows = true;
    if (!tracer_is_wanted(inquiry)) {
        inquiry_note(inquiry, "no process ran Python, and only its exceptions are listed; for C++, ask for "
                              "`calls __cxa_throw`");
    } else if (python_check_expressions(inquiry)) {
        tracer_run(inquiry, &tracing, &exceptions, NULL);
    }
    free(exceptions.row.items);
    free(exceptions.frames.items);
}

const struct verb exceptions_verb = {"exceptions", NULL, TAKES_ROWS | TAKES_CONDITION | TAKES_NAME, answer};
