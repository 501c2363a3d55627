/* Takes a visit's session backwards through Python, by operations. A frame stores its instruction pointer as
 * each instruction begins, so every movement is made of watchpoints.
 *
 * Whatever returns false has run out of history or of moves, unless it has failed the inquiry. */
#pragma once

#include "host/ask/engine/visit.h"
#include "host/languages/python_frames.h"
#include "host/languages/python_listing.h"
#include "host/session/trap_set.h"

/* A frame is about to run an operation. */
struct python_point {
    uint64_t time;             /* just before the frame stores its instruction pointer */
    struct moment_name moment; /* just after that, when its stack shows the line */
    uint32_t tid;
    uint64_t frame;
    const struct python_listing *listing;
    uint32_t index;
    uint32_t dispatched; /* the same, unless the interpreter ran it as the tail of that earlier one */
};

struct rewind {
    struct visit *visit;
    struct python *python;
    unsigned moves_left;
    VECTOR(struct python_listing *) listings;
};

/* The visit has an interpreter. Points last until it is closed, and their times as long as the session. */
struct rewind rewind_open(struct visit *visit, unsigned moves);
void rewind_close(struct rewind *rewind);

/* Adds a watchpoint, unless the address, which was read from the program, cannot be one of its own. */
void rewind_watch(struct trap_set *traps, uint64_t address, uint64_t size, enum watch_kind kind);

/* Runs in either direction until a trap is hit. It empties the set. */
bool rewind_run(struct rewind *rewind, struct trap_set *traps, bool is_reverse, struct run_result *result);
bool rewind_go_to(struct rewind *rewind, uint64_t time);

/* A thread's innermost frame at present, or 0. */
uint64_t rewind_frame_of(const struct rewind *rewind, uint32_t tid);

/* Adds watchpoints for whatever changes which frame that is. */
void rewind_watch_frames(const struct rewind *rewind, uint32_t tid, struct trap_set *traps);

/* From anywhere within the instruction that a frame is running, to its start. */
bool rewind_to_point(struct rewind *rewind, uint32_t tid, uint64_t frame, struct python_point *point);

/* To the operation that the same frame ran before. */
bool rewind_to_previous(struct rewind *rewind, struct python_point *point);

/* To the instruction, of any thread, that last hit a watchpoint; or that last wrote a slot. */
bool rewind_to_hit(struct rewind *rewind, struct watchpoint watchpoint, struct python_point *point);
bool rewind_to_writer(struct rewind *rewind, uint64_t slot, struct python_point *point);

/* `after` is the operation that followed `call`. Goes to the last operation of the last frame that ran
 * between them. */
bool rewind_to_callee(struct rewind *rewind, const struct python_point *call,
                      const struct python_point *after, struct python_point *point);

/* With the session at a point: the object at a level of its stack, or an operand. 0 if it has none yet. */
uint64_t rewind_level(const struct rewind *rewind, const struct python_point *point, int level);
uint64_t rewind_operand(const struct rewind *rewind, const struct python_point *point, int operand);

static inline const struct python_operation *point_operation(const struct python_point *point) {
    return &point->listing->operations.items[point->index];
}

static inline uint32_t point_line(const struct python_point *point) {
    return point->listing->code.lines[point_operation(point)->start];
}
