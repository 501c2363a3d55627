#include "host/ask/python/tracer.h"

#include "host/ask/engine/pieces.h"
#include "host/ask/engine/targets.h"
#include "host/ask/python/lessons.h"
#include "host/base/report.h"
#include "host/languages/python_classes.h"

#include <stdlib.h>
#include <string.h>

#define NO_UNIT UINT32_MAX
#define MOST_RUNNING_FRAMES 4096

/* The first byte of a part. */
enum { PART_FOLLOWED, PART_OF_QUESTION };

/* What is known of one address space. A child of a fork learns it all afresh. */
struct traced_space {
    uint64_t stream;
    struct table codes;
    struct table marks;
    struct table frames;
    struct table classes; /* see lessons.h */
    bool has_met_stacks;
};

struct marked_unit {
    uint64_t key;
    struct traced_code *code;
    uint32_t unit;
    enum key_mark mark;
};

/* The last marked unit that a frame ran. */
struct traced_frame {
    uint64_t address;
    const struct traced_code *code;
    uint32_t unit;
    void *data;
};

/* The memory of a hit that was logged. */
struct collected {
    struct tracer *tracer;
    const struct hit *hit;
    size_t near;
};

struct outcome {
    bool has_followed;
    void (*take_part)(void *context, const void *bytes, size_t size);
    void *context;
};

static struct hooks *hooks_of(const struct tracer *tracer) {
    return &tracer->walk->tour.hooks;
}

bool tracer_is_in_range(const struct tracer *tracer) {
    return walk_is_in_focus(tracer->walk) && walk_is_in_range(tracer->walk);
}

static void know(struct tracer *tracer, struct traced_code *code, uint64_t key) {
    VECTOR_PUSH(&code->keys, key);
    hooks_know_key(hooks_of(tracer), key);
}

static uint64_t key_of_unit(const struct tracer *tracer, const struct traced_code *code, uint32_t unit) {
    return code->code.units + (uint64_t)unit * PYTHON_UNIT_BYTES + python_pointer_lead(tracer->python);
}

/* In 3.10 functions whose bytecode is equal share it, so the code must tell them apart. */
static uint64_t name_of_mark(const struct tracer *tracer, uint64_t key, uint64_t code) {
    return tracer->python->layout->minor == 10 ? key + code * 0x9e3779b97f4a7c15UL : key;
}

static struct marked_unit *find_mark(const struct tracer *tracer, uint64_t key, uint64_t code) {
    struct marked_unit *marked = table_find_number(&tracer->space->marks, name_of_mark(tracer, key, code));
    return marked != NULL && !marked->code->is_gone ? marked : NULL;
}

void tracer_mark(struct tracer *tracer, struct traced_code *code, uint32_t unit, enum key_mark mark) {
    const uint64_t key = key_of_unit(tracer, code, unit);
    hooks_mark_key(hooks_of(tracer), key, mark, true);
    struct marked_unit *marked = find_mark(tracer, key, code->address);
    if (marked == NULL) {
        marked = pool_allocate(&tracer->pool, sizeof *marked);
        *marked = (struct marked_unit){name_of_mark(tracer, key, code->address), code, unit, MARK_NONE};
        table_put_numbered(&tracer->space->marks, marked);
        know(tracer, code, key);
    }
    if (mark > marked->mark) {
        marked->mark = mark;
        hooks_forget_lesson(hooks_of(tracer), python_recipe_key(key, code->address));
    }
}

const struct python_slots *tracer_slots(struct tracer *tracer, struct traced_code *code) {
    if (code->slots == NULL) {
        code->slots = pool_allocate(&tracer->pool, sizeof *code->slots);
        *code->slots = python_slots_read(tracer->python, code->address);
        python_slots_name(tracer->python, code->slots);
    }
    return code->slots;
}

const uint16_t *tracer_spots(struct tracer *tracer, struct traced_code *code) {
    return code->spots = code->spots != NULL ? code->spots : python_flow(tracer->python, &code->code);
}

void tracer_mark_spots(struct tracer *tracer, struct traced_code *code, unsigned spots, enum key_mark mark) {
    const uint16_t *own = tracer_spots(tracer, code);
    for (uint32_t unit = 0; unit < code->code.unit_count; unit++) {
        if ((own[unit] & spots) != 0) {
            tracer_mark(tracer, code, unit, mark);
        }
    }
}

