/* `ask writes`: every change to some bytes, and who made it.
 *
 * A hit comes before its write, and carries the bytes as they still are. So what one write left is learnt at
 * the next, or when the process next stands still. */
#include "host/ask/engine/pieces.h"
#include "host/ask/engine/points.h"
#include "host/ask/engine/rows.h"
#include "host/ask/engine/verb.h"
#include "host/ask/python/ending.h"
#include "host/ask/python/questions.h"
#include "host/base/report.h"

#include <stdlib.h>
#include <string.h>

#define LARGEST_VALUE (16 * MIB)
#define MOST_VIEWS 16
#define FRAMES_OF_A_WRITE 64

/* Whoever is about to write, or has just done so. */
struct writer {
    bool is_pending;
    bool is_in_range;
    const char *by;
    struct position position;
    struct observed_thread thread;
    struct frames frames;
    VECTOR(uint64_t) addresses; /* from which to make the frames, unless there are none */
};

/* A byte that was read to find the value's address, such as one of `conn` for `conn->peer`. */
struct leading_byte {
    uint64_t address;
    uint8_t value;
};

struct writes {
    struct visit visit;
    struct binding *value;
    struct binding *condition;
    const struct frame *condition_frame;
    struct value_location location;
    VECTOR(struct leading_byte) leading_bytes;
    struct mapping mapping; /* that held it at the visit */
    uint32_t pid;
    uint32_t image;

    uint64_t address; /* in the running process; 0 if it has none */
    bool is_known;
    uint8_t *old;
    uint8_t *new;
    struct writer writer;
    struct registers before_event;
    struct byte_buffer row;
    struct byte_buffer text;
};

static bool differs(const struct writes *writes) {
    const struct value_location *location = &writes->location;
    uint64_t bits[2] = {0};
    memcpy(&bits[0], writes->old, min_u64(location->size, sizeof *bits));
    memcpy(&bits[1], writes->new, min_u64(location->size, sizeof *bits));
    return location->mask != 0 ? ((bits[0] ^ bits[1]) & location->mask) != 0
                               : memcmp(writes->old, writes->new, location->size) != 0;
}

static size_t read_leading_bytes(void *context, uint64_t address, void *bytes, size_t size) {
    struct writes *writes = context;
    const struct program *program = session_program(writes->visit.session);
    size = program->read(program->context, address, bytes, size);
    for (size_t index = 0; index < size; index++) {
        const struct leading_byte byte = {address + index, ((const uint8_t *)bytes)[index]};
        VECTOR_PUSH(&writes->leading_bytes, byte);
    }
    return size;
}

static const uint8_t *find_known_byte(const struct writes *writes, uint64_t address) {
    if (address - writes->location.address < writes->location.size) {
        return &writes->new[address - writes->location.address];
    }
    VECTOR_EACH(byte, &writes->leading_bytes) {
        if (byte->address == address) {
            return &byte->value;
        }
    }
    return NULL;
}

static size_t read_known_bytes(void *context, uint64_t address, void *bytes, size_t size) {
    for (size_t index = 0; index < size; index++) {
        const uint8_t *known = find_known_byte(context, address + index);
        if (known == NULL) {
            return index;
        }
        ((uint8_t *)bytes)[index] = *known;
    }
    return size;
}

/* Only the value's own bytes are known as they were just after the write. Those that lead to it stay as they
 * were at the visit, so that the condition can name the value as the question does. */
static bool meets_condition(struct walk *walk, struct writes *writes) {
    struct program program = walk_program(walk);
    bool truth = true;
    program.read = read_known_bytes;
    program.context = writes;
    if (writes->condition != NULL &&
        !binding_truth(writes->condition, &program, writes->condition_frame, &truth)) {
        failure_note("the condition of `writes` can read only the value that is written, and this one reads "
                     "more: %s; give `log` a line to test other variables at",
                     failure_text());
        walk_fail(walk, INQUIRY_BAD_QUESTION);
        return false;
    }
    return truth;
}

static void add_value(struct walk *walk, struct writes *writes, const uint8_t *bytes) {
    struct program program = walk_program(walk);
    program.read = NULL; /* what it points to has moved on */
    writes->text.count = 0;
    binding_print_bytes(writes->value, &program, bytes, writes->location.size, &writes->text);
    rows_add_value(walk->inquiry, &writes->row, &writes->text);
}

