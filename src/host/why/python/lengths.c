#include "host/why/python/lengths.h"

#include "host/languages/python_location.h"
#include "host/why/python/operands.h"

#define MOST_CHANGES_OF_DICT 64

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
    if (word == 0 || !rewind_to_writer(chain->rewind, word, WATCH_CHANGE, &point) ||
        !touches(chain->rewind, &point, container)) {
        return false;
    }
    const char *name = hops_spell_container(chain->origins, &point, container);
    tell_change(
        chain, &point, container, name,
        heap_format("changed the length of %s from %lu to %lu", name, python_word(python, word), length));
    return true;
}

void lengths_find_removal(struct origins *origins, const struct python_point *point) {
    struct rewind *rewind = origins->rewind;
    struct python *python = rewind->python;
    const uint64_t dict = rewind_operand(rewind, point, 1);
    const uint64_t key = rewind_operand(rewind, point, 0);
    const struct python_location location = {LOCATION_ENTRY, dict, .key = python_location_key(python, key)};
    struct chain chain = {
        origins, rewind, {.point = *point}, .subject = hops_spell_container(origins, point, dict)};
    const char *spelt_key = hops_spell_value(origins, key);
    chain.value = hops_keep(origins, heap_format("without %s", spelt_key));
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
            const char *name = hops_spell_container(origins, &writer, dict);
            tell_change(&chain, &writer, dict, name, heap_format("removed %s from %s", spelt_key, name));
            VECTOR_EACH(lead, &origins->leads) {
                lead->looks_inside = false;
                lead->remove++;
            }
        }
    }
}
