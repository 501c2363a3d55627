/* `ask writes`, for Python: every change to a variable, attribute or entry, for as long as its owner lives.
 *
 * A session goes back to the owner's making, and then forwards. It watches the value's slot, and the words
 * that say where that is. An object may be in pieces when one of those is written, so it is looked at again
 * only once the writer has come to its next instruction. */
#include "host/ask/engine/interpreted.h"
#include "host/ask/engine/rows.h"
#include "host/ask/python/questions.h"
#include "host/ask/python/rewind.h"
#include "host/base/report.h"
#include "host/languages/python_expression.h"
#include "host/languages/python_location.h"
#include "host/languages/python_repr.h"
#include "host/values/capture.h"

#include <stdlib.h>
#include <string.h>

#define FRAMES_OF_A_WRITE 64
#define FRAMES_FOR_TEXT 5

/* An instruction that may have changed the value. */
struct writer {
    uint32_t tid; /* 0 for none */
    struct moment_name moment;
    uint64_t frame;
    struct frames frames;
    size_t hits;
};

struct history {
    struct rewind rewind;
    struct python_location location;
    uint64_t deallocator;
    struct byte_buffer is_owner; /* a condition for a breakpoint there */

    uint64_t slot;   /* 0 while it has none */
    uint64_t object; /* 0 while it is not bound */
    int64_t length;  /* of a dict that lacks it */
    struct byte_buffer old;
    struct byte_buffer new;
    bool is_text;
    bool is_born;
    struct writer writer;
    struct byte_buffer row;
};

static struct inquiry *inquiry_of(const struct history *history) {
    return history->rewind.visit->inquiry;
}

/* Whatever makes a frame writes its globals, and whatever makes an object its type. */
static uint64_t word_of_birth(const struct history *history) {
    return history->location.owner + (history->location.kind == LOCATION_LOCAL
                                          ? history->rewind.python->layout->frame_globals
                                          : PYTHON_OBJECT_TYPE);
}

static void watch_for_death(const struct history *history, struct trap_set *traps) {
    if (history->location.kind != LOCATION_LOCAL) {
        trap_set_add_breakpoint(
            traps,
            (struct breakpoint){history->deallocator, history->is_owner.items, history->is_owner.count}, 0);
    } else if (history->is_born) {
        rewind_watch(traps, word_of_birth(history), sizeof(uint64_t), WATCH_WRITE);
    }
}

static void spell(const struct history *history, uint64_t object, struct byte_buffer *text) {
    text->count = 0;
    if (object != 0) {
        python_repr(history->rewind.python, (struct language_object){.address = object}, text);
    }
}

static void note_writer(struct history *history, uint32_t tid) {
    struct writer *writer = &history->writer;
    struct python *python = history->rewind.python;
    const size_t most = inquiry_is_json(inquiry_of(history)) ? FRAMES_OF_A_WRITE : FRAMES_FOR_TEXT;
    writer->hits++;
    writer->moment = moment_name_of(session_moment(history->rewind.visit->session));
    writer->moment.steps -= writer->moment.steps > 0;
    if (writer->tid == tid) {
        return;
    }
    writer->tid = tid;
    writer->frame = rewind_frame_of(&history->rewind, tid);
    writer->frames.count = 0;
    for (uint64_t frame = writer->frame; frame != 0 && writer->frames.count < most;
         frame = python_frame_caller(python, frame)) {
        const struct frame described = python_describe_frame(python, frame, PYTHON_STORED_UNIT);
        VECTOR_PUSH(&writer->frames, described);
    }
}

/* From the start of the deallocator, which may count a reference for a while. */
static bool finish_deallocating(struct history *history, uint32_t tid) {
    struct trap_set traps = {0};
    struct byte_buffer has_returned = {0};
    struct thread_view thread;
    struct run_result result;
    if (!session_find_thread(history->rewind.visit->session, tid, &thread)) {
        return false;
    }
    const uint64_t stack = thread.registers.value[RSP];
    capture_register_equals(RSP, stack + sizeof stack, &has_returned);
    trap_set_add_breakpoint(&traps,
                            (struct breakpoint){python_word(history->rewind.python, stack),
                                                has_returned.items, has_returned.count},
                            0);
    free(has_returned.items);
    return rewind_run(&history->rewind, &traps, false, &result);
}

