#include "host/languages/python_location.h"

#include <stdlib.h>
#include <string.h>

#define WORD sizeof(uint64_t)
#define MOST_BASES 64
#define MOST_ITERATORS 16

enum { TYPE_DICT = 264, TYPE_ORDER = 344 };
enum { ITERATOR_INDEX = 16, ITERATOR_SEQUENCE = 24, ITERATOR_DICT = 16, ITERATOR_LEFT = 48 };
enum { DEQUE_BLOCKS = 24, DEQUE_INDEXES = 40 };

struct language_object python_location_key(struct python *python, uint64_t object) {
    struct language_object key = {.address = object};
    const enum python_kind kind = python_kind_of(python, object);
    if (kind == PYTHON_STR) {
        char *text = python_text(python, object);
        key = (struct language_object){OBJECT_TEXT, .text = python_place(python, text, "", 0)->function};
        free(text);
    } else if (kind == PYTHON_INT && python_integer(python, object, &key.integer)) {
        key.kind = OBJECT_INTEGER;
    }
    return key;
}

static bool is_key(const struct python *python, struct language_object key, uint64_t object) {
    int64_t number;
    switch (key.kind) {
    case OBJECT_TEXT:
        return python_text_is(python, object, key.text);
    case OBJECT_INTEGER:
        return python_kind_of(python, object) == PYTHON_INT && python_integer(python, object, &number) &&
               number == key.integer;
    default:
        return object == key.address;
    }
}

/* Each of these completes a location, if that is the owner. */

static bool is_in_dict(struct python *python, uint64_t dict, struct python_location *location) {
    const struct python_entries entries = python_entries_of(python, dict, PYTHON_MOST_ITEMS);
    bool is_found = false;
    VECTOR_EACH(entry, &entries) {
        if (entry->slot == location->slot && entry->key != 0) {
            *location = (struct python_location){LOCATION_ENTRY, dict, entry->slot,
                                                 .key = python_location_key(python, entry->key)};
            is_found = true;
        }
    }
    free(entries.items);
    return is_found;
}

static bool is_in_instance(struct python *python, uint64_t object, struct python_location *location) {
    const struct python_entries entries = python_own_entries(python, object);
    bool is_found = false;
    VECTOR_EACH(entry, &entries) {
        if (entry->slot == location->slot) {
            *location = (struct python_location){LOCATION_ATTRIBUTE, object, entry->slot,
                                                 .key = python_location_key(python, entry->key)};
            is_found = true;
        }
    }
    free(entries.items);
    return is_found;
}

static bool is_in_class(struct python *python, uint64_t type, struct python_location *location) {
    const struct python_entries bases =
        python_entries_of(python, python_word(python, type + TYPE_ORDER), MOST_BASES);
    bool is_found = false;
    VECTOR_EACH(base, &bases) {
        is_found = is_found || is_in_dict(python, python_word(python, base->value + TYPE_DICT), location);
    }
    free(bases.items);
    return is_found;
}

static struct python_location location_of_name(struct python *python, uint64_t frame, uint64_t slot) {
    const struct python_layout *layout = python->layout;
    const uint32_t dicts[] = {layout->frame_namespace, layout->frame_globals, layout->frame_builtins};
    if (slot >= frame && slot < python_frame_stack(python, frame)) {
        return (struct python_location){LOCATION_LOCAL, frame, slot, .index = 0};
    }
    struct python_location location = {LOCATION_FIXED, slot - PYTHON_OBJECT_BODY, slot, .index = 0};
    for (size_t index = 0;
         index < COUNT_OF(dicts) && !is_in_dict(python, python_word(python, frame + dicts[index]), &location);
         index++) {
    }
    return location;
}

struct python_location python_location_of(struct python *python, uint64_t frame,
                                          struct language_object value) {
    if (value.owner == 0) {
        return location_of_name(python, frame, value.slot);
    }
    struct python_location location = {LOCATION_FIXED, value.owner, value.slot, .index = 0};
    const enum python_kind kind = python_kind_of(python, value.owner);
    const uint64_t index = (value.slot - python_item_slot(python, value.owner, 0)) / WORD;
    if (kind == PYTHON_LIST && index < (uint64_t)python_length(python, value.owner)) {
        return (struct python_location){LOCATION_ITEM, value.owner, value.slot, .index = index};
    }
    if (kind == PYTHON_TYPE ? !is_in_class(python, value.owner, &location)
                            : !is_in_dict(python, value.owner, &location) &&
                                  !is_in_instance(python, value.owner, &location)) {
        is_in_class(python, python_type_of(python, value.owner), &location);
    }
    return location;
}

uint64_t python_location_find(const struct python *python, const struct python_location *location,
                              size_t newest) {
    if (location->kind == LOCATION_LOCAL || location->kind == LOCATION_FIXED) {
        return location->slot;
    }
    if (location->kind == LOCATION_ITEM) {
        return (int64_t)location->index < python_length(python, location->owner)
                   ? python_item_slot(python, location->owner, location->index)
                   : 0;
    }
    const struct python_entries entries = location->kind == LOCATION_ENTRY
                                              ? python_newest_entries(python, location->owner, newest)
                                              : python_own_entries(python, location->owner);
    uint64_t slot = 0;
    for (size_t index = 0; index < entries.count && slot == 0; index++) {
        slot = is_key(python, location->key, entries.items[index].key) ? entries.items[index].slot : 0;
    }
    free(entries.items);
    return slot;
}

