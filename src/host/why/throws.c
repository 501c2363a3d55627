#include "host/why/throws.h"

#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

/* From an exception's _Unwind_Exception to the object that was thrown. */
#define UNWIND_HEADER_BYTES 32

/* `std::rethrow_exception` throws a header of its own, whose class ends with 1, and which points to the
 * object from this far before it. */
#define PRIMARY_OBJECT_BEFORE 80
#define DEPENDENT_CLASS 1

/* In a std::type_info, and in one for a class with a single base. */
#define TYPE_NAME_OFFSET 8
#define TYPE_BASE_OFFSET 16
#define MOST_BASES 8

static void read_text(const struct program *program, uint64_t address, char text[THROWN_TEXT_BYTES]) {
    text[program->read(program->context, address, text, THROWN_TEXT_BYTES - 1)] = '\0';
}

/* These keep a pointer to their text just after their vtable's. */
static bool has_standard_text(const struct program *program, uint64_t type) {
    char name[THROWN_TEXT_BYTES];
    for (unsigned depth = 0; depth < MOST_BASES && type != 0; depth++) {
        read_text(program, program_word(program, type + TYPE_NAME_OFFSET), name);
        if (strcmp(name, "St13runtime_error") == 0 || strcmp(name, "St11logic_error") == 0) {
            return true;
        }
        type = program_word(program, type + TYPE_BASE_OFFSET);
    }
    return false;
}

static void plan_live(struct walk *walk, struct tracked_function *function, struct point_plan *plan) {
    (void)walk, (void)function;
    plan->needs_live_process = true;
}

static bool enter_allocation(struct walk *walk, struct tracked_call *call, const struct sighting *sighting) {
    (void)sighting;
    struct throws *throws = call->function->data;
    throws->made = walk_position(walk)->moment;
    throws->maker = walk_position(walk)->thread->tid;
    return false;
}

static bool enter_throw(struct walk *walk, struct tracked_call *call, const struct sighting *sighting) {
    struct throws *throws = call->function->data;
    const struct position *position = walk_position(walk);
    const struct program *program = &sighting->program;
    const uint64_t object = sighting->frame.registers.value[RDI];
    const uint64_t type = sighting->frame.registers.value[RSI];
    struct thrown *thrown = table_find_number(&throws->by_object, object);
    thrown = thrown != NULL ? thrown : pool_allocate(&throws->pool, sizeof *thrown);
    const struct moment_name made = throws->maker == position->thread->tid ? throws->made : position->moment;
    *thrown =
        (struct thrown){object, position->moment, made, position->next_event, .tid = position->thread->tid};
    table_put_numbered(&throws->by_object, thrown);
    read_text(program, program_word(program, type + TYPE_NAME_OFFSET), thrown->type);
    if (has_standard_text(program, type)) {
        read_text(program, program_word(program, object + sizeof(uint64_t)), thrown->what);
    }
    return false;
}

static bool enter_catch(struct walk *walk, struct tracked_call *call, const struct sighting *sighting) {
    struct throws *throws = call->function->data;
    const uint64_t header = sighting->frame.registers.value[RDI];
    const uint64_t object = (uint8_t)program_word(&sighting->program, header) == DEPENDENT_CLASS
                                ? program_word(&sighting->program, header - PRIMARY_OBJECT_BEFORE)
                                : header + UNWIND_HEADER_BYTES;
    VECTOR_PUSH(&throws->handled, (struct handling){walk_position(walk)->thread->tid, object});
    return false;
}

static struct handling *innermost(const struct throws *throws, uint32_t tid) {
    for (size_t index = throws->handled.count; index-- > 0;) {
        if (throws->handled.items[index].tid == tid) {
            return &throws->handled.items[index];
        }
    }
    return NULL;
}

static bool leave_catch(struct walk *walk, struct tracked_call *call, const struct sighting *sighting) {
    (void)sighting;
    struct throws *throws = call->function->data;
    struct handling *ended = innermost(throws, walk_position(walk)->thread->tid);
    if (ended != NULL) {
        const struct handling *end = throws->handled.items + --throws->handled.count;
        memmove(ended, ended + 1, (size_t)(end - ended) * sizeof *ended);
    }
    return false;
}

void throws_meet_code(struct throws *throws, struct walk *walk, struct code_group *group) {
    static const struct call_kind throwing = {
        .is_seen_at_entry = true, .plan = plan_live, .enter = enter_throw};
    static const struct call_kind catching = {
        .is_seen_at_entry = true, .plan = plan_live, .enter = enter_catch};
    static const struct call_kind leaving = {.is_seen_at_entry = true, .enter = leave_catch};
    static const struct call_kind allocating = {.is_seen_at_entry = true, .enter = enter_allocation};
    call_tracker_add_symbol(walk, group, "__cxa_allocate_exception", &allocating, throws);
    call_tracker_add_symbol(walk, group, "__cxa_throw", &throwing, throws);
    call_tracker_add_symbol(walk, group, "__cxa_begin_catch", &catching, throws);
    call_tracker_add_symbol(walk, group, "__cxa_end_catch", &leaving, throws);
}

void throws_free(struct throws *throws) {
    table_free(&throws->by_object);
    pool_free(&throws->pool);
    free(throws->handled.items);
}

const struct thrown *throws_being_handled(const struct throws *throws, uint32_t tid) {
    const struct handling *handling = innermost(throws, tid);
    return handling == NULL ? NULL : table_find_number(&throws->by_object, handling->object);
}

/* A star marks the name of a type that is local to one file. */
char *thrown_type_name(const struct thrown *thrown) {
    const char *mangled = thrown->type + (*thrown->type == '*');
    char *name = cplus_demangle_v3(mangled, DMGL_TYPES);
    return name != NULL ? name : heap_format("%s", *mangled != '\0' ? mangled : "an unknown type");
}
