/* A program's types, copied out of its debug information so that printing a value never reads that. A
 * structure's members are read only when they are wanted, so following pointers does not pull in the whole
 * program. Damaged information can make a structure contain itself: whatever walks members limits its depth.
 */
#pragma once

#include <string.h>

#include "host/values/locations.h"

/* Of structures and arrays within each other. It is gdb's `max-depth`. */
#define TYPE_MOST_DEPTH 20
/* Of Rust's slices that are followed one after another in printing a value. */
#define TYPE_MOST_SLICES 2
#define TYPE_MOST_BYTES (1UL << 47)

enum type_kind {
    TYPE_VOID,
    TYPE_ALIAS,     /* a typedef */
    TYPE_QUALIFIED, /* its name is `const`, or the like */
    /* These have a format. */
    TYPE_INTEGER,
    TYPE_CHARACTER,
    TYPE_BOOLEAN,
    TYPE_ENUM,
    TYPE_FLOAT,
    TYPE_POINTER,
    TYPE_REFERENCE,

    TYPE_COMPLEX,
    TYPE_QUAD,  /* _Float128 */
    TYPE_BYTES, /* of which only the size is understood */
    TYPE_ARRAY,
    TYPE_STRUCTURE, /* or a class, a union or one of Rust's enums */
    TYPE_FUNCTION,
    TYPE_UNKNOWN, /* of a symbol without debug information */
};

/* Also an enumerator, or a function's parameter. */
struct member {
    const char *name; /* NULL if it has none */
    struct type *type;
    uint64_t offset; /* of a virtual base: how far before the vtable's address its true offset is kept */
    uint8_t first_bit;
    uint8_t bits; /* 0 unless it is a bit-field */
    bool is_base;
    bool is_virtual;
    bool has_value; /* all but one of an enum's variants do */
    number_bits value;
};

struct type {
    enum type_kind kind;
    enum language language;
    const char *name;    /* NULL if it has none */
    const char *keyword; /* `struct`, or the like */
    struct type *real;   /* itself, or what it is once typedefs and qualifiers are gone */
    struct type *target; /* what it points to, is an array of, returns or stands for */
    uint64_t size;       /* of a real type, once it is loaded */
    struct format format;
    const char *prefix;        /* of a character's literals, such as `L` */
    const struct term *length; /* of an array; NULL if that is not given */
    VECTOR(struct member) members;
    struct member discriminant; /* has a type if the members are variants, and there is a choice */
    bool has_variants;
    bool is_slice;  /* Rust's: the members are a pointer and a length */
    bool is_flags;  /* an enum of single bits */
    bool is_vector; /* an array that is passed in a vector register */
    bool is_rvalue; /* a reference */
    bool is_variadic;
    bool is_prototyped;
    bool is_incomplete;
    bool is_nontrivial; /* a class that the ABI never passes in registers */
    bool is_loaded;
    uint8_t prepared;     /* one more than the slices that have been followed from it */
    unsigned derivations; /* how many targets lead on from it */
    struct module *module;
    Dwarf_Die die;
};

/* All zeros but for the site, which gives the arena and the lengths of variable arrays. */
struct types {
    struct site *site;
    void *by_entry;
    unsigned depth;
};

/* The types themselves last as long as the arena. */
void types_close(struct types *types);

struct type *types_make(struct types *types, struct type type);
struct type *types_from_entry(struct types *types, struct module *module, Dwarf_Die *die);

/* What an entry's DW_AT_type names, or else void. */
struct type *types_of(struct types *types, struct module *module, Dwarf_Die *die);

/* C's own by their usual spelling, those of <stdint.h>, and Rust's. NULL for any other name. */
struct type *types_builtin(struct types *types, const char *name);
struct type *types_pointer_to(struct types *types, struct type *target);
struct type *types_array_of(struct types *types, struct type *element, const struct term *length);

static inline bool type_has_format(const struct type *type) {
    return type->real->kind >= TYPE_INTEGER && type->real->kind <= TYPE_REFERENCE;
}

static inline bool type_is_integral(const struct type *type) {
    return type->real->kind >= TYPE_INTEGER && type->real->kind <= TYPE_ENUM;
}

/* Whether an array of it is a string. */
static inline bool type_is_text(const struct type *type) {
    return type->real->kind == TYPE_CHARACTER && type->real->language != LANGUAGE_RUST;
}

static inline bool type_is_rust_string(const struct type *type) {
    return type->is_slice && type->name != NULL &&
           (strcmp(type->name, "&str") == 0 || strcmp(type->name, "&mut str") == 0);
}
