#include "guest/stub/python_values.h"

#include "core/base/guarded_copy.h"
#include "guest/stub/taught.h"

#define WORD sizeof(uint64_t)
#define HEAD_BYTES (4 * WORD)
#define CONTAINER_BYTES (6 * WORD)
#define NAME(text) (&(const struct python_name){sizeof(text) - 1, text})

/* Goes through a dict, or through an instance's values with its class's keys. */
struct entries {
    uint64_t first_key;
    uint64_t stride;
    uint64_t key_count;
    uint64_t first_value; /* 0 if each follows its key */
    uint64_t order;       /* the byte that has the next one's index; or 0 */
    uint64_t left;
    uint64_t index;
    uint64_t key;
    uint64_t value;
};

static void require(struct collector *collector, bool holds) {
    collector->has_failed |= !holds;
}

uint64_t collector_peek(struct collector *collector, uint64_t address) {
    uint64_t word = 0;
    require(collector, !collector->has_failed && guarded_copy(&word, as_pointer(address), sizeof word));
    return word;
}

static uint8_t peek_byte(struct collector *collector, uint64_t address) {
    return (uint8_t)(collector_peek(collector, address - address % WORD) >> address % WORD * 8);
}

void collect_bytes(struct collector *collector, uint64_t address, uint64_t size) {
    struct logged_piece *piece = (void *)collector->end;
    require(collector,
            collector->end <= collector->limit && size <= (uint64_t)(collector->limit - collector->end));
    size = align_up(size, WORD);
    require(collector, !collector->has_failed && guarded_copy(piece + 1, as_pointer(address), size));
    if (!collector->has_failed) {
        *piece = (struct logged_piece){address, size};
        collector->end += sizeof *piece + size;
    }
}

uint64_t collect_word(struct collector *collector, uint64_t address) {
    collect_bytes(collector, address, WORD);
    return collector_peek(collector, address);
}

/* A corrupt count must not wrap round. */
static void collect_array(struct collector *collector, uint64_t address, uint64_t count, uint64_t stride) {
    collect_bytes(collector, address, min_u64(count, MOST_COLLECTED_BYTES + 1) * stride);
}

static bool is_unchanged(const struct python_shape *shape) {
    for (const struct python_guard *guard = shape->guards; guard < shape->guards + shape->guard_count;
         guard++) {
        uint64_t word;
        if (!guarded_copy(&word, as_pointer(guard->address), sizeof word) ||
            (word & guard->mask) != guard->value) {
            return false;
        }
    }
    return true;
}

static const struct python_shape *shape_of_class(struct collector *collector, uint64_t type) {
    static const struct python_shape unknown = {.kind = PYTHON_UNREADABLE};
    for (unsigned index = 0; index < collector->checked_count && index < CHECKED_SHAPES; index++) {
        if (collector->checked[index].type == type) {
            return collector->checked[index].shape;
        }
    }
    require(collector, type % WORD == 0);
    if (collector->has_failed) {
        return &unknown;
    }
    const struct python_shape *shape = taught_lesson(type);
    if (shape == NULL || !is_unchanged(shape)) {
        TABLES->wanted_lesson = type;
        shape = &unknown;
    }
    require(collector, shape->kind != PYTHON_UNREADABLE);
    collector->checked[collector->checked_count++ % CHECKED_SHAPES] = (struct checked_shape){type, shape};
    return shape;
}

static const struct python_shape *shape_of(struct collector *collector, uint64_t object) {
    require(collector, object % WORD == 0);
    return shape_of_class(collector, collector_peek(collector, object + PYTHON_OBJECT_TYPE));
}

enum python_kind collect_head(struct collector *collector, uint64_t object) {
    if (object == 0) {
        return PYTHON_UNREADABLE;
    }
    collect_bytes(collector, object, HEAD_BYTES);
    return shape_of(collector, object)->kind;
}

static uint64_t size_of(struct collector *collector, uint64_t object) {
    return collector_peek(collector, object + PYTHON_OBJECT_SIZE);
}

/* Returns where its characters are, if each is a byte; or 0. */
static uint64_t collect_str(struct collector *collector, uint64_t object) {
    const struct python_offsets *offsets = collector->offsets;
    const uint8_t state = peek_byte(collector, object + STR_STATE);
    const uint64_t width = state >> 2 & 7;
    const uint64_t size = min_u64(size_of(collector, object), PYTHON_LONGEST_TEXT) * width;
    uint64_t data =
        object + ((state & STR_IS_COMPACT) != 0 && (state & STR_IS_ASCII) != 0 ? offsets->ascii_bytes
                                                                               : offsets->compact_bytes);
    if ((state & STR_IS_COMPACT) != 0) {
        collect_bytes(collector, object, data - object + size);
    } else {
        collect_bytes(collector, object, data - object + WORD);
        data = collector_peek(collector, data);
        collect_bytes(collector, data, size);
    }
    return width == 1 ? data : 0;
}

