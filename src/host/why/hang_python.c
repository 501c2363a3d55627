#include "host/why/hang_python.h"

#include "host/ask/engine/call_tracker.h"
#include "host/ask/engine/pieces.h"
#include "host/base/path.h"
#include "host/languages/python_expression.h"
#include "host/languages/python_listing.h"
#include "host/why/python/operands.h"

#include <stdlib.h>
#include <string.h>

#define MOST_FRAMES_TRIED 16
#define MOST_METHODS 64
#define OPERANDS_READ 8

enum { TYPE_METHODS = 232, METHOD_FUNCTION = 8, METHOD_BYTES = 32 };

static bool is_among(const char *name, const char *const *names) {
    while (*names != NULL && strcmp(name, *names) != 0) {
        names++;
    }
    return *names != NULL;
}

static bool is_lock(const struct python *python, uint64_t object) {
    char *type = python_type_name(python, python_type_of(python, object), true);
    const bool is_one = is_among(type, (const char *[]){"_thread.lock", "_thread.RLock", NULL});
    free(type);
    return is_one;
}

/* Gives the operands of the instruction that a frame is within, and the source's name for the first. */
static char *read_operands(const struct python *python, const struct frame *frame,
                           uint64_t operands[OPERANDS_READ]) {
    struct python_listing listing;
    char *name = NULL;
    if (python_listing_read(python, python_frame_code(python, frame->activation), &listing)) {
        uint32_t index = python_listing_index(
            &listing, (uint32_t)((frame->address - listing.code.units) / PYTHON_UNIT_BYTES));
        index += listing.operations.items[index].action == ACTION_PREPARE_CALL &&
                 index + 1 < listing.operations.count;
        const struct python_operation *operation = &listing.operations.items[index];
        const int count = python_operand_count(operation);
        const uint64_t stack = python_frame_stack(python, frame->activation);
        for (int place = 0; place < count && place < OPERANDS_READ && count <= operation->depth; place++) {
            operands[place] = object_behind_method(
                python,
                python_referent(python, stack + (uint64_t)(operation->depth - count + place) * sizeof stack));
        }
        name = python_spell_operand(python, &listing, index, count - 1);
    }
    python_listing_free(&listing);
    return name;
}

/* What the program's own line calls the object that it waits for. */
static char *name_of_wait(struct python *python, uint64_t activation) {
    for (unsigned count = 0; activation != 0 && count < MOST_FRAMES_TRIED;
         count++, activation = python_frame_caller(python, activation)) {
        const struct frame frame = python_describe_frame(python, activation, PYTHON_STORED_UNIT);
        if (frame.place->file != NULL && !interpreter_file_is_of_system(frame.place->file)) {
            return read_operands(python, &frame, (uint64_t[OPERANDS_READ]){0});
        }
    }
    return NULL;
}

static void note_methods(const struct python *python, uint64_t lock, struct python_lock *found) {
    static const char *const taking[] = {"acquire", "acquire_lock", "__enter__", "_acquire_restore", NULL};
    static const char *const releasing[] = {"release", "release_lock", "__exit__", "_release_save", NULL};
    uint64_t method = python_word(python, python_type_of(python, lock) + TYPE_METHODS);
    *found = (struct python_lock){lock, python_symbol(python, "_Py_FalseStruct"), .method_count = 0};
    for (unsigned count = 0; count < MOST_METHODS && python_word(python, method) != 0;
         count++, method += METHOD_BYTES) {
        char *name = python_c_text(python, python_word(python, method));
        if ((is_among(name, taking) || is_among(name, releasing)) &&
            found->method_count < COUNT_OF(found->methods)) {
            found->methods[found->method_count++] =
                (struct python_lock_method){python_word(python, method + METHOD_FUNCTION),
                                            is_among(name, taking), strcmp(name, "_release_save") == 0};
        }
        free(name);
    }
}

/* The threading module makes its other waits out of locks that nobody holds in the usual sense. */
static enum wait_kind kind_of_wait(struct python *python, const struct frame *frame, uint32_t *joined) {
    static const char *const joining[] = {"join", "_wait_for_tstate_lock", "_shutdown", NULL};
    const struct place *place = frame->place;
    if (place->file == NULL || !interpreter_file_is_of_system(place->file) ||
        strcmp(path_last_component(place->file), "threading.py") != 0) {
        return WAIT_LOCK;
    }
    const char *dot = strrchr(place->function, '.');
    const char *function = dot != NULL ? dot + 1 : place->function;
    struct language_object identity;
    if (is_among(function, joining) &&
        python_evaluate(python, frame->activation, "self._native_id + 0", &identity)) {
        *joined = (uint32_t)identity.integer;
    }
    return is_among(function, joining)     ? WAIT_JOIN
           : strcmp(function, "wait") == 0 ? WAIT_CONDITION
                                           : WAIT_LOCK;
}

static void classify(struct python *python, uint64_t activation, struct waiter *waiter) {
    const struct frame frame = python_describe_frame(python, activation, PYTHON_STORED_UNIT);
    uint64_t operands[OPERANDS_READ] = {0};
    uint32_t joined = 0;
    const enum wait_kind kind = kind_of_wait(python, &frame, &joined);
    uint64_t lock = 0;
    free(read_operands(python, &frame, operands));
    for (size_t index = 0; index < OPERANDS_READ && lock == 0; index++) {
        lock = is_lock(python, operands[index]) ? operands[index] : 0;
    }
    if (kind == WAIT_LOCK && lock == 0) {
        return;
    }
    free(waiter->name);
    waiter->name = name_of_wait(python, activation);
    waiter->kind = kind;
    waiter->owner = joined;
    waiter->may_be_owner = 0;
    waiter->word = (struct word){kind != WAIT_JOIN ? lock : 0, .rule = HELD_BY_CALLS};
    waiter->is_python = true;
    if (kind == WAIT_LOCK) {
        note_methods(python, lock, &waiter->lock);
    }
}

