/* A visit to a process that runs an interpreter, whose frames then stand among the native ones. */
#pragma once

#include "host/ask/engine/visit.h"

/* Sets the visit's `interpreter`, unless there is none or the question is --native, and merges its frames
 * into the visit's. One that cannot be read is noted. It can be used only during the present session. */
void interpreted_open(struct visit *visit);

/* As frames_unwind, for any thread, with or without an interpreter. */
void interpreted_unwind(const struct visit *visit, const struct thread_view *thread, size_t most,
                        struct frames *frames);

/* For a frame of either kind. */
bool interpreted_is_of_system(const struct frame *frame);

/* Evaluates an expression in the frame of --frame, or else in the innermost that has its names, trying the
 * program's own first. Returns false if the inquiry has failed, or if the expression is one for visit_bind.
 */
bool interpreted_evaluate(const struct visit *visit, const char *text, const struct frame **frame,
                          struct language_object *result);

/* On the heap. */
char *interpreted_spelling(const struct visit *visit, struct language_object object);
