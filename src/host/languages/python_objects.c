#include "host/languages/python_objects.h"

#include <stdlib.h>
#include <string.h>

#define MOST_BASES 64
#define MOST_ATTRIBUTES 65536
#define MOST_MEMBERS 1024
#define WORD sizeof(uint64_t)

enum { TYPE_NAME = 24, TYPE_MEMBERS = 240, TYPE_BASE = 256, TYPE_DICT = 264, TYPE_ORDER = 344 };
enum { MEMBER_BYTES = 40, MEMBER_KIND = 8, MEMBER_OFFSET = 16, MEMBER_OBJECT = 6, MEMBER_BOUND_OBJECT = 16 };

/* It stops at the word that ends it, since what follows may change. */
char *python_c_text(const struct python *python, uint64_t address) {
    char text[PYTHON_LONGEST_C_TEXT] = "";
    for (size_t done = 0, part = 1; part > 0 && strlen(text) == done; done += part) {
        part = python->program->read(python->program->context, address + done, text + done,
                                     min_u64(WORD - (address + done) % WORD, sizeof text - 1 - done));
    }
    return heap_copy_text(text);
}

static enum python_kind kind_of_built_in(const struct python *python, uint64_t type) {
    static const struct {
        const char *name;
        enum python_kind kind;
    } kinds[] = {{"int", PYTHON_INT},
                 {"str", PYTHON_STR},
                 {"object", PYTHON_OTHER},
                 {"tuple", PYTHON_TUPLE},
                 {"dict", PYTHON_DICT},
                 {"list", PYTHON_LIST},
                 {"NoneType", PYTHON_NONE},
                 {"bool", PYTHON_BOOL},
                 {"float", PYTHON_FLOAT},
                 {"complex", PYTHON_COMPLEX},
                 {"bytes", PYTHON_BYTES},
                 {"bytearray", PYTHON_BYTEARRAY},
                 {"set", PYTHON_SET},
                 {"frozenset", PYTHON_SET},
                 {"range", PYTHON_RANGE},
                 {"type", PYTHON_TYPE},
                 {"BaseException", PYTHON_EXCEPTION},
                 {"function", PYTHON_FUNCTION},
                 {"builtin_function_or_method", PYTHON_BUILTIN},
                 {"method", PYTHON_METHOD},
                 {"module", PYTHON_MODULE},
                 {"cell", PYTHON_CELL},
                 {"code", PYTHON_CODE},
                 {"property", PYTHON_PROPERTY},
                 {"ellipsis", PYTHON_ELLIPSIS}};
    char name[32] = "";
    python->program->read(python->program->context, python_word(python, type + TYPE_NAME), name,
                          sizeof name - 1);
    for (size_t index = 0; index < COUNT_OF(kinds); index++) {
        if (strcmp(name, kinds[index].name) == 0) {
            return kinds[index].kind;
        }
    }
    return PYTHON_UNREADABLE;
}

/* Only this flag's byte is read, since others come and go. */
static bool is_heap_type(const struct python *python, uint64_t type) {
    return (python_number(python, type + TYPE_FLAGS + 1, 1) & 2) != 0;
}

enum python_kind python_kind_of_instances(const struct python *python, uint64_t type) {
    const struct python_class *known = python_known_class(python, type);
    if (known != NULL) {
        return known->kind;
    }
    enum python_kind kind = PYTHON_UNREADABLE;
    for (unsigned depth = 0; depth < MOST_BASES && type != 0 && kind == PYTHON_UNREADABLE; depth++) {
        kind = is_heap_type(python, type) ? kind : kind_of_built_in(python, type);
        type = python_word(python, type + TYPE_BASE);
    }
    return kind;
}

enum python_kind python_kind_of(const struct python *python, uint64_t object) {
    return object == 0 ? PYTHON_UNREADABLE : python_kind_of_instances(python, python_type_of(python, object));
}

static uint64_t find_in_own_class(const struct python *python, uint64_t type, const char *name);

char *python_type_name(const struct python *python, uint64_t type, bool has_module) {
    const struct python_class *known = python_known_class(python, type);
    if (known != NULL) {
        return heap_copy_text(known->names[has_module]);
    }
    if (!is_heap_type(python, type)) {
        char *name = python_c_text(python, python_word(python, type + TYPE_NAME));
        const char *dot = has_module ? NULL : strrchr(name, '.');
        return dot == NULL ? name : memmove(name, dot + 1, strlen(dot + 1) + 1);
    }
    char *name = python_text(python, python_word(python, type + python->layout->type_name));
    const uint64_t slot = has_module ? find_in_own_class(python, type, "__module__") : 0;
    if (slot == 0 || python_text_is(python, python_word(python, slot), "builtins")) {
        return name;
    }
    char *module = python_text(python, python_word(python, slot));
    char *whole = heap_format("%s.%s", module, name);
    free(module);
    free(name);
    return whole;
}

