/* C's operators, applied to values whose contents are not known yet: each checks types and builds terms.
 * Those that return false have noted a failure, and the others leave their result in the first value. */
#pragma once

#include "host/values/layouts.h"

struct value {
    struct type *type;
    struct storage storage;
    uint8_t first_bit;
    uint8_t bits;        /* 0 unless it is a bit-field */
    const char *literal; /* the text of a string literal, or NULL */
};

/* What is kept while one binding is made. */
struct binder {
    struct arena *arena;
    const struct scope *scope;
    enum language language;
    struct site site;
    struct types types;
};

struct value value_of_term(struct binder *binder, struct type *type, const struct term *term);
struct value value_of_string(struct binder *binder, const char *text, size_t length);
struct value value_of_truth(struct binder *binder, const struct term *term);

/* Its type must have a format. */
const struct term *value_load(struct binder *binder, const struct value *value);

/* Replaces a reference by what it refers to. */
void value_follow_reference(struct binder *binder, struct value *value);

/* Follows a reference, and turns an array or function into a pointer. Returns NULL unless a number is left.
 */
const struct term *value_scalar(struct binder *binder, struct value *value);

/* Notes that a value's type will not do: `complaint` has it for its subject. */
bool value_refuse(struct binder *binder, const struct value *value, const char *complaint);

/* NULL for a type that has no size. */
const struct term *operator_size(struct binder *binder, struct type *type);
bool operator_unary(struct binder *binder, char sign, struct value *value);
bool operator_binary(struct binder *binder, const char *sign, struct value *left, struct value *right);
bool operator_index(struct binder *binder, struct value *array, struct value *index);
bool operator_conditional(struct binder *binder, struct value *condition, struct value *then,
                          struct value *otherwise);
bool operator_same_text(struct binder *binder, struct value *left, struct value *right);