static void collect_name(struct collector *collector, uint64_t object) {
    require(collector, shape_of(collector, object)->kind == PYTHON_STR);
    collect_str(collector, object);
}

/* Returns how many digits it has; negative if it is. */
static int64_t collect_int(struct collector *collector, uint64_t object) {
    const uint64_t tag = size_of(collector, object);
    const int64_t count =
        collector->offsets->minor < 12 ? (int64_t)tag : (int64_t)(tag >> 3) * (1 - (int64_t)(tag & 3));
    require(collector, count >= -PYTHON_MOST_DIGITS && count <= PYTHON_MOST_DIGITS);
    collect_bytes(collector, object,
                  INT_DIGITS + sizeof(uint32_t) * (count < 0 ? -(uint64_t)count : (uint64_t)count));
    return count;
}

/* Returns false if it has more than two digits. */
static bool collect_small_int(struct collector *collector, uint64_t object, int64_t *value) {
    const int64_t count = collect_int(collector, object);
    const uint64_t digits = count != 0 ? collector_peek(collector, object + INT_DIGITS) : 0;
    const uint64_t mask = (1U << 30) - 1;
    *value = (int64_t)((digits & mask) | (count % 2 == 0 ? (digits >> 32 & mask) << 30 : 0)) *
             (count < 0 ? -1 : 1);
    return count >= -2 && count <= 2;
}

static struct entries open_entries(struct collector *collector, uint64_t keys, uint64_t values) {
    const unsigned minor = collector->offsets->minor;
    struct entries entries = {.first_value = values, .index = UINT64_MAX};
    collect_bytes(collector, keys, 5 * WORD);
    const uint64_t size = collector_peek(collector, keys + WORD);
    const uint64_t hash_bytes = minor == 10 || (uint8_t)(size >> 16) == 0 ? WORD : 0;
    entries.first_key = keys + hash_bytes +
                        (minor == 10 ? 5 * WORD + size * (size <= UINT8_MAX    ? 1
                                                          : size <= UINT16_MAX ? 2
                                                                               : 4)
                                     : 4 * WORD + (1UL << (size >> 8) % 64));
    entries.stride = 2 * WORD + hash_bytes;
    entries.left = entries.key_count = collector_peek(collector, keys + (minor == 10 ? 4 : 3) * WORD);
    collect_array(collector, entries.first_key, entries.key_count, entries.stride);
    if (values != 0 && minor > 10) {
        entries.first_value += minor > 12 ? WORD : 0;
        entries.left = peek_byte(collector, minor > 12 ? values + 1 : values - 2);
        entries.order = minor > 12 ? entries.first_value + WORD * peek_byte(collector, values) : values - 3;
        collect_bytes(collector, minor > 12 ? values : values - 2 - entries.left,
                      (minor > 12 ? entries.order - values : 2) + entries.left);
    }
    if (values != 0) {
        collect_array(collector, entries.first_value, entries.key_count, WORD);
    }
    return entries;
}

static bool next_entry(struct collector *collector, struct entries *entries) {
    for (entries->value = 0; entries->value == 0 && entries->left > 0 && !collector->has_failed;
         entries->left--) {
        entries->index++;
        if (entries->order != 0) {
            entries->index = peek_byte(collector, entries->order);
            entries->order += collector->offsets->minor > 12 ? 1 : UINT64_MAX;
        }
        const uint64_t key = entries->first_key + entries->index * entries->stride;
        require(collector, entries->index < entries->key_count);
        entries->key = collector_peek(collector, key);
        entries->value = collector_peek(
            collector, entries->first_value != 0 ? entries->first_value + entries->index * WORD : key + WORD);
    }
    return entries->value != 0;
}

static struct entries open_dict(struct collector *collector, uint64_t dict) {
    if (dict == 0) {
        return (struct entries){0};
    }
    require(collector, shape_of(collector, dict)->kind == PYTHON_DICT);
    collect_bytes(collector, dict, CONTAINER_BYTES);
    return open_entries(collector, collector_peek(collector, dict + DICT_KEYS),
                        collector_peek(collector, dict + DICT_VALUES));
}

