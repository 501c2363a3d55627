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
        struct traps borders = trap_set_view(traps);
        borders.breakpoints = outline.borders.items;
        borders.breakpoint_count = outline.borders.count;
        const struct traps landings = {.breakpoints = outline.insides.items,
                                       .breakpoint_count = outline.insides.count};
        result = timeline_skip_back(session->timeline, &borders, tid, &landings);
    }
    free(outline.borders.items);
    free(outline.insides.items);
    return result;
}
