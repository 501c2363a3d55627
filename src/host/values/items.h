/* Values as a tree that is opened a level at a time, as an editor shows them. The containers of C++ and Rust
 * appear as what they hold.
 *
 * Items and their strings last as long as their viewer, which lasts no longer than its frame and moment. */
#pragma once

#include "host/values/expression.h"

struct viewer;
struct item;

struct viewer *viewer_open(const struct scope *scope, const struct program *program,
                           const struct frame *frame);
void viewer_close(struct viewer *viewer);

/* These take over the bindings, which are of the viewer's scope, but not the array. The second is a group,
 * which has only children. */
struct item *item_of_binding(struct viewer *viewer, const char *expression, struct binding *binding);
struct item *item_of_bindings(struct viewer *viewer, const struct named_bindings *bindings);

struct item_outline {
    const char *name;
    const char *type;
    const char *summary;    /* the value on one line, cut short if it is long */
    const char *expression; /* that gives it, or NULL */
    uint64_t address;       /* what it points to, or else where it is; or 0 */
    uint64_t elements;      /* how many children it has that are numbered */
    bool has_members;       /* or instead, whether it has some with names */
};

struct item_outline item_outline(struct item *item);

struct item_list {
    struct item **items;
    size_t count;
    size_t capacity;
};

/* At most `count` from `start` on. The caller frees the array. */
struct item_list item_children(struct item *item, uint64_t start, uint64_t count);

/* Among those that have been listed, or else the first few; or NULL. */
const struct item *item_find_child(struct item *item, const char *name);

/* As binding_locate. */
bool item_locate(const struct item *item, struct value_location *location);
