/* A look at one moment of a trace: the question's --at, or else the failure. */
#pragma once

#include "host/ask/engine/inquiry.h"
#include "host/languages/interpreter.h"
#include "host/session/inspect.h"
#include "host/values/expression.h"

#define MOST_FRAMES_SHOWN 1024

struct visit {
    struct thread_view thread; /* that of --thread, or else the one that runs next */
    struct inquiry *inquiry;
    struct session *session;         /* NULL if it could not be opened */
    struct frames frames;            /* its stack, whose first frame points at `thread` */
    struct interpreter *interpreter; /* NULL until interpreted_open finds one */
};

/* Those that return false or NULL have failed the inquiry. The caller closes a visit either way, and does not
 * move it. */
bool visit_open(struct visit *visit, struct inquiry *inquiry);
void visit_close(struct visit *visit);

/* Goes to another moment, in any process, opening a session if need be. A `tid` of 0 is the thread that runs
 * next. */
bool visit_move(struct visit *visit, struct moment_name moment, uint32_t tid);

/* The same for where a process ends. */
bool visit_move_to_end(struct visit *visit, const struct trace_process *process, uint32_t tid);

/* Takes the thread and its frames afresh, after the session has been moved. */
bool visit_look(struct visit *visit, uint32_t tid);

/* Ends the session, as a walk needs, and keeps the frames. */
void visit_leave(struct visit *visit);

/* The frame that --frame names. */
const struct frame *visit_frame(const struct visit *visit);

/* Binds an expression there. Without --frame, a name that the innermost frame lacks is sought in its callers,
 * as a crash is often deep in a library; *frame is set to the one that had it. */
struct binding *visit_bind(const struct visit *visit, const char *text, const struct frame **frame);
