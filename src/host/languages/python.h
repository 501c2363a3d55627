/* A CPython in some process. Only exported symbols are used to find it. All of its memory is untrusted: what
 * cannot be read is zero, and every walk through it has a limit. */
#pragma once

#include "host/languages/python_layouts.h"
#include "host/symbols/modules.h"
#include "host/symbols/places.h"
#include "host/symbols/program.h"
#include "host/symbols/tables.h"

struct python {
    const struct program *program; /* whoever holds this may point it at a later moment of the process */
    const struct python_layout *layout;
    struct placed_module code;
    uint64_t runtime;
    uint64_t handlers[PYTHON_OPCODES]; /* see python_dispatch.h */
    struct pool pool;
    struct table places;
    /* Whoever is sure that they are up to date may set these, and what they hold is then not read from
     * memory. */
    const struct table *classes;      /* of python_class */
    const struct python_slots *slots; /* of the only frame that will be searched */
};

/* Whether a file holds a CPython, of any version. */
bool python_is_in(struct module *module);

/* Returns false, with a failure note, for a version or build that is not known. The caller closes it either
 * way. */
bool python_open(struct python *python, const struct program *program, struct placed_module code);
void python_close(struct python *python);

/* The address of an exported symbol, or 0. */
uint64_t python_symbol(const struct python *python, const char *name);

/* An unsigned number of `size` bytes, up to eight. */
uint64_t python_number(const struct python *python, uint64_t address, size_t size);

static inline uint64_t python_word(const struct python *python, uint64_t address) {
    return program_word(python->program, address);
}

/* The object that a slot refers to. From 3.14 a frame's references have tags. */
static inline uint64_t python_referent(const struct python *python, uint64_t slot) {
    return python_word(python, slot) & ~3UL;
}

/* Equal places are the same one. */
const struct place *python_place(struct python *python, const char *function, const char *file,
                                 uint32_t line);
