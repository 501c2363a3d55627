#include "host/why/python/origins.h"

#include "host/languages/python_expression.h"
#include "host/languages/python_location.h"
#include "host/languages/python_repr.h"
#include "host/session/inspect.h"
#include "host/why/python/operands.h"

#include <stdlib.h>
#include <string.h>

#define MOST_HOPS_TOLD 12
#define MOST_HOPS_OF_CHAIN 64
#define MOST_MOVES_OF_VALUE 64
#define MOST_REMOVES 3
#define MOST_OPERATIONS_BACK 400
#define MOST_OPERANDS_FOLLOWED 8
#define MOST_CHANGES_OF_DICT 64
#define LONGEST_VALUE 48
#define MOST_REFERENCES (1UL << 34)

/* One value on its way back, through copies. */
struct chain {
    struct origins *origins;
    struct rewind *rewind;
    struct lead lead; /* where it has come to */
    const char *subject;
    const char *value;
    struct python_point reader;
    size_t last_told; /* as `guilty` is */
    bool has_left_frame;
};

bool origins_is_own(const struct origins *origins, const char *file) {
    return file != NULL && ((*file != '<' && !interpreter_file_is_of_system(file)) ||
                            (origins->own_file != NULL && strcmp(file, origins->own_file) == 0));
}

static const char *keep(struct origins *origins, char *text) {
    return text != NULL ? pool_take_text(&origins->texts, text) : NULL;
}

/* An object with attributes is named by its class alone. */
static const char *spell_value(struct origins *origins, uint64_t object) {
    const struct python *python = origins->rewind->python;
    struct byte_buffer text = {0};
    python_repr(python, (struct language_object){.address = object}, &text);
    VECTOR_PUSH(&text, 0);
    char *spelling = (char *)text.items;
    const char *address = *spelling == '<' ? strstr(spelling, " at 0x") : NULL;
    size_t length = address != NULL ? (size_t)(address - spelling) : min_u64(strlen(spelling), LONGEST_VALUE);
    while ((spelling[length] & 0xc0) == 0x80) {
        length--;
    }
    const char *kept = keep(origins, heap_format("%.*s%s", (int)length, spelling,
                                                 address != NULL         ? ">"
                                                 : spelling[length] != 0 ? "..."
                                                                         : ""));
    free(spelling);
    return kept;
}

/* As it is at the session's present moment, which a container need not have stayed. */
static const char *spell_followed(const struct chain *chain) {
    return spell_value(chain->origins, chain->lead.object.address);
}

static const char *spell_operation(struct origins *origins, const struct python_point *point) {
    return keep(origins, python_spell_operation(origins->rewind->python, point->listing, point->index));
}

/* An operand by its name, or else by its type. */
static const char *spell_container(struct origins *origins, const struct python_point *point,
                                   uint64_t container) {
    const struct python *python = origins->rewind->python;
    const int operand = operands_find(origins->rewind, point, container);
    char *name = operand >= 0 ? python_spell_operand(python, point->listing, point->index, operand) : NULL;
    return name != NULL
               ? keep(origins, name)
               : keep(origins,
                      heap_format(
                          "a %s",
                          keep(origins, python_type_name(python, python_type_of(python, container), false))));
}

static bool is_same_line(const struct python_point *one, const struct python_point *other) {
    return one->frame == other->frame && one->listing->code.address == other->listing->code.address &&
           point_line(one) == point_line(other);
}

static size_t count_told(const struct origins *origins) {
    size_t count = 0;
    VECTOR_EACH(hop, &origins->hops) {
        count += hop->what != NULL;
    }
    return count;
}

/* Returns false if the same operation has been told of before, as one in a loop has. */
static bool add_hop(struct chain *chain, struct hop hop) {
    struct origins *origins = chain->origins;
    VECTOR_EACH(other, &origins->hops) {
        if (hop.what != NULL && other->what != NULL && other->point.index == hop.point.index &&
            other->point.listing->code.address == hop.point.listing->code.address &&
            (other->point.time == hop.point.time || other->remove < chain->lead.remove)) {
            return false;
        }
    }
    const struct hop *last = chain->last_told != 0 ? &origins->hops.items[chain->last_told - 1] : NULL;
    hop.what = last != NULL && is_same_line(&last->point, &hop.point) ? NULL : hop.what;
    hop.remove = chain->lead.remove;
    hop.reader = chain->reader;
    hop.subject = chain->subject;
    hop.value = chain->value;
    VECTOR_PUSH(&origins->hops, hop);
    chain->last_told = hop.what != NULL ? origins->hops.count : chain->last_told;
    return true;
}

