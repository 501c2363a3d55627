/* Follows C++ exceptions through a walk, by the functions of the Itanium ABI. An exception that ends a
 * program is one that is being handled: `std::terminate` catches it, as the ABI requires. */
#pragma once

#include "host/ask/engine/call_tracker.h"
#include "host/symbols/tables.h"

#define THROWN_TEXT_BYTES 512

struct thrown {
    uint64_t object;
    struct moment_name moment;
    struct moment_name made; /* where the same statement allocated it */
    uint64_t next_event;
    uint32_t tid;
    char type[THROWN_TEXT_BYTES]; /* mangled */
    char what[THROWN_TEXT_BYTES]; /* empty unless it is a std::runtime_error or a std::logic_error */
};

struct handling {
    uint32_t tid;
    uint64_t object;
};

/* All zeros is none. */
struct throws {
    struct pool pool;
    struct table by_object;
    struct moment_name made; /* the last allocation */
    uint32_t maker;
    VECTOR(struct handling) handled;
};

/* For a walk that has a call tracker. */
void throws_meet_code(struct throws *throws, struct walk *walk, struct code_group *group);
void throws_free(struct throws *throws);

/* The innermost exception that a thread is handling, or NULL. */
const struct thrown *throws_being_handled(const struct throws *throws, uint32_t tid);

/* It is the caller's to free. */
char *thrown_type_name(const struct thrown *thrown);
