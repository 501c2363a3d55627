/* What a change of a frame's instruction pointer means. */
#pragma once

#include "host/languages/python_frames.h"

#define PYTHON_NO_UNIT UINT32_MAX

struct python_move {
    uint64_t frame;
    struct python_code code;
    bool is_afresh;      /* the frame's memory is being made ready for a call */
    bool is_instruction; /* one begins; the interpreter also sets the pointer for its own purposes */
    bool is_entry;       /* the function's first line begins */
    /* Where a line begins, or PYTHON_NO_UNIT. The first has just run, as the second half of a pair. */
    uint32_t begun[2];
};

/* The caller frees its `code`. */
struct python_move python_move_read(const struct python *python, uint64_t frame, uint64_t from, uint64_t to);

/* What the frame's instruction pointer holds. */
uint64_t python_move_pointer(const struct python *python, uint64_t frame);

/* Whether a frame that is not running is a coroutine's that has stopped at an `await`. */
bool python_move_is_awaiting(const struct python *python, uint64_t frame);
bool python_move_is_coroutine(const struct python *python, uint64_t frame);
