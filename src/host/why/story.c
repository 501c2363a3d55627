#include "host/why/story.h"

#include "host/base/names.h"

#include <limits.h>
#include <stdarg.h>
#include <sys/mman.h>

#define MOST_FRAMES_OF_A_STEP 64
#define MOST_CALLERS_OF_A_LINE 4
#define WORST_RANK_SHOWN 10

static bool is_same_line(const struct place *first, const struct place *second) {
    return first == second || (first->line == second->line && first->file != NULL && second->file != NULL
                                   ? strcmp(first->file, second->file) == 0
                                   : first->file == second->file && first->instance == second->instance &&
                                         first->line == second->line);
}

struct step *story_tell(struct story *story, instant at, const char *format, ...) {
    char what[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    struct frames frames = {0};
    const struct past_time time = past_time_of(story->past, at);
    if (past_holds(story->past, at)) {
        const struct place *place = own_place_at(story->past, at);
        if (place != NULL) {
            VECTOR_PUSH(&story->told, place);
        }
        if (activations_are_sound(story->past, at)) {
            activations_frames(story->past, at, MOST_FRAMES_OF_A_STEP, &frames);
        }
    }
    struct step *step = explanation_add_seen(story->explanation, time.moment, time.next_event, time.tid,
                                             frames.count > 0 ? &frames : NULL, "%s", what);
    free(frames.items);
    return step;
}

const char *story_function(struct story *story, instant at) {
    const struct place *place = past_holds(story->past, at) ? own_place_at(story->past, at) : NULL;
    return place != NULL && place->function != NULL ? place->function : "code that has no name";
}

char *story_name(struct story *story, instant at, bool is_write, struct spot bytes) {
    char *name = name_of_memory(story->past, at, is_write, bytes);
    struct code_place place;
    if (name != NULL) {
        return name;
    }
    if (activation_holding(story->past, at, bytes.address, &place) != NULL) {
        return heap_format("a word of the stack");
    }
    const struct heap_call *block = heap_block_holding(story->past, bytes.address, at);
    return block != NULL
               ? heap_format("byte %lu of a block of %lu", bytes.address - block->address, block->size)
               : heap_format("memory at 0x%lx", bytes.address);
}

/* The links of one line. */
struct told_line {
    const struct place *place;
    const struct link *best;
    const struct link *store; /* by which the line kept the value, or NULL */
    unsigned rank;
    size_t order;
    uint64_t caller;
};

static bool is_in_frame(struct past *past, const struct link *link) {
    const struct machine_operation *operation = past_operation(past, link->at);
    const struct operand *operand =
        operation != NULL ? operation_memory(operation, link->kind == LINK_STORED) : NULL;
    return operand != NULL && flow_of_address(past, link->at, operand).kind == FLOW_STACK;
}

static unsigned rank_of(struct past *past, const struct link *link) {
    static const unsigned weights[LINK_NONE] = {
        [LINK_CONSTANT] = 1, [LINK_ADDRESS] = 5,  [LINK_ALLOCATION] = 2,
        [LINK_INITIAL] = 2,  [LINK_COMPUTED] = 1, [LINK_COMPARED] = 1,
        [LINK_STORED] = 1,   [LINK_LOADED] = 3,   [LINK_MOVED] = 6};
    const bool is_local = (link->kind == LINK_STORED || link->kind == LINK_LOADED) && is_in_frame(past, link);
    const struct mapping *mapping = address_map_find(past_mappings(past), link->spot.address);
    if (!link->is_main && link->kind == LINK_INITIAL && mapping != NULL &&
        !(mapping->protection & PROT_WRITE)) {
        return UINT_MAX;
    }
    return link->is_main && link->kind < LINK_COMPUTED
               ? 0
               : 1 + link->cost * 2U + weights[link->kind] + (is_local ? 3 : 0);
}

/* Unoptimised code puts its arguments in its frame, at the line that opens the function. */
static bool keeps_argument(struct past *past, const struct link *link) {
    const struct machine_operation *operation = past_operation(past, link->at);
    if (link->kind != LINK_STORED && link->kind != LINK_MOVED) {
        return false;
    }
    const struct code_place at = code_place_at(past, link->at);
    struct symbol symbol;
    return own_place(at) != NULL && (link->kind == LINK_MOVED || is_in_frame(past, link)) &&
           places_symbol_at(at.code.module, operation->pc - at.code.bias, &symbol) &&
           places_at(at.code.module, symbol.offset)->line == own_place(at)->line &&
           places_at(at.code.module, symbol.offset + symbol.size - 1)->line != own_place(at)->line;
}

static int compare_lines(const void *first, const void *second) {
    const struct told_line *a = first;
    const struct told_line *b = second;
    return a->rank != b->rank ? compare_numbers(a->rank, b->rank) : compare_numbers(a->order, b->order);
}

static char *spell_constant(uint64_t constant) {
    return (int64_t)constant > -(int64_t)MIB && (int64_t)constant < (int64_t)MIB
               ? heap_format("%ld", (int64_t)constant)
           : constant >> 32 == 0 && (int32_t)constant < 0 && (int32_t)constant > -(int32_t)KIB
               ? heap_format("%d", (int32_t)constant)
               : heap_format("0x%lx", constant);
}

static const char *event_name(const struct past *past, instant at) {
    const struct past_event *event = past_event(past, at);
    return past_event_is_syscall(event)      ? syscall_name(event->syscall)
           : event->stop == STOP_INSTRUCTION ? "the processor"
                                             : "the kernel";
}

static char *name_of_target(struct story *story, const struct told_line *line) {
    const struct link *link = line->best;
    if (link->kind == LINK_LOADED || link->kind == LINK_INITIAL) {
        return story_name(story, link->at, false, link->spot);
    }
    if (link->kind == LINK_STORED || link->kind == LINK_INPUT) {
        return story_name(story, link->at, true, link->spot);
    }
    if (link->spot.holder == IN_MEMORY && link->kind != LINK_ZEROED && link->kind != LINK_ALLOCATION) {
        return name_of_memory(story->past, link->at, true, link->spot);
    }
    return line->store != NULL ? name_of_memory(story->past, line->store->at, true, line->store->spot)
                               : name_of_result(story->past, link->at, link->spot.holder);
}

static char *describe(struct story *story, const struct link *link, const char *name, const char *it) {
    char *constant = spell_constant(link->constant);
    char *text = NULL;
    switch (link->kind) {
    case LINK_CONSTANT:
        text = name != NULL ? heap_format("set %s to %s", name, constant)
                            : heap_format("made the value %s", constant);
        break;
    case LINK_ADDRESS:
        text = heap_format("took an address%s%s", name != NULL ? " for " : "", name != NULL ? name : "");
        break;
    case LINK_ALLOCATION:
        text = heap_format("allocated %lu bytes%s%s", link->constant, name != NULL ? " for " : "",
                           name != NULL ? name : "");
        break;
    case LINK_ZEROED:
        text = heap_format("allocated the zeroed block that held %s", it);
        break;
    case LINK_INITIAL:
        text = heap_format("read %s, which still had its first value", name);
        break;
    case LINK_RESULT:
        text = past_event_is_syscall(past_event(story->past, link->at))
                   ? heap_format("got %s from %s", constant, event_name(story->past, link->at))
                   : heap_format("got %s from %s", it, event_name(story->past, link->at));
        break;
    case LINK_INPUT:
        text = heap_format("got %s from %s, into %s", it, event_name(story->past, link->at), name);
        break;
    case LINK_COMPUTED:
        text = heap_format("computed %s", name != NULL ? name : it);
        break;
    case LINK_COMPARED:
        text = heap_format("made a test that led there");
        break;
    case LINK_STORED:
        text = heap_format("stored %s in %s", it, name);
        break;
    case LINK_LOADED:
        text = heap_format("read %s from %s", it, name);
        break;
    default:
        text = heap_format("passed %s on%s%s", it, name != NULL ? " as " : "", name != NULL ? name : "");
    }
    free(constant);
    return text;
}

static bool is_told(const struct story *story, const struct place *place) {
    VECTOR_EACH(told, &story->told) {
        if (is_same_line(*told, place)) {
            return true;
        }
    }
    return false;
}

struct told_lines {
    struct told_line *items;
    size_t count;
    size_t capacity;
};

/* Of the things that one line did, what it computed or tested says more than the operands that went in. */
static bool says_more(const struct link *link, const struct link *best, bool ranks_better) {
    const bool is_result = link->kind == LINK_COMPUTED || link->kind == LINK_COMPARED;
    const bool is_best_result = best->kind == LINK_COMPUTED || best->kind == LINK_COMPARED;
    if (is_best_result && best->cost <= link->cost) {
        return link->kind == LINK_INPUT || link->kind == LINK_RESULT || link->kind == LINK_ALLOCATION;
    }
    return ranks_better || (is_result && link->cost <= best->cost &&
                            (best->kind == LINK_STORED || best->kind == LINK_LOADED));
}

static void add_to_line(struct story *story, struct told_lines *lines, const struct link *link) {
    const unsigned rank = past_holds(story->past, link->at) ? rank_of(story->past, link) : UINT_MAX;
    const struct place *place = rank <= WORST_RANK_SHOWN ? own_place_at(story->past, link->at) : NULL;
    if (place == NULL || is_told(story, place) || keeps_argument(story->past, link)) {
        return;
    }
    struct told_line *line = lines->items;
    const uint64_t caller =
        link->cost <= 1 && own_instant(story->past, link->at) == link->at ? link->caller : 0;
    unsigned callers = 0;
    while (line < lines->items + lines->count &&
           !(is_same_line(line->place, place) &&
             (caller == 0 || line->caller == caller || ++callers == MOST_CALLERS_OF_A_LINE))) {
        line++;
    }
    if (line == lines->items + lines->count) {
        VECTOR_PUSH(lines, (struct told_line){place, link, NULL, rank + callers, lines->count,
                                              activation_caller_pc(story->past, link->at)});
        line = &lines->items[lines->count - 1];
    }
    if (says_more(link, line->best, rank < line->rank) &&
        (line->best->caller == 0 || activation_caller_pc(story->past, link->at) == line->caller)) {
        line->best = link;
    }
    line->rank = rank + callers < line->rank ? rank + callers : line->rank;

    line->store = line->store == NULL && link->kind == LINK_STORED &&
                          own_place(code_place_at(story->past, link->at)) != NULL
                      ? link
                      : line->store;
}

/* Where the value was made; for one that was computed, that is the last computation. */
static const struct link *choose_guilty(const struct slice *slice, const struct told_lines *lines) {
    const struct place *place =
        slice->computation.kind != LINK_NONE ? own_place_at(slice->past, slice->computation.at) : NULL;
    VECTOR_EACH(line, lines) {
        if (place != NULL && is_same_line(line->place, place)) {
            return line->best;
        }
    }
    return lines->count > 0 ? lines->items->best : NULL;
}

void story_tell_links(struct story *story, const struct slice *slice, size_t most, const char *subject,
                      bool marks_origin) {
    struct told_lines lines = {0};
    past_renew_allowance(story->past, ALLOWANCE_FULL);
    VECTOR_EACH(link, &slice->links) {
        add_to_line(story, &lines, link);
    }
    VECTOR_SORT(&lines, compare_lines);
    lines.count = min_u64(lines.count, most);
    const struct link *guilty = marks_origin ? choose_guilty(slice, &lines) : NULL;
    for (size_t index = 0; index < lines.count; index++) {
        const struct link *link = lines.items[index].best;
        char *name = name_of_target(story, &lines.items[index]);
        char *what = describe(story, link, name, link->is_main ? subject : "a value");
        story_tell(story, link->at, "%s", what)->is_guilty = link == guilty;
        free(what);
        free(name);
    }
    free(lines.items);
}

char *story_origin(struct story *story, const struct slice *slice) {
    const struct link *origin = slice->computation.kind != LINK_NONE ? &slice->computation : &slice->origin;
    const char *function = story_function(story, origin->at);
    if (origin->kind == LINK_COMPUTED) {
        return heap_format("was computed in %s", function);
    }
    if (origin->kind == LINK_INITIAL) {
        char *name = story_name(story, origin->at, false, origin->spot);
        char *text = heap_format("came from %s, which nothing had written", name);
        free(name);
        return text;
    }
    if (origin->kind == LINK_INPUT || origin->kind == LINK_RESULT) {
        return heap_format("came from %s, in %s", event_name(story->past, origin->at), function);
    }
    return origin->kind == LINK_ZEROED
               ? heap_format("came from a block that %s had allocated zeroed", function)
               : heap_format("came from %s", function);
}
