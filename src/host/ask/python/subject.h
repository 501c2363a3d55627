/* The Python function or line that a question names, and the values that its rows show. What exists is known
 * only once the replay has met it, so a wrong name is refused at the end. */
#pragma once

#include "host/ask/python/tracer.h"

struct python_subject {
    char *file;           /* trailing parts of a path, or NULL */
    const char *function; /* a name or a glob; NULL for a line */
    uint32_t line;
    bool wants_system;
    bool is_found;
    char *nearest;      /* a function's name, or NULL */
    uint32_t next_line; /* the first after `line` that has code, or 0 */
    bool has_file;
    struct byte_buffer row;
    uint64_t row_count;
};

/* Whether the question is for Python, as far as can be told before a replay. If so, it runs the tracing with
 * a python_subject as its context. Returns as the functions of questions.h do. */
bool python_subject_answer(struct inquiry *inquiry, const struct tracing *tracing, bool may_be_line);

/* For a tracing's `meet`: whether the code is, or holds the line of, the subject. */
bool python_subject_meet(struct tracer *tracer, struct traced_code *code);

/* Must be a tracing's `finish`. */
void python_subject_finish(struct tracer *tracer);

/* Fails the inquiry if one of -e and --if is malformed. */
bool python_check_expressions(struct inquiry *inquiry);

/* For python_wants_row and python_add_expressions. */
void python_plan_expressions(const struct tracer *tracer, struct recipe *recipe);

/* By the range and --if. A condition that cannot be evaluated is false. */
bool python_wants_row(struct tracer *tracer, uint64_t frame);

/* A value; the name before one, as in a JSON object or with `equals`; and all those of -e. */
void python_add_value(const struct tracer *tracer, struct language_object object, struct byte_buffer *row);
void python_add_named(const struct tracer *tracer, bool is_first, const char *name, const char *equals,
                      struct byte_buffer *row);
void python_add_expressions(struct tracer *tracer, uint64_t frame, struct byte_buffer *row);
