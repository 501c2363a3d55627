/* Expressions over a program's variables, in C's syntax, and their values spelled as gdb would.
 *
 * One is parsed once, bound to each place in the code where it is wanted, and then evaluated any number of
 * times, quickly. Whatever returns false or NULL has noted a failure that the user can be shown. */
#pragma once

#include "host/base/heap.h"
#include "host/values/scope.h"

struct expression;
struct binding;

struct scope scope_of_frame(struct modules *modules, const struct address_map *mappings,
                            const struct frame *frame);

struct expression *expression_parse(const char *text);
void expression_free(struct expression *expression);

/* Fails for an unknown name, suggesting the nearest, or for operands of the wrong type. A variable that has
 * been optimised out is no failure. The binding needs neither the expression nor the mappings afterwards. */
struct binding *binding_of_expression(const struct expression *expression, const struct scope *scope);

/* What the scope's function returns, to be evaluated just after it has, with the caller's registers. NULL,
 * and no failure, if it returns nothing or was inlined. Without debug information it is rax, in hexadecimal.
 */
struct binding *binding_of_result(const struct scope *scope);

/* A binding for each parameter of the scope's function, in order, and with `has_locals` for each of its
 * variables that is in scope too. The caller frees the bindings and the array. */
struct named_binding {
    const char *name;
    struct binding *binding;
};

struct named_bindings {
    struct named_binding *items;
    size_t count;
    size_t capacity;
};

struct named_bindings bindings_of_variables(const struct scope *scope, bool has_locals);
void binding_free(struct binding *binding);

/* The name of its type, which lasts as long as it does. */
const char *binding_type_name(const struct binding *binding);

/* The functions below take a frame that stands where the binding was bound. Only its registers, `known`,
 * `xstate` and `caller` are used, and its `cfa` unless that is 0. */

/* Appends the value, with no NUL and no raw control character. This cannot fail: the text may be
 * `<optimized out>` or `<error: ...>`. */
void binding_print(const struct binding *binding, const struct program *program, const struct frame *frame,
                   struct byte_buffer *text);

/* The same, as if these were the bytes of the value, which binding_locate has found to be that many. If the
 * program has no `read`, a pointer is printed without its string. */
void binding_print_bytes(const struct binding *binding, const struct program *program, const uint8_t *bytes,
                         size_t size, struct byte_buffer *text);

/* For a number, a pointer or a truth. An array gives its address. */
bool binding_number(const struct binding *binding, const struct program *program, const struct frame *frame,
                    uint64_t *number);
bool binding_is_pointer(const struct binding *binding);

/* As a condition. Unlike a number, 0.5 is true. */
bool binding_truth(const struct binding *binding, const struct program *program, const struct frame *frame,
                   bool *is_true);

/* Whether the value is known only from what the function was passed, so that it is `<optimized out>` in a
 * frame that has no `caller`. */
bool binding_needs_caller(const struct binding *binding);

/* Where a value is kept. */
struct value_location {
    enum { VALUE_IN_MEMORY, VALUE_IN_REGISTER, VALUE_IN_VECTOR_REGISTER } kind;
    uint64_t address; /* or the register's number, which for a general one is its register_index */
    uint64_t size;
    uint64_t mask; /* the bits of a bit-field, within the first eight bytes; or 0 for all */
};

/* Fails if it is computed, scattered or optimised out. */
bool binding_locate(const struct binding *binding, const struct program *program, const struct frame *frame,
                    struct value_location *location);