/* An object that is taken from a free list keeps its type, and has only its count of references set. */
static bool go_to_birth(struct history *history) {
    struct trap_set traps = {0};
    struct run_result result;
    const uint64_t owner = history->location.owner;
    watch_for_death(history, &traps);
    rewind_watch(&traps, word_of_birth(history), sizeof owner, WATCH_WRITE);
    if (!rewind_run(&history->rewind, &traps, true, &result)) {
        history->slot = python_location_find(history->rewind.python, &history->location, 0);
        history->object = history->slot != 0 ? python_referent(history->rewind.python, history->slot) : 0;
        history->is_born = true;
        history->is_text = python_kind_of(history->rewind.python, history->object) == PYTHON_STR;
        spell(history, history->object, &history->old);
        return !inquiry_of(history)->is_over;
    }
    const bool was_reused = result.reason == STOPPED_AT_BREAKPOINT;
    if (was_reused && !finish_deallocating(history, result.tid)) {
        return false;
    }
    do {
        rewind_watch(&traps, was_reused ? owner : word_of_birth(history), sizeof owner, WATCH_WRITE);
        if (!rewind_run(&history->rewind, &traps, false, &result)) {
            return false;
        }
    } while (was_reused && python_word(history->rewind.python, owner) != 1);
    note_writer(history, result.tid);
    return true;
}

static bool is_wanted(struct history *history, uint64_t object) {
    const struct question *question = inquiry_of(history)->question;
    const struct moment_name now = history->writer.moment;
    const struct named_object alias = {(char *)question->subject, {.address = object}};
    struct language_object truth;
    return history->writer.frame != 0 &&
           (question->from.pid == 0 || !moment_name_is_before(now, question->from)) &&
           (question->to.pid == 0 || !moment_name_is_before(question->to, now)) &&
           (question->condition == NULL ||
            (object != 0 &&
             python_evaluate_with(history->rewind.python, history->writer.frame, question->condition, &alias,
                                  &truth) &&
             python_is_true(history->rewind.python, truth)));
}

static void add_value(struct history *history, const struct byte_buffer *text) {
    if (text->count > 0) {
        rows_add_value(inquiry_of(history), &history->row, text);
    } else {
        rows_add_either(inquiry_of(history), &history->row, "null", "(unbound)");
    }
}

static void add_row(struct history *history) {
    struct inquiry *inquiry = inquiry_of(history);
    const struct writer *writer = &history->writer;
    struct byte_buffer *row = &history->row;
    struct observed_thread thread = {.pid = writer->moment.pid, .tid = writer->tid};
    rows_begin(inquiry, row, &(struct position){.thread = &thread, .moment = writer->moment});
    rows_add_either(inquiry, row, ",\"old\":", "");
    add_value(history, &history->old);
    rows_add_either(inquiry, row, ",\"new\":", " -> ");
    add_value(history, &history->new);
    rows_add_either(inquiry, row, ",\"by\":\"instruction\",\"stack\":", "  by ");
    rows_add_stack(inquiry, row, &writer->frames);
    rows_add_either(inquiry, row, "}", "");
    inquiry_add(inquiry, ITEM_ROW, writer->moment.event + 1, row->items, row->count);
}

/* A key that a dict has lacked can only be among those that have been added since. */
static uint64_t find_slot(struct history *history) {
    const struct python *python = history->rewind.python;
    const int64_t before = history->length;
    const bool was_lacking =
        history->is_born && history->slot == 0 && history->location.kind == LOCATION_ENTRY;
    history->length = python_length(python, history->location.owner);
    return python_location_find(
        python, &history->location,
        was_lacking ? history->writer.hits + (size_t)(history->length > before ? history->length - before : 0)
                    : 0);
}

/* 3.10 unbinds a variable while `+=` makes its string longer. */
static bool is_about_to_store(const struct history *history) {
    struct python *python = history->rewind.python;
    const struct frame frame = python_describe_frame(python, history->writer.frame, PYTHON_STORED_UNIT);
    const char action = python->layout->actions[python_number(python, frame.address, 1)];
    return python->layout->minor == 10 &&
           (action == ACTION_STORE_LOCAL || action == ACTION_STORE_CELL || action == ACTION_STORE_NAME);
}

/* `+=` may make a string longer where it lies. */
static void settle(struct history *history, bool may_have_moved) {
    const struct python *python = history->rewind.python;
    history->slot = may_have_moved ? find_slot(history) : history->slot;
    const uint64_t object = history->slot != 0 ? python_referent(python, history->slot) : 0;
    const bool is_other = object != history->object;
    if (object == 0 ? is_other && !(history->is_text && is_about_to_store(history))
                    : is_other || history->is_text) {
        spell(history, object, &history->new);
        if ((is_other || history->new.count != history->old.count) && is_wanted(history, object)) {
            add_row(history);
        }
        const struct byte_buffer old = history->old;
        history->old = history->new;
        history->new = old;
        history->is_text = python_kind_of(python, object) == PYTHON_STR;
    }
    history->object = object;
    history->slot = object != 0 || history->location.kind <= LOCATION_FIXED ? history->slot : 0;
    history->is_born = true;
    history->writer = (struct writer){.frames = history->writer.frames};
}

