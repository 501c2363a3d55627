#include "host/why/python/origins.h"

#include "host/languages/python_location.h"
#include "host/session/inspect.h"
#include "host/why/python/lengths.h"
#include "host/why/python/operands.h"

#include <stdlib.h>
#include <string.h>

#define MOST_HOPS_TOLD 12
#define MOST_HOPS_OF_CHAIN 64
#define MOST_MOVES_OF_VALUE 64
#define MOST_REMOVES 3
#define MOST_OPERATIONS_BACK 400
#define MOST_OPERANDS_FOLLOWED 8
#define MOST_REFERENCES (1UL << 34)

static unsigned remove_of_inputs(const struct chain *chain) {
    return chain->lead.remove + (chain->last_told != 0);
}

/* It is called, or it is the object whose method is, and has no length that could matter. */
static bool is_dull(const struct python *python, uint64_t object, bool is_receiver) {
    const enum python_kind kind = python_kind_of(python, object);
    return kind == PYTHON_UNREADABLE || kind == PYTHON_TYPE ||
           (kind >= PYTHON_FUNCTION && kind <= PYTHON_CODE) ||
           (kind == PYTHON_OTHER && is_receiver && python_length_word(python, object) == 0);
}

static bool is_number(const struct python *python, uint64_t object) {
    return python_kind_of(python, object) == PYTHON_INT || python_kind_of(python, object) == PYTHON_FLOAT;
}

/* The last lead to be added is followed first. So that is None, a divisor, or what is no number beside one
 * that is; or else the leftmost. */
void origins_add_operands(struct origins *origins, const struct python_point *point, unsigned remove) {
    const struct python *python = origins->rewind->python;
    const struct python_operation *operation = point_operation(point);
    const int count = python_operand_count(operation);
    struct lead best = {0};
    uint64_t previous = 0;
    for (int operand = 0; operand < count && operand < MOST_OPERANDS_FOLLOWED; operand++) {
        const uint64_t object = rewind_operand(origins->rewind, point, operand);
        const struct lead lead = {*point, operation->depth - 1 - operand, {.address = object}, remove, true};
        const struct language_object difference = container_difference(python, object, previous);
        previous = object;
        if (difference.slot != 0) {
            VECTOR_PUSH(&origins->leads, (struct lead){*point, .object = difference, remove, true});
        } else if (python_kind_of(python, object) == PYTHON_NONE ||
                   (operand == 0 &&
                    (operation->action == ACTION_DIVIDE ||
                     (operation->action == ACTION_COMPUTE && count == 2 && !is_number(python, object) &&
                      is_number(python, rewind_operand(origins->rewind, point, 1)))))) {
            if (best.object.address != 0) {
                VECTOR_PUSH(&origins->leads, best);
            }
            best = lead;
        } else if (!is_dull(python, object, operation->action == ACTION_CALL && operand >= count - 2)) {
            VECTOR_PUSH(&origins->leads, lead);
        }
    }
    if (best.object.address != 0) {
        VECTOR_PUSH(&origins->leads, best);
    }
}

static bool has_deciding_test(const struct python_point *point) {
    uint32_t test = point->index;
    while (test > 0 && !python_listing_decides(point->listing, test - 1, point->index)) {
        test--;
    }
    return test > 0;
}

/* `a and b` is two tests in one line. */
bool origins_add_tests(struct origins *origins, struct python_point point, unsigned remove) {
    const uint32_t goal = point.index;
    const size_t first = origins->leads.count;
    uint32_t line = 0;
    for (unsigned left = has_deciding_test(&point) ? MOST_OPERATIONS_BACK : 0;
         left > 0 && rewind_to_previous(origins->rewind, &point) && (line == 0 || point_line(&point) == line);
         left--) {
        if (python_listing_decides(point.listing, point.index, goal)) {
            const struct lead lead = {point,
                                      point_operation(&point)->depth - 1,
                                      {.address = rewind_operand(origins->rewind, &point, 0)},
                                      remove,
                                      true};
            VECTOR_PUSH(&origins->leads, lead);
            line = point_line(&point);
        }
    }
    return origins->leads.count > first;
}

void origins_add_value(struct origins *origins, uint32_t tid, uint64_t frame, struct language_object value) {
    const struct python_point now = {session_moment(origins->rewind->visit->session).time, .tid = tid,
                                     .frame = frame};
    VECTOR_PUSH(&origins->leads, (struct lead){now, .object = value, .looks_inside = true});
}

static void lead_to_operand(struct chain *chain, const struct python_point *point, int operand) {
    chain->lead.point = *point;
    chain->lead.level = point_operation(point)->depth - 1 - operand;
    chain->lead.object = (struct language_object){.address = chain->lead.object.address};
}

