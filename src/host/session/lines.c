#include "host/session/lines.h"

#include "core/channel/replay_channel.h"
#include "host/session/diversion.h"
#include "host/session/inspect.h"
#include "host/session/state.h"
#include "host/translate/decode.h"

#define LARGEST_FUNCTION (128 * KIB)

/* A frame comes into the line by its first instruction, or by a jump from elsewhere in the function. It can
 * also jump out, to a part of the function that the compiler has set aside. */
struct outline {
    struct line_code line;
    VECTOR(struct breakpoint) borders;
    VECTOR(struct breakpoint) insides;
};

static struct traps borders_of(const struct outline *outline, struct traps traps) {
    traps.breakpoints = outline->borders.items;
    traps.breakpoint_count = outline->borders.count;
    return traps;
}

static struct traps landings_of(const struct outline *outline) {
    return (struct traps){.breakpoints = outline->insides.items, .breakpoint_count = outline->insides.count};
}

static bool is_inside(const struct line_code *line, uint64_t pc) {
    return pc >= line->start && pc < line->end;
}

/* Returns false if there is no telling where it leads. */
static bool note_instruction(struct outline *outline, const struct instruction *instruction) {
    const bool is_direct = instruction->class >= CLASS_JUMP_IF && instruction->class <= CLASS_JUMP;
    const bool is_indirect = instruction->class == CLASS_JUMP_INDIRECT;
    if (!is_inside(&outline->line, instruction->pc)) {
        if (is_direct || is_indirect) {
            VECTOR_PUSH(&outline->borders, (struct breakpoint){.address = instruction->pc});
        }
        return true;
    }
    VECTOR_PUSH(&outline->insides, (struct breakpoint){.address = instruction->pc});
    if (is_direct && !is_inside(&outline->line, instruction->target)) {
        VECTOR_PUSH(&outline->borders, (struct breakpoint){.address = instruction->target});
    }
    return !is_indirect && instruction->class != CLASS_RETURN;
}

static bool outline_function(struct session *session, struct outline *outline) {
    const uint64_t start = outline->line.function_start;
    const uint64_t size = outline->line.function_end - start;
    if (size > LARGEST_FUNCTION) {
        return false;
    }
    uint8_t *code = heap_allocate(size + 1);
    bool is_understood = session_read(session, start, code, size) == size;
    struct instruction instruction = {0};
    for (uint64_t at = 0; is_understood && at < size; at += instruction.length) {
        is_understood = decode_instruction(start + at, code + at,
                                           min_u64(size - at, ZYDIS_MAX_INSTRUCTION_LENGTH), &instruction) &&
                        instruction.length > 0 && note_instruction(outline, &instruction);
    }
    free(code);
    VECTOR_PUSH(&outline->borders, (struct breakpoint){.address = outline->line.start});
    return is_understood && outline->insides.count > 0 &&
           outline->insides.items[0].address == outline->line.start;
}

struct run_result session_skip_back_in_line(struct session *session, const struct trap_set *traps,
                                            uint32_t tid, struct line_code line) {
    struct run_result result = {.reason = STOPPED_AT_GOAL, .tid = tid};
    struct outline outline = {.line = line};
    VECTOR_EACH(breakpoint, &traps->breakpoints) {
        VECTOR_PUSH(&outline.borders, *breakpoint);
    }
    if (!session->deferred.is_pending && !session_is_diverted(session) &&
        outline_function(session, &outline) &&
        max_u64(outline.borders.count, outline.insides.count) <= MAX_BREAKPOINTS) {
        const struct traps borders = borders_of(&outline, trap_set_view(traps));
        const struct traps landings = landings_of(&outline);
        result = timeline_skip_back(session->timeline, &borders, tid, &landings);
    }
    free(outline.borders.items);
    free(outline.insides.items);
    return result;
}

static void add_exit(struct outline *outline, const struct line_code *pieces, size_t count, uint64_t pc) {
    for (size_t index = 0; index < count; index++) {
        if (is_inside(&pieces[index], pc)) {
            return;
        }
    }
    VECTOR_PUSH(&outline->borders, (struct breakpoint){.address = pc});
}

/* Its borders are the ways out of the line. */
static bool outline_piece(struct session *session, struct outline *outline, const struct line_code *pieces,
                          size_t count) {
    struct instruction instruction;
    for (uint64_t pc = outline->line.start; pc < outline->line.end; pc += instruction.length) {
        uint8_t code[ZYDIS_MAX_INSTRUCTION_LENGTH];
        if (outline->insides.count == MAX_BREAKPOINTS ||
            !decode_instruction(pc, code, session_read(session, pc, code, sizeof code), &instruction) ||
            instruction.length == 0) {
            return false;
        }
        VECTOR_PUSH(&outline->insides, (struct breakpoint){.address = pc});
        if (instruction.class >= CLASS_JUMP_IF && instruction.class <= CLASS_JUMP) {
            add_exit(outline, pieces, count, instruction.target);
        } else if (instruction.class == CLASS_JUMP_INDIRECT || instruction.class == CLASS_RETURN) {
            VECTOR_PUSH(&outline->borders, (struct breakpoint){.address = pc});
        }
    }
    add_exit(outline, pieces, count, outline->line.end);
    return true;
}

static bool is_at_border(const struct session *session, uint32_t tid, const struct outline *outline) {
    struct thread_view view;
    bool is_at_one = !session_find_thread(session, tid, &view);
    VECTOR_EACH(border, &outline->borders) {
        is_at_one = is_at_one || border->address == view.registers.value[RIP];
    }
    return is_at_one;
}

/* It stops short of any further call of the function, so whatever runs the line's code is the same frame. */
struct run_result session_skip_forwards_in_line(struct session *session, const struct trap_set *traps,
                                                uint32_t tid, const struct line_code *pieces, size_t count) {
    struct run_result result = {.reason = STOPPED_AT_GOAL, .tid = tid};
    struct outline outline = {0};
    VECTOR_EACH(breakpoint, &traps->breakpoints) {
        VECTOR_PUSH(&outline.borders, *breakpoint);
    }
    VECTOR_PUSH(&outline.borders, (struct breakpoint){.address = pieces->function_start});
    bool is_understood = !session->deferred.is_pending && !session_is_diverted(session);
    for (size_t index = 0; is_understood && index < count; index++) {
        outline.line = pieces[index];
        is_understood = outline_piece(session, &outline, pieces, count);
    }
    if (is_understood && outline.borders.count <= MAX_BREAKPOINTS && !is_at_border(session, tid, &outline)) {
        const struct traps borders = borders_of(&outline, trap_set_view(traps));
        const struct traps landings = landings_of(&outline);
        result = timeline_skip_forwards(session->timeline, &borders, tid, &landings);
    }
    free(outline.borders.items);
    free(outline.insides.items);
    return result;
}