/* As python_storage_of. */
static struct entries open_attributes(struct collector *collector, uint64_t object) {
    const unsigned minor = collector->offsets->minor;
    const uint64_t type = collector_peek(collector, object + PYTHON_OBJECT_TYPE);
    const uint64_t flags = collect_word(collector, type + TYPE_FLAGS);
    const uint64_t basic_size = collect_word(collector, type + TYPE_BASIC_SIZE);
    if (minor == 10 || (flags & HAS_MANAGED_DICT) == 0) {
        uint64_t offset = collect_word(collector, type + TYPE_DICT_OFFSET);
        if ((int64_t)offset < 0) {
            const int64_t count = (int32_t)collect_word(collector, object + PYTHON_OBJECT_SIZE);
            offset += align_up(basic_size + (uint64_t)(count < 0 ? -count : count) *
                                                collect_word(collector, type + TYPE_ITEM_SIZE),
                               WORD);
        }
        return open_dict(collector, offset != 0 ? collect_word(collector, object + offset) : 0);
    }
    const uint64_t dict = collect_word(collector, object - 3 * WORD);
    uint64_t values = 0;
    if (minor == 11) {
        values = collect_word(collector, object - 4 * WORD);
    } else if (minor == 12) {
        values = dict % 2 != 0 ? dict + 1 : 0;
    } else if (dict == 0 && (flags & HAS_INLINE_VALUES) != 0 &&
               (uint8_t)(collect_word(collector, object + basic_size) >> 24) != 0) {
        values = object + basic_size;
    }
    return values == 0 ? open_dict(collector, dict)
                       : open_entries(collector,
                                      collect_word(collector, type + collector->offsets->type_keys), values);
}

static bool is_named(const struct python_name *name, const void *text, uint64_t length) {
    return name->length == length && memcmp(name->text, text, length) == 0;
}

static uint64_t find_entry(struct collector *collector, struct entries entries, struct sought sought) {
    while (next_entry(collector, &entries)) {
        const enum python_kind kind = shape_of(collector, entries.key)->kind;
        int64_t number;
        bool is_match = false;
        if (kind == PYTHON_STR) {
            const uint64_t data = collect_str(collector, entries.key);
            const uint64_t length = size_of(collector, entries.key);
            is_match = sought.name != NULL && data != 0 && !collector->has_failed &&
                       is_named(sought.name, as_pointer(data), length);
        } else if (kind == PYTHON_INT || kind == PYTHON_BOOL) {
            is_match = collect_small_int(collector, entries.key, &number) && sought.name == NULL &&
                       number == sought.number;
        } else {
            require(collector, kind != PYTHON_FLOAT);
            collect_bytes(collector, entries.key, HEAD_BYTES);
        }
        if (is_match) {
            return entries.value;
        }
    }
    return 0;
}

static const struct python_attribute *attributes_of(const struct python_shape *shape) {
    return (const void *)(shape->guards + shape->guard_count);
}

/* The controller reads every member, whichever it wants. */
static uint64_t find_in_shape(struct collector *collector, const struct python_shape *shape, uint64_t object,
                              const struct python_name *name) {
    const struct python_attribute *attribute = attributes_of(shape);
    uint64_t found = 0;
    for (uint32_t left = shape->attribute_count; left > 0 && attribute->kind != ATTRIBUTE_SHOWN;
         left--, attribute++) {
        const bool is_match = found == 0 && is_named(name, attribute->name.text, attribute->name.length);
        if (attribute->kind == ATTRIBUTE_OF_CLASS) {
            found = is_match ? collect_word(collector, attribute->offset) : found;
        } else if (object != 0 && (is_match || attribute->kind == ATTRIBUTE_MEMBER)) {
            const uint64_t value = collect_word(collector, object + attribute->offset);
            require(collector, value != 0 || attribute->kind == ATTRIBUTE_MEMBER);
            found = is_match ? value : found;
        }
    }
    return found;
}

/* As python_find_attribute. The object's head must have been collected. */
uint64_t collect_attribute(struct collector *collector, uint64_t object, const struct python_name *name) {
    const struct python_shape *shape = shape_of(collector, object);
    require(collector,
            !is_named(NAME("__class__"), name->text, name->length) &&
                (shape->kind != PYTHON_EXCEPTION || !is_named(NAME("args"), name->text, name->length)));
    const uint64_t own =
        shape->kind == PYTHON_TYPE
            ? find_in_shape(collector, shape_of_class(collector, object), 0, name)
            : find_entry(collector, open_attributes(collector, object), (struct sought){name, 0});
    return own != 0 ? own : find_in_shape(collector, shape, object, name);
}

static uint64_t first_item(struct collector *collector, uint64_t object, enum python_kind kind) {
    return kind == PYTHON_LIST ? collector_peek(collector, object + LIST_ITEMS)
                               : object + collector->offsets->tuple_items;
}