/* Returns 0 if the visit's thread runs no Python. The caller closes the interpreter either way. */
static uint64_t open_frame(const struct visit *visit, struct interpreter **interpreter) {
    bool is_unknown;
    *interpreter = interpreter_open(visit->inquiry->modules, session_program(visit->session), &is_unknown);
    const struct python *python = *interpreter != NULL ? interpreter_python(*interpreter) : NULL;
    const uint64_t thread =
        python != NULL ? python_thread(python, visit->thread.registers.value[FS_BASE]) : 0;
    return thread != 0 ? python_thread_frame(python, thread) : 0;
}

void hang_python_classify(struct waiter *waiter, struct visit *visit) {
    struct interpreter *interpreter;
    const uint64_t frame = open_frame(visit, &interpreter);
    if (frame != 0) {
        classify(interpreter_python(interpreter), frame, waiter);
    }
    interpreter_close(interpreter);
}

char *hang_python_name(const struct visit *visit) {
    struct interpreter *interpreter;
    const uint64_t frame = open_frame(visit, &interpreter);
    char *name = frame != 0 ? name_of_wait(interpreter_python(interpreter), frame) : NULL;
    interpreter_close(interpreter);
    return name;
}

static bool is_its_lock(const struct walk *walk, const struct waiter *waiter, uint64_t object) {
    const struct position *position = walk_position(walk);
    return waiter->lock.object == object && object != 0 &&
           position->replica->image->stream == waiter->image &&
           (position->thread->pid == waiter->process->pid ||
            (position->thread->pid == waiter->process->parent &&
             position->next_event <= waiter->forked.next_event));
}

static bool enter(struct walk *walk, struct tracked_call *call, const struct sighting *sighting) {
    const struct python_lock_method *method = call->function->data;
    bool is_wanted = false;
    call->data[0] = sighting->frame.registers.value[RDI];
    VECTOR_EACH(waiter, &((struct hang *)walk->context)->waiters) {
        if (is_its_lock(walk, waiter, call->data[0])) {
            is_wanted = method->takes;
            waiter->lock.depth =
                method->releases_all ? 0 : waiter->lock.depth - (!method->takes && waiter->lock.depth > 0);
        }
    }
    return is_wanted;
}

/* The step is the return, as others may have held the lock for all of the call. */
static void leave(struct walk *walk, const struct tracked_call *call, const struct sighting *sighting) {
    const struct position *position = walk_position(walk);
    const uint64_t result = sighting != NULL ? sighting->frame.registers.value[RAX] : 0;
    struct deed deed = {position->moment, position->next_event, position->thread->tid};
    deed.moment.steps -= deed.moment.steps > 0;
    VECTOR_EACH(waiter, &((struct hang *)walk->context)->waiters) {
        if (!is_its_lock(walk, waiter, call->data[0]) || result == 0 || result == waiter->lock.refusal) {
            continue;
        }
        if (waiter->holds.count == 0 || waiter->holds.items->tid != deed.tid || waiter->lock.depth == 0) {
            waiter->holds.count = waiter->lock.depth = 0;
            VECTOR_PUSH(&waiter->holds, (struct hold){deed.moment.pid, deed.tid, .taken = deed});
        }
        waiter->lock.depth++;
    }
}

static void meet_code(void *context, struct code_group *group) {
    static const struct call_kind taking = {.is_seen_at_entry = true, .enter = enter, .leave = leave};
    static const struct call_kind releasing = {.is_seen_at_entry = true, .enter = enter};
    struct walk *walk = context;
    VECTOR_EACH(waiter, &((struct hang *)walk->context)->waiters) {
        for (struct python_lock_method *method = waiter->lock.methods;
             method < waiter->lock.methods + waiter->lock.method_count; method++) {
            if (method->address >= group->mapping.start && method->address < group->mapping.end &&
                python_is_in(walk_code_of(group).module)) {
                call_tracker_add_address(walk, group, method->address, method->takes ? &taking : &releasing,
                                         method);
            }
        }
    }
}

static bool observes(void *context, const struct turn *turn) {
    struct walk *walk = context;
    walk->tour.is_over |= turn->event->number > ((const struct hang *)walk->context)->end;
    return true;
}

static void before_event(void *context, const struct event_record *event) {
    const struct position *position = walk_position(context);
    hang_note_exit(((struct walk *)context)->context, event,
                   (struct deed){position->moment, position->next_event, position->thread->tid});
}

bool hang_python_trace_back(struct hang *hang) {
    struct inquiry *inquiry = hang->visit->inquiry;
    bool is_needed = false;
    VECTOR_EACH(waiter, &hang->waiters) {
        is_needed |= waiter->lock.object != 0;
    }
    if (is_needed) {
        visit_leave(hang->visit);
        pieces_walk(inquiry, &(struct walk_plan){.calls = {.observes = observes,
                                                           .meet_code = meet_code,
                                                           .hit = points_hit,
                                                           .before_event = before_event,
                                                           .end_thread = call_tracker_end_thread},
                                                 .finish = call_tracker_close,
                                                 .context = hang});
    }
    return !inquiry->is_over;
}