struct traced_code *tracer_code(struct tracer *tracer, uint64_t address) {
    struct traced_code *code = table_find_number(&tracer->space->codes, address);
    if (code != NULL && !code->is_gone) {
        return code;
    }
    struct python_code read;
    if (!python_code_read(tracer->python, address, &read)) {
        return NULL;
    }
    code = pool_allocate(&tracer->pool, sizeof *code);
    *code = (struct traced_code){.address = address, .code = read, .layout = hooks_of(tracer)->layout};
    table_put_numbered(&tracer->space->codes, code);
    hooks_mark_key(hooks_of(tracer), address + LOOP_FREEING_OFFSET, MARK_LIVE, false);
    if (tracer->python->layout->minor == 10) {
        const char *subject = tracer->walk->inquiry->question->subject;
        full_names_qualify(&tracer->full_names, tracer->python, &code->code,
                           subject != NULL && strchr(subject, '.') != NULL);
    }
    if (tracer->tracing->meet != NULL) {
        tracer->tracing->meet(tracer, code);
    }
    return code;
}

static void free_code(void *context, void *item) {
    struct traced_code *code = item;
    (void)context;
    if (!code->is_gone) {
        python_code_free(&code->code);
        if (code->slots != NULL) {
            python_slots_free(code->slots);
        }
        free(code->places);
        free(code->spots);
        free(code->keys.items);
        code->is_gone = true;
    }
}

static void forget_code(struct tracer *tracer, uint64_t address) {
    struct traced_code *code = table_find_number(&tracer->space->codes, address);
    if (code != NULL && !code->is_gone) {
        VECTOR_EACH(key, &code->keys) {
            hooks_forget_key(hooks_of(tracer), *key);
            hooks_forget_lesson(hooks_of(tracer), python_recipe_key(*key, address));
        }
        free_code(NULL, code);
    }
}

/* Meets a frame's code if need be, and spares the stub from asking about this key again. */
static void meet_key(struct tracer *tracer, uint64_t frame, uint64_t key) {
    struct hooks *hooks = hooks_of(tracer);
    struct traced_code *code = tracer_code(tracer, python_frame_code(tracer->python, frame));
    bool is_new = true;
    if (code == NULL) {
        return;
    }
    VECTOR_EACH(known, &code->keys) {
        is_new &= *known != key;
        if (*known == key || code->layout != hooks->layout) {
            hooks_know_key(hooks, *known);
        }
    }
    code->layout = hooks->layout;
    if (is_new) {
        know(tracer, code, key);
    }
}

static bool is_live(const struct tracer *tracer) {
    return tracer->python->program == &tracer->memory.program;
}

struct frame tracer_describe(struct tracer *tracer, uint64_t frame, uint32_t unit) {
    struct python *python = tracer->python;
    struct traced_code *traced = tracer_code(tracer, python_frame_code(python, frame));
    if (traced == NULL) {
        return python_describe_frame(python, frame, unit);
    }
    struct python_code *code = &traced->code;
    if (is_live(tracer) && tracer->tracing->plan != NULL) {
        meet_key(tracer, frame, traced->address + PYTHON_CALLER_OFFSET);
    }
    if (traced->places == NULL) {
        traced->places = heap_allocate((code->unit_count + 1UL) * sizeof(const struct place *));
    }
    unit = unit < code->unit_count ? unit : python_stored_unit(python, frame, code);
    if (traced->places[unit] == NULL) {
        traced->places[unit] = python_describe_frame_of(python, frame, code, unit).place;
    }
    return (struct frame){.place = traced->places[unit],
                          .address = code->units + (uint64_t)unit * PYTHON_UNIT_BYTES,
                          .activation = frame};
}

/* After a fork, or in a trace that begins late, some code is running already. */
static bool meet_stack(void *context, uint64_t thread) {
    struct tracer *tracer = context;
    uint64_t frame = python_thread_frame(tracer->python, thread);
    for (unsigned count = 0; frame != 0 && count < MOST_RUNNING_FRAMES; count++) {
        tracer_code(tracer, python_frame_code(tracer->python, frame));
        frame = python_frame_caller(tracer->python, frame);
    }
    return true;
}

