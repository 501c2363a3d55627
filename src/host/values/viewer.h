/* Reads values in one frame at one moment, as they are opened bit by bit. Private to host/values. */
#pragma once

#include "host/values/evaluate.h"
#include "host/values/expression.h"
#include "host/values/operators.h"

struct viewer {
    struct arena arena;
    struct scope scope;
    struct binder binder;
    const struct program *program;
    const struct frame *frame;
    VECTOR(struct binding *) bindings; /* whose types may point into the arena, and its types into theirs */
};

/* These return false, noting no failure, if there is no such thing or it cannot be read. A path is names of
 * members with dots between them, and may be empty. */
bool viewer_select(struct viewer *viewer, const struct value *whole, const char *path, struct value *part);
bool viewer_number(struct viewer *viewer, const struct value *whole, const char *path, uint64_t *number);
bool viewer_address(struct viewer *viewer, const struct value *value, uint64_t *address);
bool viewer_evaluate(struct viewer *viewer, const struct term *term, uint64_t *number);

struct value viewer_value_at(struct viewer *viewer, struct type *type, uint64_t address);

/* One of the members of its type, which must be loaded. */
struct value viewer_member(struct viewer *viewer, const struct value *whole, const struct member *member);

/* A type's template argument that is itself a type, counting only those; or NULL. */
struct type *viewer_type_argument(struct viewer *viewer, struct type *type, unsigned index);
uint64_t viewer_size(struct viewer *viewer, struct type *type);
uint64_t viewer_alignment(struct viewer *viewer, struct type *type);