/* Takes the text. What a library does with a value is not told. */
static bool tell(struct chain *chain, struct hop hop, char *what) {
    hop.what = keep(chain->origins, what);
    hop.what = origins_is_own(chain->origins, hop.point.listing->code.file) ? hop.what : NULL;
    return add_hop(chain, hop);
}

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

/* The last lead to be added is followed first. So that is None, or a divisor, or else the leftmost. */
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
                   (operation->action == ACTION_DIVIDE && operand == 0)) {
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

/* The store was the interpreter's doing, or a built-in's. */
static bool follow_into_call(struct chain *chain, struct hop hop, const char *container_type) {
    const struct python_point *point = &hop.point;
    const uint64_t object = chain->lead.object.address;
    const int operand = operands_find(chain->rewind, point, object);
    const struct language_object item =
        operand < 0 ? operands_find_item(chain->rewind, point, object) : (struct language_object){0};
    const bool has_container = hop.kind == HOP_STORE && operands_find(chain->rewind, point, hop.owner) >= 0;
    char *what = hop.kind == HOP_LOCAL ? heap_format("passed %s as %s", spell_followed(chain),
                                                     hop.name != NULL ? hop.name : "an argument")
                 : has_container       ? heap_format("put %s in %s", spell_followed(chain),
                                                     spell_container(chain->origins, point, hop.owner))
                                       : heap_format("put %s in a %s", spell_followed(chain), container_type);
    if (!tell(chain, hop, what)) {
        return false;
    }
    lead_to_operand(chain, point, operand);
    chain->lead.object = item.slot != 0 ? item : chain->lead.object;
    return operand >= 0 || item.slot != 0;
}

/* The chain's lead is a slot, where the session stands. `name` is the reader's for it. */
static bool follow_store(struct chain *chain, const char *name) {
    struct origins *origins = chain->origins;
    struct python *python = chain->rewind->python;
    const uint64_t object = chain->lead.object.address;
    struct python_location location = python_location_of(python, chain->lead.point.frame, chain->lead.object);
    const char *type = keep(origins, python_type_name(python, python_type_of(python, location.owner), false));
    struct hop hop = {.kind = HOP_READ, chain->lead.point, .name = name, location.owner, location.slot};
    if (location.kind != LOCATION_LOCAL && hop.point.listing != NULL) {
        chain->reader = hop.point;
        add_hop(chain, hop);
    }
    if (location.kind != LOCATION_LOCAL &&
        (origins->stays_in_frame ||
         (hop.point.listing != NULL && point_has_constant(python, &hop.point, location.owner)))) {
        return false;
    }
    unsigned moves = 0;
    do {
        if (moves++ == MOST_MOVES_OF_VALUE ||
            !rewind_to_writer(chain->rewind, location.slot, WATCH_WRITE, &hop.point)) {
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
    hop.name = spell_operation(origins, &hop.point);
    lead_to_operand(chain, &hop.point, operand);
    if (hop.name == NULL && hop.kind == HOP_LOCAL) {
        return true; /* a temporary that the source does not have */
    }
    return tell(chain, hop,
                hop.name != NULL ? heap_format("set %s to %s", hop.name, spell_followed(chain))
                                 : heap_format("stored %s", spell_followed(chain)));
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
    *goes_on = tell(chain, (struct hop){HOP_LOCAL, point, .what = NULL},
                    heap_format("%s %s", operation->action == ACTION_YIELD ? "yielded" : "returned",
                                spell_followed(chain)));
    if (*goes_on && is_constant && origins_is_own(chain->origins, point.listing->code.file)) {
        origins_add_tests(chain->origins, point, remove_of_inputs(chain));
    }
    *goes_on &= !is_constant;
    return true;
}

/* The value was made at a point. If that is in a library, it is told at the call that led there. */
static void end_at_maker(struct chain *chain, const struct python_point *point) {
    struct origins *origins = chain->origins;
    const char action = point_operation(point)->action;
    const bool is_constant = action == ACTION_LOAD_CONSTANT || action == ACTION_LOAD_NUMBER;
    if (!origins_is_own(origins, point->listing->code.file)) {
        add_hop(chain, (struct hop){
                           HOP_LOCAL, *point,
                           .what = keep(origins, heap_format("got it from %s", point->listing->code.name))});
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
                           ? spell_operation(origins, &point)
                           : NULL;
    chain->subject = chain->subject != NULL || chain->has_left_frame ? chain->subject : name;
    if (is_just_stored(&point)) {
        lead_to_operand(chain, &point, 0);
        return name == NULL || tell(chain, (struct hop){HOP_LOCAL, point, .name = name},
                                    heap_format("set %s to %s", name, spell_followed(chain)));
    }
    const struct language_object source = operands_source(chain->rewind, &point, lead->level);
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

static bool touches(const struct rewind *rewind, const struct python_point *point, uint64_t container) {
    bool is_found = false;
    for (int operand = 0;
         operand < python_operand_count(point_operation(point)) && operand < MOST_HOPS_OF_CHAIN; operand++) {
        is_found |= object_behind_method(rewind->python, rewind_operand(rewind, point, operand)) == container;
    }
    return is_found;
}

static void tell_change(struct chain *chain, const struct python_point *point, uint64_t container,
                        const char *name, char *what) {
    struct origins *origins = chain->origins;
    chain->reader = chain->lead.point;
    add_hop(chain, (struct hop){HOP_STORE, *point, keep(origins, what), name, container, .slot = 0});
    origins->guilty = origins->guilty != 0 ? origins->guilty : chain->last_told;
}

/* Returns whether anything has changed a container's length since it was made. */
static bool follow_length(struct chain *chain) {
    const struct python *python = chain->rewind->python;
    const uint64_t container = chain->lead.object.address;
    const uint64_t word = python_length_word(python, container);
    const uint64_t length = python_word(python, word);
    struct python_point point;
    if (word == 0 || !rewind_to_writer(chain->rewind, word, WATCH_CHANGE, &point) ||
        !touches(chain->rewind, &point, container)) {
        return false;
    }
    const char *name = spell_container(chain->origins, &point, container);
    tell_change(
        chain, &point, container, name,
        heap_format("changed the length of %s from %lu to %lu", name, python_word(python, word), length));
    return true;
}

void origins_find_removal(struct origins *origins, const struct python_point *point) {
    struct rewind *rewind = origins->rewind;
    struct python *python = rewind->python;
    const uint64_t dict = rewind_operand(rewind, point, 1);
    const uint64_t key = rewind_operand(rewind, point, 0);
    const struct python_location location = {LOCATION_ENTRY, dict, .key = python_location_key(python, key)};
    struct chain chain = {
        origins, rewind, {.point = *point}, .subject = spell_container(origins, point, dict)};
    const char *spelt_key = spell_value(origins, key);
    chain.value = keep(origins, heap_format("without %s", spelt_key));
    bool is_absent =
        python_kind_of(python, dict) == PYTHON_DICT && python_location_find(python, &location, 0) == 0;
    struct python_point writer;
    for (unsigned count = 0;
         is_absent && count < MOST_CHANGES_OF_DICT &&
         rewind_to_writer(rewind, python_length_word(python, dict), WATCH_CHANGE, &writer) &&
         touches(rewind, &writer, dict);
         count++) {
        is_absent = python_location_find(python, &location, 0) == 0;
        if (!is_absent) {
            const char *name = spell_container(origins, &writer, dict);
            tell_change(&chain, &writer, dict, name, heap_format("removed %s from %s", spelt_key, name));
            VECTOR_EACH(lead, &origins->leads) {
                lead->looks_inside = false;
                lead->remove++;
            }
        }
    }
}

static void follow(struct origins *origins, struct lead lead) {
    struct chain chain = {origins, origins->rewind, lead, .subject = NULL};
    if (!rewind_go_to(origins->rewind, lead.point.time)) {
        return;
    }
    chain.value = spell_value(origins, lead.object.address);
    if (lead.looks_inside && !origins->stays_in_frame && lead.object.slot == 0) {
        chain.subject =
            keep(origins, python_spell_operand(origins->rewind->python, lead.point.listing, lead.point.index,
                                               point_operation(&lead.point)->depth - 1 - lead.level));
    }
    if (lead.looks_inside && !origins->stays_in_frame) {
        chain.lead.remove += follow_length(&chain);
        chain.last_told = 0;
    }
    bool goes_on = rewind_go_to(origins->rewind, lead.point.time);
    for (unsigned count = 0; goes_on && count < MOST_HOPS_OF_CHAIN && count_told(origins) < MOST_HOPS_TOLD;
         count++) {
        goes_on = chain.lead.object.slot != 0 ? follow_store(&chain, NULL) : follow_level(&chain);
    }
    origins->guilty = origins->guilty != 0 ? origins->guilty : chain.last_told;
}

void origins_follow(struct origins *origins) {
    while (origins->leads.count > 0 && count_told(origins) < MOST_HOPS_TOLD &&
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
