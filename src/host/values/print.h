/* Prints a value of any type. capture.c must collect whatever this reads. */
#pragma once

#include "host/values/evaluate.h"
#include "host/values/spelling.h"

/* An object up to this size is read whole. Of a larger array only this much is looked at, and a larger
 * structure is read a member at a time. */
#define PRINT_WINDOW_BYTES (64 * KIB)

struct printer {
    struct evaluation evaluation;
    struct modules *modules;
    struct byte_buffer *text;
    size_t start; /* of this value in the text */
    unsigned depth;
    unsigned slices;
};

/* The types must have been prepared. */
void print_number(struct printer *printer, const struct type *type, number_bits bits);
void print_storage(struct printer *printer, const struct type *type, struct storage storage);
void print_bytes(struct printer *printer, const struct type *type, const uint8_t *bytes, size_t size);

/* Prints the evaluation's problem and clears it. Returns false if there is none. */
bool print_problem(struct printer *printer);

/* How many of an array's elements are looked at, at most. */
static inline uint64_t print_most_elements(const struct type *element) {
    return max_u64(PRINT_WINDOW_BYTES / max_u64(element->real->size, 1), 1);
}

/* The same for one of Rust's slices. */
static inline uint64_t print_most_of_slice(const struct type *element) {
    return min_u64(print_most_elements(element), SPELL_MOST_ELEMENTS);
}