static void add_row(struct walk *walk, struct writes *writes) {
    struct inquiry *inquiry = walk->inquiry;
    struct writer *writer = &writes->writer;
    struct byte_buffer *row = &writes->row;
    if (writer->addresses.count > 0) {
        frames_from_addresses(inquiry->modules, &walk_position(walk)->replica->map, writer->addresses.items,
                              writer->addresses.count, &writer->frames);
    }
    rows_begin(inquiry, row, &writer->position);
    rows_add_either(inquiry, row, ",\"old\":", "");
    add_value(walk, writes, writes->old);
    rows_add_either(inquiry, row, ",\"new\":", " -> ");
    add_value(walk, writes, writes->new);
    rows_add_either(inquiry, row, ",\"by\":\"", "  by ");
    rows_add_either(inquiry, row, writer->by, *writer->by == 's' ? "a syscall of " : "");
    rows_add_either(inquiry, row, "\",\"stack\":", "");
    rows_add_stack(inquiry, row, &writer->frames);
    rows_add_either(inquiry, row, "}", "");
    inquiry_add(inquiry, ITEM_ROW, writer->position.next_event, row->items, row->count);
}

/* Memory that has just appeared has not been changed by anyone. */
static void settle(struct walk *walk, const struct program *program) {
    struct writes *writes = walk->context;
    struct writer *writer = &writes->writer;
    const size_t size = writes->location.size;
    if (writes->address != 0 && program_read(program, writes->address, writes->new, size)) {
        if (writes->is_known && writer->is_pending && writer->is_in_range && differs(writes) &&
            meets_condition(walk, writes)) {
            add_row(walk, writes);
        }
        memcpy(writes->old, writes->new, size);
        writes->is_known = true;
    }
    writer->is_pending = false;
}

static void settle_live(struct walk *walk) {
    const struct program program = walk_program(walk);
    settle(walk, &program);
}

static void note_writer(struct walk *walk, const char *by) {
    struct writer *writer = &((struct writes *)walk->context)->writer;
    writer->is_pending = true;
    writer->is_in_range = walk_is_in_range(walk);
    writer->by = by;
    writer->position = *walk_position(walk);
    writer->thread = *writer->position.thread;
    writer->position.thread = &writer->thread;
    writer->addresses.count = writer->frames.count = 0;
}

static void plan(struct walk *walk, struct point *point, struct point_plan *plan) {
    const struct writes *writes = point->data;
    (void)walk;
    point_plan_memory(plan, writes->address, (uint32_t)writes->location.size);
    point_plan_frames(plan, FRAMES_OF_A_WRITE);
}

static void hit(struct walk *walk, struct point *point, const struct sighting *sighting) {
    struct writer *writer = &((struct writes *)point->data)->writer;
    settle(walk, &sighting->program);
    note_writer(walk, "instruction");
    if (sighting->hit->is_live) {
        VECTOR_EACH(frame, sighting_frames(walk, sighting)) {
            VECTOR_PUSH(&writer->frames, *frame);
        }
        return;
    }
    writer->addresses.count = sighting->hit->address_count;
    memcpy(VECTOR_RESERVE(&writer->addresses, writer->addresses.count + 1), sighting->hit->addresses,
           writer->addresses.count * sizeof(uint64_t));
}

/* Shared memory may be anywhere in any process, and in several places. */
static void watch(struct walk *walk) {
    struct writes *writes = walk->context;
    const struct replica *replica = walk_position(walk)->replica;
    struct watchpoint views[MOST_VIEWS] = {{writes->location.address, writes->location.size, WATCH_CHANGE}};
    size_t count = 0;
    if (writes->mapping.kind == MAPPING_OBJECT) {
        const uint64_t offset = writes->mapping.offset + (writes->location.address - writes->mapping.start);
        for (size_t index = 0; replica->may_share_memory && index < replica->map.count && count < MOST_VIEWS;
             index++) {
            const struct mapping *entry = &replica->map.entries[index];
            if (entry->kind == MAPPING_OBJECT && entry->id == writes->mapping.id &&
                offset - entry->offset < entry->end - entry->start) {
                views[count++] = (struct watchpoint){entry->start + (offset - entry->offset),
                                                     writes->location.size, WATCH_CHANGE};
            }
        }
    } else if (replica->image->stream == writes->image) {
        count = walk_position(walk)->thread->pid == writes->pid;
        VECTOR_EACH(task, &replica->tasks) {
            count |= (*task)->pid == writes->pid;
        }
    }
    const uint64_t address = count > 0 ? views->address : 0;
    if (address != writes->address) {
        hooks_forget_plan(&walk->tour.hooks, WATCH_HOOK);
    }
    writes->address = address;
    tour_watch(&walk->tour, views, count);
}

static bool observes(void *context, const struct turn *turn) {
    (void)turn;
    watch(context);
    return true;
}

