/* What the adapter holds for Python. Only the python_ files of host/dap include this.
 *
 * A frame stores its instruction pointer as each instruction begins. So a watchpoint on that word *follows*
 * the frame, and its old and new values say whether a line begins, as they do for sys.settrace. A stop at a
 * line is the moment just after that store, from whichever direction it is reached. */
#pragma once

#include "host/ask/python/still_memory.h"
#include "host/dap/adapter.h"
#include "host/languages/interpreter.h"
#include "host/languages/python_frames.h"

enum follow_reason {
    FOLLOW_ONCE,    /* it may be coming to a breakpoint */
    FOLLOW_TWICE,   /* the same, but a short instruction may read the next before it stores its own place */
    FOLLOW_OWN,     /* the step may end in it */
    FOLLOW_LIBRARY, /* it has called one of those; if it moves, the step goes wherever the user's code next
                       runs */
};

struct followed_frame {
    uint64_t frame;
    uint64_t code;
    uint64_t pointer; /* as it was when the session last began to move */
    enum follow_reason reason;
};

/* A unit of bytecode at which a breakpoint's line may begin. The interpreter reads it just before that. */
struct marked_bytecode {
    uint64_t address;
    uint64_t code;
    uint64_t file; /* the code's, to tell it from another that comes to have its memory */
    uint32_t breakpoint;
    bool is_warning; /* it is only the unit before one */
};

struct python_line_step {
    bool is_under_way;
    struct step_request request;
    struct followed_frame origin; /* its frame is 0 if there is none */
    bool is_in_library;           /* it began in one, so libraries count as the user's */
    bool skips_line;              /* the origin's own line has yet to be passed */
    bool takes_any_frame;
    struct trap_set natives; /* the places in extension modules where it may end */
    uint64_t native_floor;   /* the stack pointer of the innermost of their frames that is waiting, or 0 */
    uint64_t native_return;  /* where that one goes on */
};

struct python_side {
    struct interpreter *interpreter; /* or NULL */
    uint64_t landmark;               /* an address in its code */
    struct still_memory memory;
    struct moment read_at;
    bool has_complained;
    bool has_sought_handlers;
    VECTOR(uint64_t) library_offsets; /* at which a library's path has been seen to have "/lib/python3" */

    VECTOR(struct marked_bytecode) marks;
    struct moment marked_at; /* the marks are complete at this moment, and kept so as the session runs */
    VECTOR(uint64_t) codes;
    struct moment listed_at; /* when those were all the code objects */

    VECTOR(struct followed_frame) followed;
    struct python_line_step step;
    uint64_t horizon; /* the time of the last line that this movement has dealt with, or of its start */
    struct followed_frame last_moved; /* with its pointer after that */
    uint64_t last_move_time;
    /* The last line that was stopped at. If it ran as the second half of a pair, its frame does not show it.
     */
    struct {
        struct moment at;
        uint64_t frame;
        uint32_t unit;
    } shown;
    struct trap_set traps;
};

/* The present process's interpreter, or NULL. It can be used until the session moves. */
struct python *python_side_find(struct adapter *adapter);
void python_side_close(struct adapter *adapter);

/* Whether any process of the trace has one. */
bool python_side_is_in_trace(struct adapter *adapter);

/* The interpreter's state for a thread, or 0; and its innermost frame, or 0. */
uint64_t python_side_thread(struct adapter *adapter, uint32_t tid);
uint64_t python_side_frame(struct adapter *adapter, uint32_t tid);

uint64_t python_side_register(struct adapter *adapter, uint32_t tid, enum register_index index);
bool python_side_is_now(const struct adapter *adapter, struct moment moment);

/* Whether a file is a library's, or none at all, as for code that is made from a string. */
bool python_side_is_foreign(const char *file);

/* The same for a frame's file. It teaches python_conditions.h to pass over others from that directory. */
bool python_side_frame_is_foreign(struct adapter *adapter, uint64_t frame);

/* Whether a module is an extension of the user's, and neither the interpreter nor a library. */
bool python_side_is_extension(const struct python *python, struct module *module);

void python_side_follow(struct adapter *adapter, uint64_t frame, enum follow_reason reason);
