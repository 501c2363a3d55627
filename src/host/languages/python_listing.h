/* What each instruction of a function does with its stack of values, found without running it. A *level* is
 * a place on that stack, counted from the bottom; *operand* 0 is the top as an instruction begins.
 *
 * Versions are made to look alike. An opcode that loads or stores two locals is two operations at one unit.
 */
#pragma once

#include "host/languages/python_code.h"

#define PYTHON_NO_OPERATION UINT32_MAX

struct python_operation {
    uint32_t start; /* a unit */
    uint32_t last;  /* the unit of its opcode, which follows any prefixes */
    char action;    /* a python_action */
    uint32_t argument;
    int32_t depth; /* of the stack before it; negative if it cannot be reached */
    int32_t effect;
    int32_t jump_effect;
    uint32_t target; /* an index */
    bool is_target;
    bool is_handler;
};

struct python_listing {
    struct python_code code;
    VECTOR(struct python_operation) operations;
    uint32_t entry; /* an index */
    uint32_t slot_count;
};

/* Returns false if it is no code object, or the JIT has replaced any of its opcodes. The caller frees it
 * either way.
 */
bool python_listing_read(const struct python *python, uint64_t code, struct python_listing *listing);
void python_listing_free(struct python_listing *listing);

/* The first operation of the instruction that holds a unit. */
uint32_t python_listing_index(const struct python_listing *listing, uint32_t unit);

/* How many operands it uses. */
int python_operand_count(const struct python_operation *operation);

/* Whether an operation made what is at *level once it has run and left the stack `depth` deep. If not,
 * *level becomes where that was before. */
bool python_operation_makes(const struct python_operation *operation, int depth, int *level);

/* Whether only one of a test's two ways leads on to a later operation. */
bool python_listing_decides(const struct python_listing *listing, uint32_t test, uint32_t goal);

/* The variable or attribute that it loads or stores, on the heap; or NULL. */
char *python_operation_name(const struct python *python, const struct python_listing *listing,
                            const struct python_operation *operation);

/* The object that it loads or returns from the code's constants, or 0. */
uint64_t python_operation_constant(const struct python *python, const struct python_listing *listing,
                                   const struct python_operation *operation);

/* An operand as the source might spell it, such as `self.items[key]`, on the heap. NULL unless it is that
 * plain. */
char *python_spell_operand(const struct python *python, const struct python_listing *listing, uint32_t index,
                           int operand);

/* The same for what an operation loads or stores. */
char *python_spell_operation(const struct python *python, const struct python_listing *listing,
                             uint32_t index);