uint64_t collect_item(struct collector *collector, uint64_t object, struct sought sought) {
    const enum python_kind kind = shape_of(collector, object)->kind;
    if (kind == PYTHON_DICT) {
        return find_entry(collector, open_dict(collector, object), sought);
    }
    const uint64_t length = size_of(collector, object);
    const uint64_t index = (uint64_t)sought.number + (sought.number < 0 ? length : 0);
    require(collector,
            (kind == PYTHON_LIST || kind == PYTHON_TUPLE) && sought.name == NULL && index < length);
    collect_bytes(collector, object, HEAD_BYTES);
    return collect_word(collector, first_item(collector, object, kind) + index * WORD);
}

uint64_t collect_item_by_object(struct collector *collector, uint64_t object, uint64_t key) {
    const enum python_kind kind = shape_of(collector, key)->kind;
    struct sought sought = {0};
    struct python_name name;
    if (kind == PYTHON_STR) {
        const char *text = as_pointer(collect_str(collector, key));
        const uint64_t length = size_of(collector, key);
        require(collector, text != NULL && length <= sizeof name.text);
        for (name.length = 0; text != NULL && !collector->has_failed && name.length < length; name.length++) {
            name.text[name.length] = text[name.length];
            require(collector, text[name.length] > 0);
        }
        sought.name = &name;
    } else {
        require(collector, kind == PYTHON_INT && collect_small_int(collector, key, &sought.number));
    }
    return collect_item(collector, object, sought);
}

/* Where the printer is. */
struct nesting {
    int depth;
    bool is_in_plain_object;
};

static void collect_nested(struct collector *collector, uint64_t object, struct nesting nesting);

/* NOLINTBEGIN(misc-no-recursion): no deeper than PYTHON_MOST_DEPTH */

static void collect_inner(struct collector *collector, uint64_t object, struct nesting nesting) {
    if (nesting.depth++ < PYTHON_MOST_DEPTH) {
        collect_nested(collector, object, nesting);
    }
}

static void collect_sequence(struct collector *collector, uint64_t object, enum python_kind kind,
                             struct nesting nesting) {
    const uint64_t count = min_u64(size_of(collector, object), PYTHON_MOST_SHOWN + 1);
    const uint64_t items = first_item(collector, object, kind);
    collect_bytes(collector, object, HEAD_BYTES);
    collect_array(collector, items, count, WORD);
    for (uint64_t index = 0; index < count; index++) {
        collect_inner(collector, collector_peek(collector, items + index * WORD), nesting);
    }
}

static void collect_dict(struct collector *collector, uint64_t object, struct nesting nesting) {
    struct entries entries = open_dict(collector, object);
    for (unsigned count = 0; count <= PYTHON_MOST_SHOWN && next_entry(collector, &entries); count++) {
        collect_inner(collector, entries.key, nesting);
        collect_inner(collector, entries.value, nesting);
    }
}

static void collect_set(struct collector *collector, uint64_t object, struct nesting nesting) {
    const uint64_t table = collector_peek(collector, object + SET_TABLE);
    const uint64_t size = min_u64(collector_peek(collector, object + SET_MASK), UINT32_MAX) + 1;
    collect_bytes(collector, object, CONTAINER_BYTES);
    collect_array(collector, table, size, 2 * WORD);
    for (uint64_t index = 0, count = 0; index < size && count <= PYTHON_MOST_SHOWN && !collector->has_failed;
         index++) {
        const uint64_t item = collector_peek(collector, table + index * 2 * WORD);
        if (item != 0 && collector_peek(collector, table + index * 2 * WORD + WORD) != UINT64_MAX) {
            collect_inner(collector, item, nesting);
            count++;
        }
    }
}

static void collect_instance(struct collector *collector, uint64_t object, const struct python_shape *shape,
                             struct nesting nesting) {
    const struct python_attribute *attribute = attributes_of(shape);
    const bool is_opened = !shape->is_dataclass && !nesting.is_in_plain_object;
    nesting.is_in_plain_object |= is_opened;
    for (uint32_t left = shape->attribute_count; left > 0; left--, attribute++) {
        if (attribute->kind == ATTRIBUTE_SHOWN) {
            collect_inner(collector, collect_attribute(collector, object, &attribute->name), nesting);
        } else if (attribute->kind == ATTRIBUTE_MEMBER && is_opened) {
            collect_inner(collector, collect_word(collector, object + attribute->offset), nesting);
        }
    }
    struct entries entries = is_opened ? open_attributes(collector, object) : (struct entries){0};
    while (next_entry(collector, &entries)) {
        collect_name(collector, entries.key);
        collect_inner(collector, entries.value, nesting);
    }
}