int64_t python_characters(const struct python *python, uint64_t object, uint32_t *characters, size_t most) {
    const int64_t length = (int64_t)python_word(python, object + PYTHON_OBJECT_SIZE);
    const uint64_t state = python_number(python, object + STR_STATE, 1);
    const size_t width = state >> 2 & 7;
    uint64_t data = object + ((state & STR_IS_COMPACT) != 0 && (state & STR_IS_ASCII) != 0
                                  ? python->layout->ascii_bytes
                                  : python->layout->compact_bytes);
    data = (state & STR_IS_COMPACT) != 0 ? data : python_word(python, data);
    const size_t count = min_u64((uint64_t)length, most);
    if (length < 0 || (width != 1 && width != 2 && width != 4) ||
        (count > 0 && !program_read(python->program, data, characters, count * width))) {
        return -1;
    }
    for (size_t index = count; width < 4 && index-- > 0;) {
        const uint8_t *bytes = (uint8_t *)characters + index * width;
        characters[index] = width == 1 ? bytes[0] : bytes[0] | (uint32_t)bytes[1] << 8;
    }
    return length;
}

void python_append_character(struct byte_buffer *text, uint32_t character) {
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    if (character < 0x80 && text->count < text->capacity) {
        text->items[text->count++] = (uint8_t)character;
        return;
    }
    unsigned more = (unsigned)(character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    VECTOR_PUSH(text, (uint8_t)(leads[more] | character >> (6 * more)));
    while (more-- > 0) {
        VECTOR_PUSH(text, (uint8_t)(0x80 | (character >> (6 * more) & 0x3f)));
    }
}

char *python_text(const struct python *python, uint64_t object) {
    static _Thread_local uint32_t characters[PYTHON_LONGEST_TEXT];
    const int64_t length = python_kind_of(python, object) == PYTHON_STR
                               ? python_characters(python, object, characters, PYTHON_LONGEST_TEXT)
                               : -1;
    struct byte_buffer text = {0};
    VECTOR_RESERVE(&text, min_u64((uint64_t)(length + 1), PYTHON_LONGEST_TEXT) + 1);
    for (int64_t index = 0; index < length && index < PYTHON_LONGEST_TEXT; index++) {
        python_append_character(&text, characters[index] != 0 ? characters[index] : 0xfffd);
    }
    byte_buffer_append_text(&text, length < 0 ? "?" : length > PYTHON_LONGEST_TEXT ? "..." : "");
    VECTOR_PUSH(&text, 0);
    return (char *)text.items;
}

bool python_text_is(const struct python *python, uint64_t object, const char *text) {
    uint64_t length = 0;
    for (const char *byte = text; *byte != 0; byte++) {
        length += (*byte & 0xc0) != 0x80;
    }
    if (python_word(python, object + PYTHON_OBJECT_SIZE) != length ||
        python_kind_of(python, object) != PYTHON_STR) {
        return false;
    }
    char *own = python_text(python, object);
    const bool is_equal = strcmp(own, text) == 0;
    free(own);
    return is_equal;
}

int64_t python_bytes(const struct python *python, uint64_t object, size_t most, struct byte_buffer *bytes) {
    const enum python_kind kind = python_kind_of(python, object);
    const int64_t length = (int64_t)python_word(python, object + PYTHON_OBJECT_SIZE);
    const size_t count = min_u64((uint64_t)length, most);
    const uint64_t data =
        kind == PYTHON_BYTES ? object + PYTHON_BYTES_DATA : python_word(python, object + BYTEARRAY_START);
    if (length < 0 || (kind != PYTHON_BYTES && kind != PYTHON_BYTEARRAY) ||
        (count > 0 && !program_read(python->program, data,
                                    VECTOR_RESERVE(bytes, bytes->count + count) + bytes->count, count))) {
        return -1;
    }
    bytes->count += count;
    return length;
}

int64_t python_digit_count(const struct python *python, uint64_t object) {
    const uint64_t tag = python_word(python, object + PYTHON_OBJECT_SIZE);
    return python->layout->minor < 12 ? (int64_t)tag : (int64_t)(tag >> 3) * (1 - (int64_t)(tag & 3));
}

uint32_t python_digit(const struct python *python, uint64_t object, uint64_t index) {
    return (uint32_t)python_number(python, object + INT_DIGITS + 4 * index, 4) & ((1U << 30) - 1);
}

bool python_integer(const struct python *python, uint64_t object, int64_t *value) {
    const int64_t count = python_digit_count(python, object);
    if (count < -3 || count > 3) {
        return false;
    }
    __int128 sum = 0;
    for (uint64_t index = (uint64_t)labs(count); index-- > 0;) {
        sum = sum << 30 | python_digit(python, object, index);
    }
    sum = count < 0 ? -sum : sum;
    *value = (int64_t)sum;
    return *value == sum;
}

double python_real(const struct python *python, uint64_t address) {
    double real = 0;
    return program_read(python->program, address, &real, sizeof real) ? real : 0;
}

int64_t python_length(const struct python *python, uint64_t object) {
    const enum python_kind kind = python_kind_of(python, object);
    return kind < PYTHON_STR || kind > PYTHON_SET
               ? -1
               : (int64_t)python_word(python, object + (kind == PYTHON_SET ? SET_USED : PYTHON_OBJECT_SIZE));
}

uint64_t python_item_slot(const struct python *python, uint64_t object, uint64_t index) {
    return index * WORD + (python_kind_of(python, object) == PYTHON_LIST
                               ? python_word(python, object + LIST_ITEMS)
                               : object + python->layout->tuple_items);
}

/* The entries of a dict's keys. Each has a key and then a value. */
struct key_table {
    uint64_t first_key;
    uint64_t stride;
    uint64_t count;
};

static struct key_table key_table_at(const struct python *python, uint64_t keys) {
    if (python->layout->minor == 10) {
        const uint64_t size = python_word(python, keys + 8);
        const uint64_t width = size <= UINT8_MAX ? 1 : size <= UINT16_MAX ? 2 : 4;
        return (struct key_table){keys + 40 + size * width + WORD, 3 * WORD, python_word(python, keys + 32)};
    }
    const uint64_t entries = keys + 32 + (1UL << python_number(python, keys + 9, 1) % 64);
    const uint64_t hash_bytes = python_number(python, keys + 10, 1) == 0 ? WORD : 0;
    return (struct key_table){entries + hash_bytes, 2 * WORD + hash_bytes, python_word(python, keys + 24)};
}

/* Where keys are shared by a class, each instance has its values apart, with the order of their storing. */
static void add_dict(const struct python *python, uint64_t keys, uint64_t values, size_t newest, size_t most,
                     struct python_entries *entries) {
    const struct key_table table = key_table_at(python, keys);
    const unsigned minor = python->layout->minor;
    const bool has_order = values != 0 && minor > 10;
    const uint64_t first_value = values + (minor > 12 ? WORD : 0);
    const uint64_t count = has_order ? python_number(python, minor > 12 ? values + 1 : values - 2, 1)
                                     : min_u64(table.count, PYTHON_MOST_ITEMS);
    for (uint64_t place = newest != 0 ? count - min_u64(count, newest) : 0;
         place < count && entries->count < most; place++) {
        uint64_t index = place;
        if (has_order) {
            index = python_number(python,
                                  minor > 12 ? first_value + WORD * python_number(python, values, 1) + place
                                             : values - 3 - place,
                                  1);
        }
        const uint64_t key = table.first_key + index * table.stride;
        const uint64_t slot = values != 0 ? first_value + index * WORD : key + WORD;
        if (python_word(python, slot) != 0) {
            VECTOR_PUSH(entries,
                        (struct python_entry){python_word(python, key), python_word(python, slot), slot});
        }
    }
}

static void add_set(const struct python *python, uint64_t set, size_t most, struct python_entries *entries) {
    const uint64_t table = python_word(python, set + SET_TABLE);
    const uint64_t last = min_u64(python_word(python, set + SET_MASK), PYTHON_MOST_ITEMS);
    for (uint64_t slot = table; slot - table <= last * 2 * WORD && entries->count < most; slot += 2 * WORD) {
        if (python_word(python, slot) != 0 && python_word(python, slot + WORD) != UINT64_MAX) {
            VECTOR_PUSH(entries, (struct python_entry){0, python_word(python, slot), slot});
        }
    }
}

struct python_entries python_entries_of(const struct python *python, uint64_t object, size_t most) {
    struct python_entries entries = {0};
    const enum python_kind kind = python_kind_of(python, object);
    if (kind == PYTHON_DICT) {
        add_dict(python, python_word(python, object + DICT_KEYS), python_word(python, object + DICT_VALUES),
                 0, most, &entries);
    } else if (kind == PYTHON_SET) {
        add_set(python, object, most, &entries);
    } else if (kind == PYTHON_TUPLE || kind == PYTHON_LIST) {
        const uint64_t count = min_u64(python_word(python, object + PYTHON_OBJECT_SIZE), most);
        for (uint64_t slot = python_item_slot(python, object, 0); entries.count < count; slot += WORD) {
            VECTOR_PUSH(&entries, (struct python_entry){0, python_word(python, slot), slot});
        }
    }
    return entries;
}

struct python_entries python_newest_entries(const struct python *python, uint64_t dict, size_t newest) {
    struct python_entries entries = {0};
    add_dict(python, python_word(python, dict + DICT_KEYS), python_word(python, dict + DICT_VALUES), newest,
             PYTHON_MOST_ITEMS, &entries);
    return entries;
}

/* Frees the entries. */
static uint64_t find_among(const struct python *python, struct python_entries entries, const char *key) {
    uint64_t slot = 0;
    for (size_t index = 0; index < entries.count && slot == 0; index++) {
        slot = python_text_is(python, entries.items[index].key, key) ? entries.items[index].slot : 0;
    }
    free(entries.items);
    return slot;
}

uint64_t python_find_key(const struct python *python, uint64_t dict, const char *key) {
    return find_among(python, python_entries_of(python, dict, PYTHON_MOST_ITEMS), key);
}

/* From 3.11 an instance has no dict until one is asked for, and its pointers lie before the object. */
struct python_storage python_storage_of(const struct python *python, uint64_t object) {
    const unsigned minor = python->layout->minor;
    const uint64_t type = python_type_of(python, object);
    const uint64_t flags = python_word(python, type + TYPE_FLAGS);
    const uint64_t basic_size = python_word(python, type + TYPE_BASIC_SIZE);
    if (minor == 10 || (flags & HAS_MANAGED_DICT) == 0) {
        uint64_t offset = python_word(python, type + TYPE_DICT_OFFSET);
        if ((int64_t)offset < 0) {
            const int32_t size = (int32_t)python_word(python, object + PYTHON_OBJECT_SIZE);
            offset += align_up(basic_size + (uint64_t)labs(size) * python_word(python, type + TYPE_ITEM_SIZE),
                               WORD);
        }
        return offset == 0
                   ? (struct python_storage){0}
                   : (struct python_storage){object + offset, python_word(python, object + offset), 0};
    }
    struct python_storage storage = {object - 3 * WORD, python_word(python, object - 3 * WORD), 0};
    if (minor == 11) {
        storage.values = python_word(python, object - 4 * WORD);
    } else if (minor == 12) {
        storage.values = storage.dict % 2 != 0 ? storage.dict + 1 : 0;
    } else if (storage.dict == 0 && (flags & HAS_INLINE_VALUES) != 0 &&
               python_number(python, object + basic_size + 3, 1) != 0) {
        storage.values = object + basic_size;
    }
    storage.dict = storage.values == 0 ? storage.dict : 0;
    return storage;
}

struct python_entries python_own_entries(const struct python *python, uint64_t object) {
    const struct python_storage storage = python_storage_of(python, object);
    struct python_entries entries = python_entries_of(python, storage.dict, MOST_ATTRIBUTES);
    if (storage.values != 0) {
        add_dict(python, python_word(python, python_type_of(python, object) + python->layout->type_keys),
                 storage.values, 0, MOST_ATTRIBUTES, &entries);
    }
    return entries;
}

void python_class_members(const struct python *python, uint64_t type, struct named_objects *members) {
    const struct python_class *known = python_known_class(python, type);
    if (known != NULL) {
        named_objects_copy(members, &known->members);
        return;
    }
    for (unsigned depth = 0; depth < MOST_BASES && type != 0; depth++) {
        uint64_t member = python_word(python, type + TYPE_MEMBERS);
        for (unsigned count = 0; count < MOST_MEMBERS && python_word(python, member) != 0; count++) {
            const uint64_t kind = python_number(python, member + MEMBER_KIND, 4);
            if (kind == MEMBER_OBJECT || kind == MEMBER_BOUND_OBJECT) {
                named_objects_add(
                    members, python_c_text(python, python_word(python, member)),
                    (struct language_object){.slot = python_word(python, member + MEMBER_OFFSET)});
            }
            member += MEMBER_BYTES;
        }
        type = python_word(python, type + TYPE_BASE);
    }
}

static void add_members(const struct python *python, uint64_t object, struct named_objects *bound) {
    struct named_objects members = {0};
    python_class_members(python, python_type_of(python, object), &members);
    VECTOR_EACH(member, &members) {
        if (python_word(python, object + member->object.slot) != 0) {
            named_objects_add(bound, member->name, python_object_in(python, object + member->object.slot));
            member->name = NULL;
        }
    }
    named_objects_free(&members);
}

void python_attributes(const struct python *python, uint64_t object, struct named_objects *attributes) {
    add_members(python, object, attributes);
    const struct python_entries entries = python_own_entries(python, object);
    VECTOR_EACH(entry, &entries) {
        named_objects_add(attributes, python_text(python, entry->key), python_object_in(python, entry->slot));
    }
    free(entries.items);
}

/* It reads no values, so that a class is not taken to have changed when one of them does. */
static uint64_t find_in_own_class(const struct python *python, uint64_t type, const char *name) {
    const struct key_table table =
        key_table_at(python, python_word(python, python_word(python, type + TYPE_DICT) + DICT_KEYS));
    for (uint64_t index = 0; index < table.count && index < MOST_ATTRIBUTES; index++) {
        const uint64_t key = table.first_key + index * table.stride;
        if (python_text_is(python, python_word(python, key), name)) {
            return key + WORD;
        }
    }
    return 0;
}

uint64_t python_find_in_class(const struct python *python, uint64_t type, const char *name) {
    const struct python_class *known = python_known_class(python, type);
    for (size_t index = 0; known != NULL && index < known->inherited.count; index++) {
        if (strcmp(known->inherited.items[index].name, name) == 0) {
            return known->inherited.items[index].object.slot;
        }
    }
    const struct python_entries bases = python_entries_of(
        python, is_heap_type(python, type) ? python_word(python, type + TYPE_ORDER) : 0, MOST_BASES);
    uint64_t slot = 0;
    for (size_t index = 0; index < bases.count && slot == 0; index++) {
        if (is_heap_type(python, bases.items[index].value)) {
            slot = find_in_own_class(python, bases.items[index].value, name);
        }
    }
    free(bases.items);
    return slot;
}

bool python_tuple_fields(const struct python *python, uint64_t type, struct named_objects *fields) {
    const struct python_class *known = python_known_class(python, type);
    if (known != NULL) {
        if (known->is_named_tuple) {
            named_objects_copy(fields, &known->fields);
        }
        return known->is_named_tuple;
    }
    const uint64_t names = python_word(python, python_find_in_class(python, type, "_fields"));
    const struct python_entries entries = python_entries_of(python, names, MOST_MEMBERS);
    VECTOR_EACH(entry, &entries) {
        named_objects_add(fields, python_text(python, entry->value), (struct language_object){0});
    }
    free(entries.items);
    return python_length(python, names) == (int64_t)entries.count;
}

static uint64_t find_field_of_tuple(const struct python *python, uint64_t tuple, const char *name) {
    struct named_objects fields = {0};
    uint64_t slot = 0;
    if (python_tuple_fields(python, python_type_of(python, tuple), &fields)) {
        for (size_t index = 0; index < fields.count && slot == 0; index++) {
            slot = strcmp(fields.items[index].name, name) == 0 ? python_item_slot(python, tuple, index) : 0;
        }
    }
    named_objects_free(&fields);
    return slot;
}

uint64_t python_find_attribute(const struct python *python, uint64_t object, const char *name) {
    const enum python_kind kind = python_kind_of(python, object);
    if (strcmp(name, "__class__") == 0) {
        return object + PYTHON_OBJECT_TYPE;
    }
    if (kind == PYTHON_EXCEPTION && strcmp(name, "args") == 0) {
        return object + python->layout->exception_arguments;
    }
    uint64_t slot = kind == PYTHON_TYPE ? python_find_in_class(python, object, name)
                                        : find_among(python, python_own_entries(python, object), name);
    struct named_objects members = {0};
    if (slot == 0) {
        add_members(python, object, &members);
    }
    VECTOR_EACH(member, &members) {
        slot = slot == 0 && strcmp(member->name, name) == 0 ? member->object.slot : slot;
    }
    named_objects_free(&members);
    slot = slot == 0 && kind == PYTHON_TUPLE ? find_field_of_tuple(python, object, name) : slot;
    return slot != 0 ? slot : python_find_in_class(python, python_type_of(python, object), name);
}