static uint32_t line_begun(const struct traced_code *code, uint32_t previous, uint32_t unit) {
    const uint32_t *lines = code->code.lines;
    const bool is_first =
        previous == NO_UNIT || (code->spots[previous] & (SPOT_ENTRY | SPOT_LEADER)) == SPOT_ENTRY;
    const bool begins = is_first || lines[previous] != lines[unit] ||
                        (unit < previous && (code->spots[unit] & SPOT_QUIET) == 0);
    return begins && (code->spots[unit] & (SPOT_LEADER | SPOT_SILENT)) == SPOT_LEADER ? lines[unit] : 0;
}

static void show(struct tracer *tracer, const struct marked_unit *marked, uint64_t address) {
    struct traced_code *code = marked->code;
    struct traced_frame *frame = table_find_number(&tracer->space->frames, address);
    if (frame == NULL) {
        frame = pool_allocate(&tracer->pool, sizeof *frame);
        frame->address = address;
        table_put_numbered(&tracer->space->frames, frame);
    }
    struct bytecode_hit hit = {code, marked->unit, address, code->spots[marked->unit], {0}, &frame->data};
    /* A frame that was running before it was met has come from the unit before. */
    uint32_t previous = frame->code == code ? frame->unit : hit.unit - 1;
    if (previous == hit.unit && tracer->tracing->needs.meets_all_code && (hit.spots & SPOT_RESUME) == 0) {
        return; /* an instruction that specialises itself is dispatched again */
    }
    if ((hit.spots & SPOT_ENTRY) != 0 && previous != NO_UNIT &&
        (code->spots[previous] & SPOT_LOOP_TO_ENTRY) != 0) {
        hit.spots &= (uint16_t)~SPOT_ENTRY;
    }
    previous = (hit.spots & SPOT_ENTRY) != 0 ? NO_UNIT : previous;
    if ((hit.spots & SPOT_AFTER_PAIR) != 0 && previous == hit.unit - 2) {
        hit.lines[0] = line_begun(code, previous, hit.unit - 1);
        previous++;
    }
    hit.lines[1] = line_begun(code, previous, hit.unit);
    *frame = (struct traced_frame){address, code, hit.unit, frame->data};
    tracer->tracing->hit(tracer, &hit);
}

/* The stub has vouched for all that a row needs, so a gap is a fault of Reprise's. No row is shown after it.
 */
static size_t read_collected(void *context, uint64_t address, void *bytes, size_t size) {
    struct collected *collected = context;
    const size_t done = hit_read_near(collected->hit, &collected->near, address, bytes, size);
    if (done < size && collected->tracer->python->classes != NULL && address + PAGE_BYTES >= 2 * PAGE_BYTES) {
        failure_note(
            "Reprise did not keep the memory at %#lx that a Python value needs; please report this, and "
            "meanwhile use `ask print --at`",
            address + done);
        walk_fail(collected->tracer->walk, INQUIRY_BAD_QUESTION);
    }
    return done;
}

/* So that the next such hit need not be live. */
static void teach(struct tracer *tracer, uint64_t frame, uint64_t key) {
    const uint64_t wanted = hooks_take_wanted_lesson(hooks_of(tracer));
    const uint64_t code = python_frame_code(tracer->python, frame);
    if (wanted == python_recipe_key(key, code) && tracer_code(tracer, code) != NULL) {
        const struct marked_unit *marked = find_mark(tracer, key, code);
        struct recipe recipe = {0};
        if (marked != NULL && marked->mark == MARK_COLLECTED) {
            recipe.slots = tracer_slots(tracer, marked->code);
            tracer->tracing->plan(tracer, marked->code, marked->unit, &recipe);
        }
        lessons_teach_recipe(tracer->walk, tracer->python, wanted, &recipe);
        free(recipe.steps.items);
    } else if (wanted != 0 && wanted % 2 == 0) {
        lessons_teach_class(tracer->walk, tracer->python, wanted, &tracer->space->classes);
    }
}