/* Which of its operands an assignment stores; or -1. A local's may have run as the tail of another
 * instruction. */
static int stored_operand(const struct python *python, const struct python_location *location,
                          struct python_point *point) {
    const uint64_t local = (location->slot - point->frame - python->layout->frame_slots) / sizeof(uint64_t);
    for (uint32_t index = point->index; location->kind == LOCATION_LOCAL && location->owner == point->frame &&
                                        index < min_u64(point->index + 2UL, point->listing->operations.count);
         index++) {
        const struct python_operation *operation = &point->listing->operations.items[index];
        if (operation->action == ACTION_STORE_LOCAL && operation->argument == local) {
            point->index = index;
            return 0;
        }
    }
    const char action = point_operation(point)->action;
    return location->kind == LOCATION_LOCAL                             ? -1
           : action == ACTION_STORE_NAME || action == ACTION_STORE_CELL ? 0
           : action == ACTION_STORE_ATTRIBUTE                           ? 1
           : action == ACTION_STORE_ITEM                                ? 2
                                                                        : -1;
}

/* Where the value was before an instruction that only moved it: by making a generator or a cell, or by
 * rearranging its owner. Returns false if the instruction did more than that. */
static bool find_before_move(const struct chain *chain, const struct python_point *point,
                             struct python_location *location) {
    const struct python *python = chain->rewind->python;
    const struct python_operation *operation = point_operation(point);
    const uint64_t object = chain->lead.object.address;
    if (point->index < point->listing->entry) {
        const uint64_t slot =
            location->kind == LOCATION_LOCAL
                ? location->slot - location->owner + point->frame
                : point->frame + python->layout->frame_slots + operation->argument * sizeof(uint64_t);
        *location = (struct python_location){LOCATION_LOCAL, point->frame, slot, .index = 0};
        return python_referent(python, slot) == object;
    }
    if (location->kind <= LOCATION_FIXED || operation->action == ACTION_BUILD ||
        python_word(python, location->owner) - 1 >= MOST_REFERENCES) {
        return false;
    }
    const uint64_t slot = location->kind != LOCATION_ITEM ? python_location_find(python, location, 0)
                          : operands_find(chain->rewind, point, object) < 0
                              ? container_find_item(python, location->owner, object).slot
                              : 0;
    const bool has_moved = slot != 0 && slot != location->slot && python_referent(python, slot) == object;
    location->slot = has_moved ? slot : location->slot;
    return has_moved;
}

/* It is told at the program's call that led there, if any did. */
static void end_in_library(struct chain *chain, const struct python_point *point) {
    struct python *python = chain->rewind->python;
    uint64_t frame = rewind_go_to(chain->rewind, point->time) ? point->frame : 0;
    for (unsigned count = 0; frame != 0 && count < MOST_FRAMES_SHOWN;
         count++, frame = python_frame_caller(python, frame)) {
        if (hops_is_own(chain->origins,
                        python_describe_frame(python, frame, PYTHON_STORED_UNIT).place->file)) {
            char *what = heap_format("got it from %s", point->listing->code.name);
            hops_add(chain, (struct hop){HOP_LOCAL, *point, .what = hops_keep(chain->origins, what)});
            return;
        }
    }
}

/* The store was the interpreter's doing, or a built-in's. */
static bool follow_into_call(struct chain *chain, struct hop hop, const char *container_type) {
    const struct python_point *point = &hop.point;
    const uint64_t object = chain->lead.object.address;
    const int operand = operands_find(chain->rewind, point, object);
    const struct language_object item =
        operand < 0 ? operands_find_item(chain->rewind, point, object) : (struct language_object){0};
    const bool goes_on = operand >= 0 || item.slot != 0;
    if (!goes_on && !hops_is_own(chain->origins, point->listing->code.file)) {
        end_in_library(chain, point);
        return false;
    }
    const char *name = hop.name != NULL ? hop.name : "an argument";
    /* What the instruction itself makes does not exist yet. */
    const char *value = goes_on ? hops_spell_followed(chain) : chain->value;
    const bool has_container = hop.kind == HOP_STORE && operands_find(chain->rewind, point, hop.owner) >= 0;
    char *what = hop.kind == HOP_LOCAL && goes_on ? heap_format("passed %s as %s", value, name)
                 : hop.kind == HOP_LOCAL          ? heap_format("made a call in which %s was %s", name, value)
                 : has_container                  ? heap_format("put %s in %s", value,
                                                                hops_spell_container(chain->origins, point, hop.owner))
                                                  : heap_format("put %s in a %s", value, container_type);
    if (!hops_tell(chain, hop, what)) {
        return false;
    }
    lead_to_operand(chain, point, operand);
    chain->lead.object = item.slot != 0 ? item : chain->lead.object;
    return goes_on;
}

