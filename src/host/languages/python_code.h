/* A code object: a function's names, and its bytecode with the line of each *unit* of two bytes. */
#pragma once

#include "host/languages/python_objects.h"

#define PYTHON_UNIT_BYTES 2

struct python_code {
    uint64_t address;
    char *name; /* qualified, from 3.11 */
    char *file;
    uint32_t first_line;
    uint64_t units; /* the address of the first */
    uint32_t unit_count;
    uint32_t *lines; /* for each unit, or 0 if it has none; NULL until python_code_read_lines */
};

/* Returns false if it is no code object. The caller frees it either way. */
bool python_code_read(const struct python *python, uint64_t address, struct python_code *code);
void python_code_read_lines(const struct python *python, struct python_code *code);
void python_code_free(struct python_code *code);

/* Where its bytecode is, without the rest. */
uint64_t python_code_units(const struct python *python, uint64_t address, uint32_t *count);
