/* What a value is made of, as a person thinks of it: a container's elements and not its fields, and of an
 * enum only the variant that it holds. Private to host/values. */
#pragma once

#include "host/values/contents.h"

/* Returns false unless it is an array, or a container that can be read. */
bool shapes_open(struct viewer *viewer, const struct value *value, struct contents *contents);

/* Within the count. The caller frees the array. */
struct value_list shapes_elements(struct viewer *viewer, const struct contents *contents, uint64_t start,
                                  uint64_t count);

/* Of an element of a map. */
bool shapes_split_entry(struct viewer *viewer, const struct value *entry, struct value *key,
                        struct value *value);

/* Replaces one of Rust's enums by its variant, and returns the name of that; or NULL. */
const char *shapes_choose_variant(struct viewer *viewer, struct value *value);

/* Replaces a pointer or a reference by what it leads to, unless that is nothing that can be shown. */
bool shapes_follow(struct viewer *viewer, struct value *value);

/* A line of text of a few hundred characters at most, which lasts as long as the viewer. */
const char *shapes_summarise(struct viewer *viewer, const struct value *value);