/* The chain's lead is a slot, where the session stands. `name` is the reader's for it. */
static bool follow_store(struct chain *chain, const char *name) {
    struct origins *origins = chain->origins;
    struct python *python = chain->rewind->python;
    const uint64_t object = chain->lead.object.address;
    struct python_location location = python_location_of(python, chain->lead.point.frame, chain->lead.object);
    const char *type =
        hops_keep(origins, python_type_name(python, python_type_of(python, location.owner), false));
    struct hop hop = {.kind = HOP_READ, chain->lead.point, .name = name, location.owner, location.slot};
    if (location.kind != LOCATION_LOCAL && hop.point.listing != NULL) {
        chain->reader = hop.point;
        hops_add(chain, hop);
    }
    if (location.kind != LOCATION_LOCAL &&
        (origins->stays_in_frame ||
         (hop.point.listing != NULL && point_has_constant(python, &hop.point, location.owner)))) {
        return false;
    }
    unsigned moves = 0;
    do {
        if (moves++ == MOST_MOVES_OF_VALUE || !rewind_to_writer(chain->rewind, location.slot, &hop.point)) {
            return false;
        }
    } while (find_before_move(chain, &hop.point, &location));
    if (hop.point.index < hop.point.listing->entry) {
        return false;
    }
    hop.kind = location.kind == LOCATION_LOCAL ? HOP_LOCAL : HOP_STORE;
    const int operand = stored_operand(python, &location, &hop.point);
    const uint64_t stored = operand >= 0 ? rewind_operand(chain->rewind, &hop.point, operand) : 0;
    if (operand < 0 || (stored != object && stored != 0)) {
        return follow_into_call(chain, hop, type);
    }
    hop.name = hops_spell_operation(origins, &hop.point);
    lead_to_operand(chain, &hop.point, operand);
    if (hop.name == NULL && hop.kind == HOP_LOCAL) {
        return true; /* a temporary that the source does not have */
    }
    return hops_tell(chain, hop,
                     hop.name != NULL ? heap_format("set %s to %s", hop.name, hops_spell_followed(chain))
                                      : heap_format("stored %s", hops_spell_followed(chain)));
}

/* *goes_on says whether the chain does. Returns false if no Python function's result is the value. */
static bool follow_return(struct chain *chain, const struct python_point *call,
                          const struct python_point *after, bool *goes_on) {
    struct python_point point;
    if (!rewind_to_callee(chain->rewind, call, after, &point)) {
        return false;
    }
    const struct python_operation *operation = point_operation(&point);
    const bool is_constant = operation->action == ACTION_RETURN_CONSTANT;
    const uint64_t result = is_constant
                                ? python_operation_constant(chain->rewind->python, point.listing, operation)
                                : rewind_operand(chain->rewind, &point, 0);
    if ((!is_constant && operation->action != ACTION_RETURN && operation->action != ACTION_YIELD) ||
        result != chain->lead.object.address) {
        return false;
    }
    lead_to_operand(chain, &point, 0);
    *goes_on = hops_tell(chain, (struct hop){HOP_LOCAL, point, .what = NULL},
                         heap_format("%s %s", operation->action == ACTION_YIELD ? "yielded" : "returned",
                                     hops_spell_followed(chain)));
    if (*goes_on && is_constant && hops_is_own(chain->origins, point.listing->code.file)) {
        origins_add_tests(chain->origins, point, remove_of_inputs(chain));
    }
    *goes_on &= !is_constant;
    return true;
}

/* The value was made at a point. */
static void end_at_maker(struct chain *chain, const struct python_point *point) {
    struct origins *origins = chain->origins;
    const char action = point_operation(point)->action;
    const bool is_constant = action == ACTION_LOAD_CONSTANT || action == ACTION_LOAD_NUMBER;
    if (!hops_is_own(origins, point->listing->code.file)) {
        end_in_library(chain, point);
    } else if (is_constant && point->index + 1 < point->listing->operations.count &&
               point_operation(point)[1].action == ACTION_RETURN) {
        origins_add_tests(origins, *point, remove_of_inputs(chain));
    } else if (action != ACTION_MAKE && action != ACTION_BUILD && action != ACTION_YIELD &&
               rewind_go_to(chain->rewind, point->time)) {
        VECTOR_EACH(hop, &origins->hops) {
            hop->is_computed |=
                hop->value == chain->value && (action == ACTION_COMPUTE || action == ACTION_DIVIDE);
        }
        origins_add_operands(origins, point, remove_of_inputs(chain));
    }
}

