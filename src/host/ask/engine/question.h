/* What is asked of a trace, by a person, a script or an editor. */
#pragma once

#include "host/base/heap.h"
#include "host/replay/states/moment.h"

enum answer_form { FORM_TEXT, FORM_JSON, FORM_CALLGRIND, FORM_PERFETTO };

/* Strings that were not given are NULL, and moments have no pid. */
struct question {
    const char *subject; /* a function, a location or an expression */
    VECTOR(const char *) expressions;
    const char *condition;
    const char *process;
    struct moment_name at;
    struct moment_name from;
    struct moment_name to;
    uint64_t limit;  /* on rows, or 0 */
    uint32_t thread; /* or 0 */
    uint64_t frame;
    bool has_frame;
    const char *name; /* of a syscall */
    const char *path;
    const char *page;         /* the file that `why --html` writes */
    const char *suppressions; /* of races: the text of their file */
    bool wants_leaks;
    bool wants_system; /* the distribution's libraries too */
    bool wants_native; /* an interpreter is only a program in C */
    enum answer_form form;
    uint64_t jobs; /* or 0, for as many as there are cores */
    struct saving_options saving;
};
