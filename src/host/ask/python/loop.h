/* The hooks on one CPython's loop, at one address. Every handler has a hook whose key is the address of the
 * instruction that it is about to run, so marking a key is a breakpoint in bytecode.
 *
 * Where the loop keeps that address, and its frame, is the compiler's choice. It is learnt from the first few
 * hundred instructions, each of which stops. */
#pragma once

#include "host/ask/engine/walk.h"
#include "host/languages/python_dispatch.h"

enum loop_hook_kind {
    LOOP_HANDLER,
    LOOP_RESUME,    /* a handler that every function begins with */
    LOOP_CALL,      /* 3.10 has none such, but calls the loop for each frame; the key is the code */
    LOOP_FREE_CODE, /* the key is the code's address plus LOOP_FREEING_OFFSET */
    LOOP_COMPILED,  /* the JIT is at work, and what it makes has no hooks */
    LOOP_TRACEBACK, /* an exception has reached a frame */
};

/* Odd, so that it is no other hook's key. */
#define LOOP_FREEING_OFFSET 1

struct loop_hook {
    struct loop *loop;
    enum loop_hook_kind kind;
    uint64_t pc;
    uint32_t id;
};

struct loop_needs {
    bool meets_all_code;
    bool sees_exceptions;
    bool sees_callers; /* a logged hit can read the `previous` of its frame, and of the two before */
};

struct loop {
    struct python python;
    struct code_group *group;
    struct loop_needs needs;
    struct loop_hook hooks[PYTHON_OPCODES + 4];
    size_t hook_count;
    unsigned lessons;
    unsigned misses;
    bool has_learnt;
    bool may_hold_pointer[PYTHON_HOMES];
    bool may_hold_frame[PYTHON_HOMES];
    unsigned pointer_home;
    unsigned frame_home;
};

/* From `meet_code`. Returns false with a failure note. The caller closes `python` either way. */
bool loop_open(struct loop *loop, struct walk *walk, struct code_group *group, const struct program *program,
               struct loop_needs needs);

/* For every live hit. Returns false if the homes cannot be trusted at this one. */
bool loop_tend(const struct loop_hook *hook, struct walk *walk, const struct registers *registers);

/* Fails the walk, as what was learnt has proved wrong. */
void loop_give_up(const struct loop *loop, struct walk *walk);
