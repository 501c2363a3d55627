/* The registers as gdb numbers and sees them, for the processor that a trace was recorded on. */
#pragma once

#include "host/replay/debuggee.h"

#define REGISTER_MAX_BYTES 32

enum { GDB_RBP = 6, GDB_RSP = 7, GDB_RIP = 16, GDB_BASIC_REGISTERS = 60 };

struct gdb_register {
    char name[12];
    const char *type;
    const char *group; /* NULL lets gdb choose */
    uint8_t size;
    uint8_t source;    /* how it is found in a thread_view */
    uint8_t component; /* of the xstate */
    uint8_t stored_size;
    uint32_t place; /* an index, an offset or a constant, as the source has it */
};

/* One file of the target description. */
struct register_feature {
    const char *name;
    struct byte_buffer text;
};

struct register_set {
    VECTOR(struct gdb_register) registers; /* by gdb's number */
    struct byte_buffer description;        /* target.xml */
    /* What that includes, as feature-NAME.xml. Delve finds registers only at the top level of a file. */
    VECTOR(struct register_feature) features;
};

void register_set_build(struct register_set *set, const struct xstate_layout *layout);
void register_set_free(struct register_set *set);

/* `bytes` holds the register's `size`. */
void register_read(const struct gdb_register *entry, const struct thread_view *view, uint8_t *bytes);

/* A write to one that replay does not model, such as a segment selector, does nothing. */
void register_write(const struct gdb_register *entry, struct thread_view *view, const uint8_t *bytes);