static void after_run(void *context) {
    if (((struct writes *)((struct walk *)context)->context)->writer.is_pending) {
        settle_live(context);
    }
}

static void before_event(void *context, const struct event_record *event) {
    struct writes *writes = ((struct walk *)context)->context;
    const struct thread_state *state = event->stop == STOP_START ? NULL : walk_thread_state(context);
    note_writer(context, "syscall");
    writes->writer.is_pending = state != NULL;
    writes->before_event = state != NULL ? state->registers : writes->before_event;
}

static void after_event(void *context, const struct event_record *event) {
    (void)event;
    struct walk *walk = context;
    struct writes *writes = walk->context;
    const struct program program = walk_program(walk);
    watch(walk);
    if (writes->address != 0 && program_read(&program, writes->address, writes->new, writes->location.size) &&
        differs(writes)) {
        frames_unwind(walk->inquiry->modules, &program, &writes->before_event, NULL, FRAMES_OF_A_WRITE,
                      &writes->writer.frames);
    }
    settle(walk, &program);
}

static void begin(struct walk *walk) {
    static const struct point_kind kind = {.plan = plan, .hit = hit};
    points_add_watch(walk, &kind, walk->context);
}

static bool locate(struct writes *writes, struct inquiry *inquiry) {
    const char *text = inquiry->question->subject;
    const struct frame *frame;
    if ((writes->value = visit_bind(&writes->visit, text, &frame)) == NULL ||
        (inquiry->question->condition != NULL &&
         (writes->condition =
              visit_bind(&writes->visit, inquiry->question->condition, &writes->condition_frame)) == NULL)) {
        return false;
    }
    struct program program = *session_program(writes->visit.session);
    program.read = read_leading_bytes;
    program.context = writes;
    const struct value_location *location = &writes->location;
    if (!binding_locate(writes->value, &program, frame, &writes->location) ||
        location->kind != VALUE_IN_MEMORY) {
        failure_note("'%s' is not in memory at that moment; name a variable, a member or *POINTER, or `log` "
                     "it at the lines that set it",
                     text);
        return inquiry_fail(inquiry, INQUIRY_BAD_QUESTION);
    }
    if (location->size == 0 || location->size > LARGEST_VALUE || location->address >= USER_ADDRESS_END ||
        location->address == 0) {
        failure_note("'%s' is %lu bytes at 0x%lx, and `writes` follows from 1 byte to %lu MiB of the "
                     "program's memory; name a part of it, or another --at",
                     text, location->size, location->address, LARGEST_VALUE / MIB);
        return inquiry_fail(inquiry, INQUIRY_BAD_QUESTION);
    }
    const struct mapping *mapping = address_map_find(program.mappings, location->address);
    writes->mapping = mapping != NULL ? *mapping : (struct mapping){0};
    writes->pid = session_moment(writes->visit.session).pid;
    writes->image = session_image(writes->visit.session)->stream;
    return true;
}

static void answer(struct inquiry *inquiry) {
    struct writes *writes = heap_allocate(sizeof *writes);
    inquiry->has_rows = true;
    if (python_visit_open(&writes->visit, inquiry) && !python_answer_writes(&writes->visit) &&
        locate(writes, inquiry)) {
        visit_leave(&writes->visit);
        writes->old = heap_allocate(writes->location.size);
        writes->new = heap_allocate(writes->location.size);
        pieces_walk(inquiry,
                    &(struct walk_plan){.calls = {.observes = observes,
                                                  .hit = points_hit,
                                                  .after_run = after_run,
                                                  .before_event = before_event,
                                                  .after_event = after_event},
                                        .splits = writes->mapping.kind == MAPPING_OBJECT ? 0 : SPLITS_BY_TIME,
                                        .pid = writes->pid,
                                        .begin = begin,
                                        .finish = points_close,
                                        .context = writes});
    }
    struct binding *bindings[] = {writes->value, writes->condition};
    for (size_t index = 0; index < COUNT_OF(bindings) && bindings[index] != NULL; index++) {
        binding_free(bindings[index]);
    }
    visit_close(&writes->visit);
    void *arrays[] = {writes->old,
                      writes->new,
                      writes->leading_bytes.items,
                      writes->row.items,
                      writes->text.items,
                      writes->writer.frames.items,
                      writes->writer.addresses.items,
                      writes};
    for (size_t index = 0; index < COUNT_OF(arrays); index++) {
        free(arrays[index]);
    }
}

const struct verb writes_verb = {
    "writes", "EXPRESSION", TAKES_ROWS | TAKES_CONDITION | TAKES_AT | TAKES_FRAME | TAKES_NATIVE, answer};