/* A local may be loaded by the same instruction that has just stored it. */
static bool is_just_stored(struct python_point *point) {
    const struct python_operation *load = point_operation(point);
    const bool is_so = point->index > point->dispatched && load->action == ACTION_LOAD_LOCAL &&
                       load[-1].action == ACTION_STORE_LOCAL && load[-1].argument == load->argument;
    point->index -= is_so;
    return is_so;
}

/* The chain's lead is a level of the stack. */
static bool follow_level(struct chain *chain) {
    struct origins *origins = chain->origins;
    struct lead *lead = &chain->lead;
    struct python_point after;
    unsigned left = MOST_OPERATIONS_BACK;
    do {
        after = lead->point;
        if (left-- == 0 || point_operation(&after)->is_handler ||
            !rewind_to_previous(chain->rewind, &lead->point)) {
            return false;
        }
    } while (
        !python_operation_makes(point_operation(&lead->point), point_operation(&after)->depth, &lead->level));
    struct python_point point = lead->point;
    const char action = point_operation(&point)->action;
    const char *name = action != ACTION_LOAD_CONSTANT && action != ACTION_LOAD_NUMBER
                           ? hops_spell_operation(origins, &point)
                           : NULL;
    chain->subject = chain->subject != NULL || chain->has_left_frame ? chain->subject : name;
    if (is_just_stored(&point)) {
        lead_to_operand(chain, &point, 0);
        return name == NULL || hops_tell(chain, (struct hop){HOP_LOCAL, point, .name = name},
                                         heap_format("set %s to %s", name, hops_spell_followed(chain)));
    }
    const struct language_object source =
        action == ACTION_ITERATE ? operands_find_item(chain->rewind, &point, lead->object.address)
                                 : operands_source(chain->rewind, &point, lead->level);
    if (source.slot != 0 && source.address == lead->object.address) {
        lead->object = source;
        return follow_store(chain, name);
    }
    if (action == ACTION_LOAD_ATTRIBUTE && rewind_operand(chain->rewind, &point, 0) == lead->object.address) {
        lead_to_operand(chain, &point, 0);
        return true;
    }
    bool goes_on = false;
    const bool may_call = action == ACTION_CALL || action == ACTION_LOAD_ATTRIBUTE ||
                          action == ACTION_LOAD_ITEM || action == ACTION_ITERATE;
    if (may_call && follow_return(chain, &point, &after, &goes_on)) {
        chain->has_left_frame = true;
        return goes_on;
    }
    end_at_maker(chain, &point);
    return false;
}

static void follow(struct origins *origins, struct lead lead) {
    struct chain chain = {origins, origins->rewind, lead, .subject = NULL};
    if (!rewind_go_to(origins->rewind, lead.point.time)) {
        return;
    }
    chain.value = hops_spell_value(origins, lead.object.address);
    if (lead.looks_inside && !origins->stays_in_frame && lead.object.slot == 0) {
        chain.subject = hops_keep(
            origins, python_spell_operand(origins->rewind->python, lead.point.listing, lead.point.index,
                                          point_operation(&lead.point)->depth - 1 - lead.level));
    }
    if (lead.looks_inside && !origins->stays_in_frame) {
        const bool is_container = python_length_word(origins->rewind->python, lead.object.address) != 0;
        chain.lead.remove += lengths_follow(&chain);
        chain.last_told = 0;
        /* Its index is a likelier culprit than which container it is. */
        if (lead.object.slot == 0 && point_operation(&lead.point)->action == ACTION_LOAD_ITEM &&
            is_container) {
            VECTOR_PUSH(&origins->leads,
                        (struct lead){lead.point, lead.level, lead.object, lead.remove + 1, false});
            return;
        }
    }
    bool goes_on = rewind_go_to(origins->rewind, lead.point.time);
    for (unsigned count = 0;
         goes_on && count < MOST_HOPS_OF_CHAIN && hops_count_told(origins) < MOST_HOPS_TOLD; count++) {
        goes_on = chain.lead.object.slot != 0 ? follow_store(&chain, NULL) : follow_level(&chain);
    }
    origins->guilty = origins->guilty != 0 ? origins->guilty : chain.last_told;
}

void origins_follow(struct origins *origins) {
    while (origins->leads.count > 0 && hops_count_told(origins) < MOST_HOPS_TOLD &&
           origins->rewind->moves_left > 0) {
        struct lead *next = origins->leads.items;
        VECTOR_EACH(lead, &origins->leads) {
            next = lead->remove <= next->remove ? lead : next;
        }
        const struct lead lead = *next;
        memmove(next, next + 1,
                (size_t)(origins->leads.items + --origins->leads.count - next) * sizeof *next);
        if (lead.remove < MOST_REMOVES) {
            follow(origins, lead);
        }
    }
}

void origins_close(struct origins *origins) {
    free(origins->hops.items);
    free(origins->leads.items);
    pool_free(&origins->texts);
}