/* A dict's length, or the pointers to its keys and values. */
static struct python_anchor anchor_of_dict(uint64_t dict, bool is_absent) {
    return is_absent ? (struct python_anchor){dict + PYTHON_OBJECT_SIZE, WORD}
                     : (struct python_anchor){dict + DICT_KEYS, 2 * WORD};
}

size_t python_location_anchors(const struct python *python, const struct python_location *location,
                               bool is_absent, struct python_anchor anchors[PYTHON_MOST_ANCHORS]) {
    if (location->kind == LOCATION_ITEM || location->kind == LOCATION_ENTRY) {
        *anchors = location->kind == LOCATION_ENTRY
                       ? anchor_of_dict(location->owner, is_absent)
                       : (struct python_anchor){location->owner + PYTHON_OBJECT_SIZE, 2 * WORD};
        return 1;
    }
    const struct python_storage storage = location->kind == LOCATION_ATTRIBUTE
                                              ? python_storage_of(python, location->owner)
                                              : (struct python_storage){0};
    const unsigned minor = python->layout->minor;
    size_t count = 0;
    if (storage.pointer != 0) {
        anchors[count++] = (struct python_anchor){storage.pointer, WORD};
    }
    if (storage.dict != 0) {
        anchors[count++] = anchor_of_dict(storage.dict, is_absent);
    }
    /* The byte that counts the values. */
    if (storage.values != 0 && is_absent) {
        anchors[count++] = (struct python_anchor){minor > 12 ? storage.values + 1 : storage.values - 2, 1};
    }
    return count;
}

static bool is_of_type(const struct python *python, uint64_t object, const char *name) {
    char *own = python_type_name(python, python_type_of(python, object), true);
    const bool is_same = strcmp(own, name) == 0;
    free(own);
    return is_same;
}

static struct language_object next_of_container(const struct python *python, uint64_t iterator) {
    if (is_of_type(python, iterator, "list_iterator") || is_of_type(python, iterator, "tuple_iterator")) {
        const uint64_t sequence = python_word(python, iterator + ITERATOR_SEQUENCE);
        return (struct language_object){
            .slot = python_item_slot(python, sequence, python_word(python, iterator + ITERATOR_INDEX)),
            .owner = sequence};
    }
    struct language_object next = {0};
    if (is_of_type(python, iterator, "dict_itemiterator") ||
        is_of_type(python, iterator, "dict_valueiterator")) {
        next.owner = python_word(python, iterator + ITERATOR_DICT);
        const struct python_entries entries = python_entries_of(python, next.owner, PYTHON_MOST_ITEMS);
        const uint64_t index = entries.count - python_word(python, iterator + ITERATOR_LEFT);
        next.slot = index < entries.count ? entries.items[index].slot : 0;
        free(entries.items);
    }
    return next;
}

struct language_object python_next_item(const struct python *python, uint64_t iterator, uint64_t object) {
    uint64_t iterators[MOST_ITERATORS] = {iterator};
    struct language_object found = {0};
    unsigned matches = 0;
    for (size_t done = 0, count = 1; done < count; done++) {
        const uint64_t inner = python_word(python, iterators[done] + ITERATOR_SEQUENCE);
        const int64_t zipped = is_of_type(python, iterators[done], "zip") ? python_length(python, inner) : 0;
        for (int64_t index = 0; index < zipped && count < MOST_ITERATORS; index++) {
            iterators[count++] = python_word(python, python_item_slot(python, inner, (uint64_t)index));
        }
        if (is_of_type(python, iterators[done], "enumerate") && count < MOST_ITERATORS) {
            iterators[count++] = inner;
        }
        const struct language_object next = next_of_container(python, iterators[done]);
        if (next.slot != 0 && python_referent(python, next.slot) == object) {
            found = (struct language_object){.address = object, next.slot, .owner = next.owner};
            matches++;
        }
    }
    return matches == 1 ? found : (struct language_object){0};
}

/* A block is a link, and then its items. */
uint64_t python_end_of_deque(const struct python *python, uint64_t object, bool is_first) {
    const uint64_t end = object + (is_first ? 0 : WORD);
    return is_of_type(python, object, "collections.deque")
               ? python_word(python, end + DEQUE_BLOCKS) +
                     (1 + python_word(python, end + DEQUE_INDEXES)) * WORD
               : 0;
}

uint64_t python_length_word(const struct python *python, uint64_t object) {
    const enum python_kind kind = python_kind_of(python, object);
    if (kind == PYTHON_SET) {
        return object + SET_USED;
    }
    return kind == PYTHON_LIST || kind == PYTHON_DICT || python_end_of_deque(python, object, true) != 0
               ? object + PYTHON_OBJECT_SIZE
               : 0;
}
