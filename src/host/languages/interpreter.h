/* An interpreted language's view of a process: its frames among the native ones, and its objects. This is all
 * that a question about one moment needs to know of a language. CPython is the only one so far, in the
 * python_ files.
 *
 * An interpreted frame is a `struct frame` with an `activation` and a `place`, and no module or registers.
 * Its `address` is that of its bytecode. Places last until the interpreter is closed. */
#pragma once

#include "host/languages/objects.h"
#include "host/symbols/frames.h"

struct interpreter;
struct python;

/* NULL if the process has none. If it has one that cannot be read, *is_unknown is set, with a failure note.
 * `program` must outlive it, and may move on within the same exec. */
struct interpreter *interpreter_open(struct modules *modules, const struct program *program,
                                     bool *is_unknown);
void interpreter_close(struct interpreter *interpreter); /* takes NULL too */

/* Whether a source file belongs to the language's own library, or to an installed package. */
bool interpreter_file_is_of_system(const char *file);

/* For what only that language has. */
struct python *interpreter_python(struct interpreter *interpreter);

/* Puts a thread's interpreted frames among its native ones, from frames_unwind, and keeps `most`. If there
 * are any, the interpreter's own native frames are left out unless `keeps_own`. */
void interpreter_merge_frames(struct interpreter *interpreter, const struct registers *registers,
                              bool keeps_own, size_t most, struct frames *frames);

/* Each appends to its list. Children are items, entries and attributes, named as an expression would go on:
 * `[0]`, `['key']` or `name`. */
void interpreter_variables(struct interpreter *interpreter, const struct frame *frame,
                           struct named_objects *variables);
void interpreter_children(struct interpreter *interpreter, struct language_object object, size_t most,
                          struct named_objects *children);

/* Returns false with a failure note. The result's `slot` is what to watch for a change of it. */
bool interpreter_evaluate(struct interpreter *interpreter, const struct frame *frame, const char *expression,
                          struct language_object *result);
bool interpreter_is_true(struct interpreter *interpreter, struct language_object object);

/* The object that a word refers to, given the word as a slot held it. */
struct language_object interpreter_object_of_word(struct interpreter *interpreter, uint64_t word);

/* Appends the language's own spelling, which is safe for a terminal. */
void interpreter_print(struct interpreter *interpreter, struct language_object object,
                       struct byte_buffer *text);

/* On the heap. */
char *interpreter_type_name(struct interpreter *interpreter, struct language_object object);

/* The address and size of what a frame stores as each of its instructions begins; and the line that a value
 * of it stands for, or 0 if that instruction has none. */
uint64_t interpreter_instruction_pointer(struct interpreter *interpreter, const struct frame *frame,
                                         size_t *size);
uint32_t interpreter_line_of_pointer(struct interpreter *interpreter, const struct frame *frame,
                                     uint64_t value);
