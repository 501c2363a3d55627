/* What the controller teaches the stub, so that a hit in Python can be logged with all that its row will
 * read.
 *
 * A *recipe* is for one unit of bytecode, and leads from the frame to the objects that are wanted. A *shape*
 * is for one class. The controller remembers what it read of that class, so the stub checks that this is
 * unchanged, and collects only the instance. Whatever the stub is unsure of makes the hit live. */
#pragma once

#include "core/base/bytes.h"
#include "core/base/python_memory.h"

/* It is odd. A shape's key is the address of its class. */
static inline uint64_t python_recipe_key(uint64_t key, uint64_t code) {
    return (key + code * 0x9e3779b97f4a7c15UL) | 1;
}

/* Once a code's address plus this is a known key, the controller can describe its frames as callers. */
#define PYTHON_CALLER_OFFSET 3

/* ASCII, without a NUL. */
struct python_name {
    uint8_t length;
    char text[63];
};

/* Steps work on a stack of objects, in which 0 is one that is missing. */
#define PYTHON_RECIPE_DEPTH 8

enum python_step_kind {
    STEP_STOP,
    STEP_CALLER,
    /* These push. */
    STEP_SLOT,
    STEP_CELL, /* a slot that may hold a cell */
    STEP_GLOBAL,
    STEP_NAMESPACE,
    STEP_CONSTANT,
    /* These replace the top. The last first pops its key. */
    STEP_ATTRIBUTE,
    STEP_NUMBERED_ITEM,
    STEP_NAMED_ITEM,
    STEP_ITEM,
    /* These pop. */
    STEP_LENGTH,
    STEP_VALUE,
    STEP_EVERY_ITEM,
};

struct python_step {
    enum python_step_kind kind;
    int64_t number;
    struct python_name name;
};

/* As in a python_layout. */
struct python_offsets {
    uint32_t minor, frame_previous, frame_code, frame_globals, frame_namespace, frame_owner, first_shim_owner;
    uint32_t frame_slots, function_name, type_keys, tuple_items, ascii_bytes, compact_bytes,
        exception_arguments;
};

struct python_recipe {
    struct python_offsets offsets;
    uint32_t step_count;
    struct python_step steps[];
};

struct python_guard {
    uint64_t address;
    uint64_t mask;
    uint64_t value;
};

enum python_attribute_kind {
    ATTRIBUTE_MEMBER,
    ATTRIBUTE_OF_TUPLE,
    ATTRIBUTE_OF_CLASS, /* its offset is an address */
    ATTRIBUTE_SHOWN,    /* a field of a dataclass, which is one of the others or is in the instance's dict */
};

struct python_attribute {
    enum python_attribute_kind kind;
    uint64_t offset;
    struct python_name name;
};

/* The guards are followed by the attributes, in the order of their kinds. */
struct python_shape {
    enum python_kind kind;
    bool is_enumeration;
    bool is_dataclass;
    uint32_t guard_count;
    uint32_t attribute_count;
    struct python_guard guards[];
};