static void enter_space(struct tracer *tracer) {
    const uint64_t stream = walk_position(tracer->walk)->replica->reader.stream->id;
    if (tracer->space == NULL || tracer->space->stream != stream) {
        tracer->space = table_find_number(&tracer->spaces, stream);
    }
    if (tracer->space == NULL) {
        tracer->space = pool_allocate(&tracer->pool, sizeof *tracer->space);
        tracer->space->stream = stream;
        table_put_numbered(&tracer->spaces, tracer->space);
    }
}

static void dispatch(struct tracer *tracer, const struct loop *loop, const struct hit *hit) {
    const uint64_t key = python_home_value(tracer->python, hit->registers, loop->pointer_home);
    const uint64_t frame = python_home_value(tracer->python, hit->registers, loop->frame_home);
    if (hit->is_live) {
        const struct traced_code *code = tracer_code(tracer, python_frame_code(tracer->python, frame));
        if (code != NULL &&
            key - key_of_unit(tracer, code, 0) > (uint64_t)code->code.unit_count * PYTHON_UNIT_BYTES) {
            loop_give_up(loop, tracer->walk);
        }
        meet_key(tracer, frame, key);
        if (!tracer->space->has_met_stacks) {
            tracer->space->has_met_stacks = true;
            python_each_thread(tracer->python, meet_stack, tracer);
        }
        teach(tracer, frame, key);
    }
    const struct marked_unit *marked = find_mark(tracer, key, python_frame_code(tracer->python, frame));
    if (marked != NULL && marked->mark == MARK_COLLECTED && !hit->is_live) {
        tracer->python->classes = &tracer->space->classes;
        tracer->python->slots = marked->code->slots;
    }
    if (marked != NULL) {
        show(tracer, marked, frame);
    }
    tracer->python->classes = NULL;
    tracer->python->slots = NULL;
}

static void take_hit(void *context, const struct hit *shown) {
    struct walk *walk = context;
    struct tracer *tracer = walk->context;
    const struct loop_hook *hook = walk->tour.hooks.data.items[shown->hook];
    struct hit hit = *shown;
    const struct program collected = {.read = read_collected,
                                      .context = &(struct collected){tracer, shown, 0}};
    const uint64_t *registers = hit.registers->value;
    if (hook == NULL) {
        return;
    }
    tracer->python = &hook->loop->python;
    tracer->python->program = hit.is_live ? &tracer->memory.program : &collected;
    tracer->registers = hit.registers;
    enter_space(tracer);
    if (hit.is_live) {
        still_memory_renew(&tracer->memory, walk_program(walk));
    }
    if (hit.is_live && !loop_tend(hook, walk, hit.registers)) {
        return;
    }
    if (hook->kind <= LOOP_RESUME) {
        dispatch(tracer, hook->loop, &hit);
    } else if (hook->kind == LOOP_CALL && hit.is_live) {
        meet_key(tracer, registers[RSI], python_frame_code(tracer->python, registers[RSI]));
    } else if (hook->kind == LOOP_FREE_CODE) {
        forget_code(tracer, registers[RDI]);
    } else if (hook->kind == LOOP_COMPILED) {
        inquiry_note(walk->inquiry,
                     "Python's JIT was on, so rows may be missing; record it with PYTHON_JIT=0");
        hooks_turn_off(&walk->tour.hooks, hook->id);
    } else if (hook->kind == LOOP_TRACEBACK) {
        tracer->tracing->traceback(tracer);
    }
    tracer->python->program = &tracer->memory.program;
    walk->tour.is_over |= walk->inquiry->is_over;
}

static void meet_machine_code(void *context, struct code_group *group) {
    struct walk *walk = context;
    struct tracer *tracer = walk->context;
    if (!python_is_in(walk_code_of(group).module)) {
        return;
    }
    struct loop *loop = VECTOR_PUSH(&tracer->loops, heap_allocate(sizeof *loop));
    still_memory_renew(&tracer->memory, walk_program(walk));
    if (loop_open(loop, walk, group, &tracer->memory.program, tracer->tracing->needs)) {
        inquiry_add(walk->inquiry, ITEM_PART, 0, &(uint8_t){PART_FOLLOWED}, 1);
    } else {
        inquiry_note(walk->inquiry, "%s", failure_text());
    }
}

static void begin(struct walk *walk) {
    tracer_of(walk)->walk = walk;
}

