/* Reads CPython's objects. No code of the program is run, so a property or a __getattr__ has no value. */
#pragma once

#include "core/base/python_memory.h"
#include "host/languages/objects.h"
#include "host/languages/python.h"

#define PYTHON_MOST_ITEMS (1U << 20)

struct python_entry {
    uint64_t key; /* 0 in a sequence or a set */
    uint64_t value;
    uint64_t slot;
};

struct python_entries {
    struct python_entry *items;
    size_t count;
    size_t capacity;
};

/* All that showing an instance needs of its class; see python_classes.h. */
struct python_class {
    uint64_t address;
    enum python_kind kind;
    char *names[2];                 /* without its module, and with */
    struct named_objects members;   /* each one's `slot` is an offset */
    struct named_objects inherited; /* what python_find_in_class gives for some names */
    bool is_named_tuple;
    bool is_dataclass;
    struct named_objects fields; /* of either: only their names */
};

static inline const struct python_class *python_known_class(const struct python *python, uint64_t type) {
    return python->classes != NULL ? table_find_number(python->classes, type) : NULL;
}

static inline uint64_t python_type_of(const struct python *python, uint64_t object) {
    return python_word(python, object + PYTHON_OBJECT_TYPE);
}

static inline struct language_object python_object_in(const struct python *python, uint64_t slot) {
    return (struct language_object){.address = python_referent(python, slot), .slot = slot};
}

enum python_kind python_kind_of(const struct python *python, uint64_t object);
enum python_kind python_kind_of_instances(const struct python *python, uint64_t type);

/* These three return a string on the heap. The first is a type's __qualname__, or with its module as in a
 * repr. The last is a str as UTF-8, cut at a limit, or "?" for anything else. */
char *python_type_name(const struct python *python, uint64_t type, bool has_module);
char *python_c_text(const struct python *python, uint64_t address);
char *python_text(const struct python *python, uint64_t object);

/* Gives up to `most` characters of a str, and returns how many it has; or -1 if they cannot be read. */
int64_t python_characters(const struct python *python, uint64_t object, uint32_t *characters, size_t most);
void python_append_character(struct byte_buffer *text, uint32_t character);
bool python_text_is(const struct python *python, uint64_t object, const char *text);

/* Appends the contents of a bytes or bytearray, up to `most`. Returns how many it has, or -1. */
int64_t python_bytes(const struct python *python, uint64_t object, size_t most, struct byte_buffer *bytes);

/* How many digits of 30 bits an int has; negative if it is. */
int64_t python_digit_count(const struct python *python, uint64_t object);
uint32_t python_digit(const struct python *python, uint64_t object, uint64_t index);

/* Returns false if it does not fit. */
bool python_integer(const struct python *python, uint64_t object, int64_t *value);
double python_real(const struct python *python, uint64_t address);

/* As len(), or -1 if it is no built-in container or string. */
int64_t python_length(const struct python *python, uint64_t object);

/* The slot of an item of a tuple or list. */
uint64_t python_item_slot(const struct python *python, uint64_t object, uint64_t index);

/* The first items of a tuple, list, set or dict, in order. The caller frees the array. */
struct python_entries python_entries_of(const struct python *python, uint64_t object, size_t most);

/* Those of a dict that are left of the `newest` to have been added; with 0, all. */
struct python_entries python_newest_entries(const struct python *python, uint64_t dict, size_t newest);

/* The slot of a dict's entry whose key is a string, or 0. */
uint64_t python_find_key(const struct python *python, uint64_t dict, const char *key);

/* Where an object has the attributes that are not in its __slots__. Any member may be 0. */
struct python_storage {
    uint64_t pointer; /* the word that would point to its dict */
    uint64_t dict;
    uint64_t values; /* if it has no dict: an array, whose keys are its class's */
};

struct python_storage python_storage_of(const struct python *python, uint64_t object);
struct python_entries python_own_entries(const struct python *python, uint64_t object);

/* Appends an object's own attributes: its __slots__, and then its __dict__. */
void python_attributes(const struct python *python, uint64_t object, struct named_objects *attributes);

/* The slot of an attribute of an object or of its class; of a class or of its bases. 0 if there is none. */
uint64_t python_find_attribute(const struct python *python, uint64_t object, const char *name);
uint64_t python_find_in_class(const struct python *python, uint64_t type, const char *name);

/* These append: a class's __slots__, each with its offset as `slot`; and the names of a named tuple's items,
 * if the class is one. */
void python_class_members(const struct python *python, uint64_t type, struct named_objects *members);
bool python_tuple_fields(const struct python *python, uint64_t type, struct named_objects *fields);
