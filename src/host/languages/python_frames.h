/* CPython's threads and frames. A *frame* here is the address of the interpreter's record of one. A
 * generator's or coroutine's frame is on the stack of whoever has resumed it. */
#pragma once

#include "host/languages/python_code.h"
#include "host/symbols/frames.h"

/* Shows the state of each thread of each interpreter, the newest first, until the visitor returns false. */
typedef bool python_thread_visitor(void *context, uint64_t thread);
void python_each_thread(const struct python *python, python_thread_visitor *visit, void *context);

/* The state of the thread with this thread pointer, or 0. */
uint64_t python_thread(const struct python *python, uint64_t fs_base);

/* The innermost frame, and the one that called a frame; or 0. The shims between C and Python are left out. */
uint64_t python_thread_frame(const struct python *python, uint64_t thread);
uint64_t python_frame_caller(const struct python *python, uint64_t frame);

#define PYTHON_FUNCTION_OF_FRAME 16 /* from 3.13 */

/* From 3.11 a frame is not an object, but one that stands for it points to it from this offset. */
#define PYTHON_FRAME_OF_OBJECT 24
uint64_t python_frame_of_object(const struct python *python, uint64_t object);

uint64_t python_frame_code(const struct python *python, uint64_t frame);

/* A frame's instruction pointer is stored as each instruction begins. In 3.10 it is an index of 32 bits, and
 * later an address. The second turns a value of it into an index of the code's `lines`. */
uint64_t python_frame_pointer(const struct python *python, uint64_t frame, size_t *size);
uint32_t python_unit_of_pointer(const struct python *python, const struct python_code *code, uint64_t value);

uint32_t python_stored_unit(const struct python *python, uint64_t frame, const struct python_code *code);

#define PYTHON_STORED_UNIT UINT32_MAX

/* A frame at some unit of its code, or at the one that it has stored. It lasts as long as `python`. */
struct frame python_describe_frame(struct python *python, uint64_t frame, uint32_t unit);
struct frame python_describe_frame_of(struct python *python, uint64_t frame, struct python_code *code,
                                      uint32_t unit);

/* Appends a thread's frames, the innermost being at `unit`. Each one's `cfa` is an address within the C frame
 * that runs it. */
void python_thread_frames(struct python *python, uint64_t thread, uint32_t unit, size_t most,
                          struct frames *frames);

/* The variables of a code object. Its frames have their stack of values after these. */
struct python_slots {
    struct python_slot {
        uint64_t key;   /* its name, or 0 if it has none */
        char *name;     /* the same; NULL too until python_slots_name */
        uint32_t index; /* of the word that holds it */
        bool may_be_cell;
    } * items;
    size_t count;
    size_t capacity;
    size_t argument_count;
    bool is_function;
};

struct python_slots python_slots_read(const struct python *python, uint64_t code);
void python_slots_name(const struct python *python, struct python_slots *slots);
void python_slots_free(struct python_slots *slots);

/* By `name`; or NULL. */
const struct python_slot *python_slots_find(const struct python_slots *slots, const char *name);

/* Where its value is: in the frame, or in a cell. */
uint64_t python_slot_place(const struct python *python, uint64_t frame, const struct python_slot *slot);

/* The name of each of a frame's slots, as `key`, and where its value is: there, or in a cell. */
struct python_entries python_frame_slots(const struct python *python, uint64_t frame);

enum python_variables { PYTHON_ARGUMENTS, PYTHON_BOUND_VARIABLES };

/* Appends them. Those of a module or a class body leave out names such as __doc__. */
void python_frame_variables(const struct python *python, uint64_t frame, enum python_variables which,
                            struct named_objects *variables);

void python_frame_globals(const struct python *python, uint64_t frame, struct named_objects *variables);

/* The slot of a local, bound or not, or else of a global or a built-in. 0 if there is none. */
uint64_t python_frame_find(const struct python *python, uint64_t frame, const char *name);

/* The slot at the bottom of a frame's stack of values, which holds what it is about to return. */
uint64_t python_frame_stack(const struct python *python, uint64_t frame);