static void end_frame(void *context, void *item) {
    struct tracer *tracer = context;
    const struct traced_frame *frame = item;
    if (frame->data != NULL) {
        tracer->tracing->end_frame(tracer, frame->data);
    }
}

static void free_class(void *context, void *class) {
    (void)context;
    python_class_free(class);
}

static void close_space(void *context, void *item) {
    struct traced_space *space = item;
    table_each(&space->frames, end_frame, context);
    table_each(&space->codes, free_code, context);
    table_each(&space->classes, free_class, NULL);
    table_free(&space->classes);
    table_free(&space->codes);
    table_free(&space->marks);
    table_free(&space->frames);
    *space = (struct traced_space){.stream = space->stream};
}

static void end_space(void *walk, struct replica *replica) {
    struct traced_space *space = table_find_number(&tracer_of(walk)->spaces, replica->reader.stream->id);
    if (space != NULL) {
        close_space(tracer_of(walk), space);
    }
}

static void finish(struct walk *walk) {
    struct tracer *tracer = walk->context;
    table_each(&tracer->spaces, close_space, tracer);
    if (tracer->tracing->finish != NULL) {
        tracer->tracing->finish(tracer);
    }
    VECTOR_EACH(loop, &tracer->loops) {
        python_close(&(*loop)->python);
        free(*loop);
    }
    table_free(&tracer->spaces);
    full_names_free(&tracer->full_names);
    pool_free(&tracer->pool);
    free(tracer->loops.items);
    *tracer = (struct tracer){.tracing = tracer->tracing, .context = tracer->context};
}

void tracer_send_part(struct tracer *tracer, const void *bytes, size_t size) {
    struct byte_buffer part = {0};
    VECTOR_PUSH(&part, PART_OF_QUESTION);
    byte_buffer_append(&part, bytes, size);
    inquiry_add(tracer->walk->inquiry, ITEM_PART, 0, part.items, part.count);
    free(part.items);
}

static void take_any_part(void *context, const void *bytes, size_t size) {
    struct outcome *outcome = context;
    outcome->has_followed |= *(const uint8_t *)bytes == PART_FOLLOWED;
    if (*(const uint8_t *)bytes == PART_OF_QUESTION) {
        void *aligned = heap_copy((const uint8_t *)bytes + 1, size - 1);
        outcome->take_part(outcome->context, aligned, size - 1);
        free(aligned);
    }
}

bool tracer_is_wanted(const struct inquiry *inquiry) {
    struct module_list modules = targets_modules(inquiry);
    bool has_python = false;
    VECTOR_EACH(module, &modules) {
        has_python = has_python || (!inquiry->question->wants_native && python_is_in(*module));
    }
    free(modules.items);
    return has_python;
}

void tracer_note_native(struct inquiry *inquiry) {
    struct module_list modules = targets_modules(inquiry);
    VECTOR_EACH(module, &modules) {
        if (!module_is_of_system(*module) && !python_is_in(*module) &&
            strstr(module_path(*module), "/lib/") == NULL && module_has_debug_information(*module)) {
            inquiry_note(inquiry, "this is for the Python that ran; add --native for the compiled code");
        }
    }
    free(modules.items);
}

/* Code is met as it first runs, so a walk cannot begin at a snapshot, nor skip what leads up to its range. */
bool tracer_run(struct inquiry *inquiry, const struct tracing *tracing, void *context,
                void (*take_part)(void *context, const void *bytes, size_t size)) {
    struct tracer *tracer = heap_allocate(sizeof *tracer);
    struct outcome outcome = {false, take_part, context};
    struct walk_plan plan = {.calls = tracing->calls,
                             .splits = SPLITS_BY_FAMILY,
                             .ignores_order = tracing->ignores_order,
                             .sees_forebears = true,
                             .begin = begin,
                             .finish = finish,
                             .context = tracer};
    plan.calls.meet_code = meet_machine_code;
    plan.calls.hit = take_hit;
    plan.calls.end_space = end_space;
    tracer->tracing = tracing;
    tracer->context = context;
    inquiry->has_rows = true;
    inquiry->take_part = take_any_part;
    inquiry->part_context = &outcome;
    pieces_walk(inquiry, &plan);
    inquiry->take_part = NULL;
    inquiry->part_context = NULL;
    free(tracer);
    return outcome.has_followed;
}