static void watch_value(const struct history *history, struct trap_set *traps) {
    struct python_anchor anchors[PYTHON_MOST_ANCHORS];
    size_t count =
        python_location_anchors(history->rewind.python, &history->location, history->slot == 0, anchors);
    while (count-- > 0) {
        rewind_watch(traps, anchors[count].address, anchors[count].size, WATCH_CHANGE);
    }
    rewind_watch(traps, history->slot, sizeof(uint64_t),
                 history->location.kind == LOCATION_LOCAL ? WATCH_WRITE : WATCH_CHANGE);
}

/* For its next instruction, or a call or return. */
static void watch_writer(const struct history *history, struct trap_set *traps) {
    size_t size;
    const uint64_t pointer = python_frame_pointer(history->rewind.python, history->writer.frame, &size);
    if (history->writer.tid != 0) {
        rewind_watch(traps, pointer, size, WATCH_CHANGE);
        rewind_watch_frames(&history->rewind, history->writer.tid, traps);
    }
}

/* The old value is still whole as it is replaced, and may have changed within since it was stored. */
static void note_store(struct history *history, uint32_t tid) {
    if (history->writer.tid == 0 && history->object != 0 && !history->is_text) {
        spell(history, history->object, &history->old);
    }
    note_writer(history, tid);
}

/* Only a frame itself stores to its locals, so another's store is to the next user of that memory. */
static bool is_over(const struct history *history, const struct run_result *result) {
    return result->reason == STOPPED_AT_BREAKPOINT ||
           (history->location.kind == LOCATION_LOCAL &&
            (result->watch_address - word_of_birth(history) < sizeof(uint64_t) ||
             rewind_frame_of(&history->rewind, result->tid) != history->location.owner));
}

static void follow(struct history *history) {
    for (bool may_have_moved = true;;) {
        struct trap_set traps = {0};
        struct trap_set of_writer = {0};
        struct run_result result;
        watch_writer(history, &of_writer);
        watch_writer(history, &traps);
        watch_for_death(history, &traps);
        if (history->is_born) {
            watch_value(history, &traps);
        }
        const bool has_stopped = rewind_run(&history->rewind, &traps, false, &result);
        const bool has_moved_on =
            result.reason == STOPPED_BY_WATCHPOINT && trap_set_watches(&of_writer, result.watch_address);
        trap_set_clear(&of_writer);
        if (!has_stopped || (!has_moved_on && is_over(history, &result))) {
            return;
        }
        if (has_moved_on) {
            settle(history, may_have_moved);
            may_have_moved = false;
        } else if (result.watch_address - history->slot < sizeof(uint64_t)) {
            note_store(history, result.tid);
        } else {
            may_have_moved = true;
            note_writer(history, result.tid);
        }
    }
}

static bool locate(struct history *history, const struct frame *frame, struct language_object value) {
    struct inquiry *inquiry = inquiry_of(history);
    struct python *python = history->rewind.python;
    if (value.kind != OBJECT_IN_MEMORY || value.slot == 0) {
        failure_note("'%s' is not kept anywhere; name a variable, an attribute or an entry",
                     inquiry->question->subject);
        return inquiry_fail(inquiry, INQUIRY_BAD_QUESTION);
    }
    if (inquiry->question->condition != NULL && !python_expression_check(inquiry->question->condition)) {
        return inquiry_fail(inquiry, INQUIRY_BAD_QUESTION);
    }
    history->location = python_location_of(python, frame->activation, value);
    history->deallocator =
        python_word(python, python_type_of(python, history->location.owner) + PYTHON_TYPE_DEALLOCATE);
    capture_register_equals(RDI, history->location.owner, &history->is_owner);
    return true;
}

bool python_answer_writes(struct visit *visit) {
    const struct frame *frame;
    struct language_object value;
    if (!interpreted_evaluate(visit, visit->inquiry->question->subject, &frame, &value)) {
        return inquiry_has_failed(visit->inquiry);
    }
    struct history history = {.rewind = rewind_open(visit, UINT32_MAX)};
    if (locate(&history, frame, value) && go_to_birth(&history)) {
        follow(&history);
    }
    rewind_close(&history.rewind);
    void *arrays[] = {history.is_owner.items, history.old.items, history.new.items, history.row.items,
                      history.writer.frames.items};
    for (size_t index = 0; index < COUNT_OF(arrays); index++) {
        free(arrays[index]);
    }
    return true;
}
