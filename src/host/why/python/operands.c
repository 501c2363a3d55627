#include "host/why/python/operands.h"

#include "host/languages/python_expression.h"
#include "host/languages/python_location.h"
#include "host/languages/python_repr.h"

#include <stdlib.h>
#include <string.h>

#define MOST_ITEMS_COMPARED 4096

/* Of a built-in method, and of the descriptor that makes one. */
enum { METHOD_SELF = 24, METHOD_DEFINITION = 16, DESCRIPTOR_DEFINITION = 40 };

static struct language_object item_at(const struct python *python, uint64_t owner, uint64_t slot) {
    return slot == 0
               ? (struct language_object){0}
               : (struct language_object){.address = python_referent(python, slot), slot, .owner = owner};
}

static struct language_object item_of(const struct python *python, uint64_t container,
                                      struct language_object key) {
    const enum python_kind kind = python_kind_of(python, container);
    if (kind == PYTHON_DICT) {
        return item_at(python, container, python_find_entry(python, container, key));
    }
    const int64_t length = python_length(python, container);
    if ((kind != PYTHON_LIST && kind != PYTHON_TUPLE) ||
        (key.kind == OBJECT_IN_MEMORY && (python_kind_of(python, key.address) != PYTHON_INT ||
                                          !python_integer(python, key.address, &key.integer))) ||
        key.integer >= length || key.integer < -length) {
        return (struct language_object){0};
    }
    return item_at(
        python, container,
        python_item_slot(python, container, (uint64_t)(key.integer + (key.integer < 0 ? length : 0))));
}

static struct language_object index_of(int64_t index) {
    return (struct language_object){.kind = OBJECT_INTEGER, .integer = index};
}

uint64_t object_behind_method(const struct python *python, uint64_t object) {
    const enum python_kind kind = python_kind_of(python, object);
    return kind == PYTHON_BUILTIN || kind == PYTHON_METHOD ? python_word(python, object + METHOD_SELF)
                                                           : object;
}

/* Versions differ in where among the operands they leave a gap, and in whether they bind the method. */
static struct language_object taken_by_method(const struct rewind *rewind, const struct python_point *point) {
    const struct python *python = rewind->python;
    uint64_t parts[3] = {0};
    size_t count = 0;
    for (int operand = (int)min_u64((uint64_t)python_operand_count(point_operation(point)), MOST_OPERANDS);
         operand-- > 0 && count < COUNT_OF(parts);) {
        parts[count] = rewind_operand(rewind, point, operand);
        count += parts[count] != 0;
    }
    const bool is_bound = python_kind_of(python, *parts) == PYTHON_BUILTIN;
    const uint64_t container = is_bound ? object_behind_method(python, *parts) : parts[1];
    const struct language_object key = {.address = parts[is_bound ? 1 : 2]};
    char *name = python_c_text(
        python, python_word(python, python_word(python, *parts + (is_bound ? METHOD_DEFINITION
                                                                           : DESCRIPTOR_DEFINITION))));
    const bool pops = strcmp(name, "pop") == 0;
    const bool pops_first = strcmp(name, "popleft") == 0;
    const bool gets = strcmp(name, "get") == 0 || strcmp(name, "setdefault") == 0;
    free(name);
    const uint64_t end = pops || pops_first ? python_end_of_deque(python, container, pops_first) : 0;
    return end != 0       ? item_at(python, container, end)
           : pops || gets ? item_of(python, container, key.address != 0 ? key : index_of(-1))
                          : (struct language_object){0};
}

static struct language_object loaded_by_name(const struct rewind *rewind, const struct python_point *point) {
    const struct python *python = rewind->python;
    const bool is_attribute = point_operation(point)->action == ACTION_LOAD_ATTRIBUTE;
    const uint64_t owner = is_attribute ? rewind_operand(rewind, point, 0) : 0;
    char *name = python_operation_name(python, point->listing, point_operation(point));
    const uint64_t slot = name == NULL   ? 0
                          : is_attribute ? python_find_attribute(python, owner, name)
                                         : python_frame_find(python, point->frame, name);
    free(name);
    return item_at(python, owner, slot);
}

