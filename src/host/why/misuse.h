/* Judges one access by the pointer that it was made through. */
#pragma once

#include "host/why/naming.h"
#include "host/why/past/pointers.h"

enum misuse_kind {
    MISUSE_NONE,
    MISUSE_FREED,       /* `other` is the release */
    MISUSE_FREED_AGAIN, /* the same, and `at` is the second */
    MISUSE_OUTSIDE_BLOCK,
    MISUSE_RETURNED_FRAME,
    MISUSE_OUTSIDE_VARIABLE, /* on the stack; it may have no name */
    MISUSE_OUTSIDE_GLOBAL,
    MISUSE_UNWRITTEN_BLOCK,
    MISUSE_UNWRITTEN_FRAME, /* `other` is the call */
    MISUSE_STALE_CHECK,     /* `other` is another thread's write, between `earlier` and the read at `at` */
    MISUSE_LOST_UPDATE,     /* the same, where `at` writes what it made from the read at `earlier` */
};

struct misuse {
    enum misuse_kind kind;
    instant at;
    bool is_write;
    struct spot bytes;
    struct referent referent;
    struct stack_variable variable;
    instant other;
    instant earlier;
    instant victim;  /* the read that got what a write left, or NEVER */
    bool is_suspect; /* with MISUSE_NONE: it may be one all the same */
};

/* `bytes` are those of the access that matter. */
struct misuse misuse_of_access(struct past *past, instant at, bool is_write, struct spot bytes);

/* A write that replaced a saved register or a return address, which `read` then took back. */
struct misuse misuse_of_saved_word(struct past *past, const struct misuse *write, instant read);

/* Whether a read got what was there before its block or frame was. `written` is the last write, or NEVER. */
struct misuse misuse_of_unwritten(struct past *past, const struct misuse *read, instant written);

/* Whether a release was of a block that had been released before, even if its address had been reused. */
struct misuse misuse_of_release(struct past *past, const struct heap_call *release);
