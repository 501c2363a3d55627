/* The containers of Rust's standard library. Private to host/values. */
#pragma once

#include "host/values/contents.h"

extern const struct container rust_containers[];

/* For a type that `is_slice`. */
bool rust_open_slice(struct viewer *viewer, const struct value *value, struct contents *contents);