struct language_object operands_source(const struct rewind *rewind, const struct python_point *point,
                                       int level) {
    const struct python *python = rewind->python;
    const struct python_operation *operation = point_operation(point);
    const uint64_t top = rewind_operand(rewind, point, 0);
    switch (operation->action) {
    case ACTION_LOAD_LOCAL:
    case ACTION_LOAD_CELL:
    case ACTION_LOAD_GLOBAL:
    case ACTION_LOAD_NAME:
    case ACTION_LOAD_ATTRIBUTE:
        return loaded_by_name(rewind, point);
    case ACTION_LOAD_ITEM:
        return item_of(python, rewind_operand(rewind, point, 1), (struct language_object){.address = top});
    case ACTION_UNPACK:
        return item_of(python, top, index_of(operation->depth + operation->effect - 1 - level));

    case ACTION_CALL:
        return taken_by_method(rewind, point);
    default:
        return (struct language_object){0};
    }
}

int operands_find(const struct rewind *rewind, const struct python_point *point, uint64_t object) {
    int found = -1;
    unsigned count = 0;
    for (int operand = 0; operand < python_operand_count(point_operation(point)) && operand < MOST_OPERANDS;
         operand++) {
        if (rewind_operand(rewind, point, operand) == object) {
            found = operand;
            count++;
        }
    }
    return count == 1 ? found : -1;
}

/* Returns how many there are. */
static unsigned count_items(const struct python *python, uint64_t container, uint64_t object,
                            struct language_object *found) {
    const struct python_entries entries = python_entries_of(python, container, PYTHON_MOST_ITEMS);
    unsigned count = 0;
    VECTOR_EACH(entry, &entries) {
        if (entry->value == object) {
            *found = item_at(python, container, entry->slot);
            count++;
        }
    }
    free(entries.items);
    return count;
}

struct language_object container_find_item(const struct python *python, uint64_t container, uint64_t object) {
    struct language_object found = {0};
    return count_items(python, container, object, &found) == 1 ? found : (struct language_object){0};
}

struct language_object operands_find_item(const struct rewind *rewind, const struct python_point *point,
                                          uint64_t object) {
    if (point_operation(point)->action == ACTION_ITERATE) {
        return python_next_item(rewind->python, rewind_operand(rewind, point, 0), object);
    }
    struct language_object found = {0};
    unsigned count = 0;
    for (int operand = 0; operand < python_operand_count(point_operation(point)) && operand < MOST_OPERANDS;
         operand++) {
        const uint64_t container = rewind_operand(rewind, point, operand);
        count += container == object ? 2 : count_items(rewind->python, container, object, &found);
    }
    return count == 1 ? found : (struct language_object){0};
}

bool point_has_constant(const struct python *python, const struct python_point *point, uint64_t object) {
    const uint64_t constants =
        python_word(python, point->listing->code.address + python->layout->code_constants);
    return container_find_item(python, constants, object).slot != 0;
}

static bool are_spelt_alike(const struct python *python, uint64_t one, uint64_t other) {
    struct byte_buffer texts[2] = {0};
    if (one != other) {
        python_repr(python, (struct language_object){.address = one}, &texts[0]);
        python_repr(python, (struct language_object){.address = other}, &texts[1]);
    }
    const bool are_alike =
        texts[0].count == texts[1].count &&
        (texts[0].count == 0 || memcmp(texts[0].items, texts[1].items, texts[0].count) == 0);
    free(texts[0].items);
    free(texts[1].items);
    return are_alike;
}

struct language_object container_difference(const struct python *python, uint64_t one, uint64_t other) {
    const bool are_alike = python_kind_of(python, one) == python_kind_of(python, other) &&
                           python_length(python, one) == python_length(python, other);
    const struct python_entries entries = python_entries_of(python, are_alike ? one : 0, MOST_ITEMS_COMPARED);
    struct language_object found = {0};
    for (size_t index = 0; index < entries.count && found.slot == 0; index++) {
        const struct python_entry *entry = &entries.items[index];
        const uint64_t counterpart = item_of(python, other,
                                             entry->key != 0 ? (struct language_object){.address = entry->key}
                                                             : index_of((int64_t)index))
                                         .address;
        if (counterpart != 0 && !are_spelt_alike(python, entry->value, counterpart)) {
            found = item_at(python, one, entry->slot);
        }
    }
    free(entries.items);
    return found;
}