/* Returns false if it is to be shown as what its class derives from. */
static bool collect_enumerator(struct collector *collector, uint64_t object, struct nesting nesting) {
    collect_bytes(collector, object, HEAD_BYTES);
    const uint64_t name = collect_attribute(collector, object, NAME("_name_"));
    if (collect_head(collector, name) != PYTHON_STR) {
        return false;
    }
    collect_str(collector, name);
    collect_inner(collector, collect_attribute(collector, object, NAME("_value_")), nesting);
    return true;
}

/* Those for which a head and a little more is enough. */
static void collect_other(struct collector *collector, uint64_t object, const struct python_shape *shape,
                          struct nesting nesting) {
    const struct python_offsets *offsets = collector->offsets;
    const enum python_kind kind = shape->kind;
    const uint64_t body = collect_head(collector, object) >= PYTHON_BYTES ? size_of(collector, object) : 0;
    if (kind == PYTHON_BYTES || kind == PYTHON_BYTEARRAY) {
        collect_bytes(collector,
                      kind == PYTHON_BYTES ? object + PYTHON_BYTES_DATA
                                           : collect_word(collector, object + BYTEARRAY_START),
                      min_u64(body, PYTHON_LONGEST_TEXT));
    } else if (kind == PYTHON_RANGE) {
        for (uint64_t part = 0; part < 3; part++) {
            collect_int(collector, collect_word(collector, object + PYTHON_OBJECT_BODY + part * WORD));
        }
    } else if (kind == PYTHON_TYPE) {
        shape_of_class(collector, object);
    } else if (kind == PYTHON_EXCEPTION) {
        const uint64_t arguments = collect_word(collector, object + offsets->exception_arguments);
        require(collector, shape_of(collector, arguments)->kind == PYTHON_TUPLE);
        collect_sequence(collector, arguments, PYTHON_TUPLE, nesting);
    } else if (kind == PYTHON_FUNCTION) {
        collect_name(collector, collect_word(collector, object + offsets->function_name));
    } else if (kind == PYTHON_METHOD) {
        collect_name(collector, collect_word(collector, body + offsets->function_name));
        collect_inner(collector, collector_peek(collector, object + PYTHON_OBJECT_BODY + WORD), nesting);
    } else if (kind == PYTHON_BUILTIN) {
        collect_bytes(collector, collect_word(collector, body), PYTHON_LONGEST_C_TEXT);
    } else if (kind == PYTHON_MODULE) {
        collect_name(collector, collect_attribute(collector, object, NAME("__name__")));
    } else if (kind != PYTHON_NONE && kind != PYTHON_FLOAT && kind != PYTHON_COMPLEX &&
               kind != PYTHON_ELLIPSIS) {
        collect_instance(collector, object, shape, nesting);
    }
}

static void collect_nested(struct collector *collector, uint64_t object, struct nesting nesting) {
    if (object == 0 || collector->has_failed) {
        return;
    }
    const struct python_shape *shape = shape_of(collector, object);
    const enum python_kind kind = shape->kind;
    /* An expression may take an enumerator for the number or string that it also is. */
    if (shape->is_enumeration && collect_enumerator(collector, object, nesting) && kind == PYTHON_OTHER) {
        return;
    }
    if (kind == PYTHON_INT || kind == PYTHON_BOOL) {
        collect_int(collector, object);
    } else if (kind == PYTHON_STR) {
        collect_str(collector, object);
    } else if (kind == PYTHON_TUPLE || kind == PYTHON_LIST) {
        collect_sequence(collector, object, kind, nesting);
    } else if (kind == PYTHON_DICT) {
        collect_dict(collector, object, nesting);
    } else if (kind == PYTHON_SET) {
        collect_set(collector, object, nesting);
    } else {
        collect_other(collector, object, shape, nesting);
    }
}

/* NOLINTEND(misc-no-recursion) */

void collect_value(struct collector *collector, uint64_t object) {
    collect_nested(collector, object, (struct nesting){0});
}

void collect_every_item(struct collector *collector, uint64_t object) {
    const enum python_kind kind = collect_head(collector, object);
    require(collector,
            kind < PYTHON_TUPLE || kind > PYTHON_SET ||
                collector_peek(collector, object + (kind == PYTHON_SET ? SET_USED : PYTHON_OBJECT_SIZE)) <=
                    PYTHON_MOST_SHOWN);
    collect_nested(collector, object, (struct nesting){.depth = -1});
}
