#include "host/why/python/lengths.h"

#include "host/languages/python_location.h"
#include "host/why/python/operands.h"

#define MOST_CHANGES_OF_OWNER 64

static bool touches(const struct rewind *rewind, const struct python_point *point, uint64_t container) {
    bool is_found = false;
    for (int operand = 0; operand < python_operand_count(point_operation(point)) && operand < MOST_OPERANDS;
         operand++) {
        is_found |= object_behind_method(rewind->python, rewind_operand(rewind, point, operand)) == container;
    }
    return is_found;
}

static void tell_change(struct chain *chain, const struct python_point *point, uint64_t container,
                        const char *name, char *what) {
    struct origins *origins = chain->origins;
    chain->reader = chain->lead.point;
    hops_add(chain, (struct hop){HOP_STORE, *point, hops_keep(origins, what), name, container, .slot = 0});
    origins->guilty = origins->guilty != 0 ? origins->guilty : chain->last_told;
}

bool lengths_follow(struct chain *chain) {
    const struct python *python = chain->rewind->python;
    const uint64_t container = chain->lead.object.address;
    const uint64_t word = python_length_word(python, container);
    const uint64_t length = python_word(python, word);
    struct python_point point;
    if (word == 0 ||
        !rewind_to_hit(chain->rewind, (struct watchpoint){word, sizeof word, WATCH_CHANGE}, &point) ||
        !touches(chain->rewind, &point, container)) {
        return false;
    }
    const char *name = hops_spell_container(chain->origins, &point, container);
    tell_change(
        chain, &point, container, name,
        heap_format("changed the length of %s from %lu to %lu", name, python_word(python, word), length));
    return true;
}

/* Goes back over the changes of how many entries or attributes an owner has, until it had that one. */
static bool go_to_removal(struct rewind *rewind, const struct python_location *location,
                          struct python_point *writer) {
    for (unsigned left = MOST_CHANGES_OF_OWNER;
         left > 0 && python_location_find(rewind->python, location, 0) == 0; left--) {
        struct python_anchor anchors[PYTHON_MOST_ANCHORS];
        const size_t count = python_location_anchors(rewind->python, location, true, anchors);
        if (count == 0 ||
            !rewind_to_hit(
                rewind,
                (struct watchpoint){anchors[count - 1].address, anchors[count - 1].size, WATCH_CHANGE},
                writer) ||
            !touches(rewind, writer, location->owner)) {
            return false;
        }
        if (python_location_find(rewind->python, location, 0) != 0) {
            return true;
        }
    }
    return false;
}

void lengths_find_removal(struct origins *origins, const struct python_point *point) {
    struct rewind *rewind = origins->rewind;
    struct python *python = rewind->python;
    const bool is_item = point_operation(point)->action == ACTION_LOAD_ITEM;
    const uint64_t top = rewind_operand(rewind, point, 0);
    const char *key =
        is_item ? hops_spell_value(origins, top)
                : hops_keep(origins, python_operation_name(python, point->listing, point_operation(point)));
    const struct python_location location =
        is_item ? (struct python_location){LOCATION_ENTRY, rewind_operand(rewind, point, 1),
                                           .key = python_location_key(python, top)}
                : (struct python_location){LOCATION_ATTRIBUTE, top, .key = {OBJECT_TEXT, .text = key}};
    if (key == NULL || (is_item ? python_kind_of(python, location.owner) != PYTHON_DICT
                                : python_find_attribute(python, top, key) != 0)) {
        return;
    }
    struct chain chain = {origins,
                          rewind,
                          {.point = *point},
                          .subject = hops_spell_container(origins, point, location.owner),
                          hops_keep(origins, heap_format("without %s", key))};
    struct python_point writer;
    if (go_to_removal(rewind, &location, &writer)) {
        const char *name = hops_spell_container(origins, &writer, location.owner);
        tell_change(&chain, &writer, location.owner, name, heap_format("removed %s from %s", key, name));
        origins->leads.count = 0;
    }
}
