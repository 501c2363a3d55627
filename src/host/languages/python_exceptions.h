/* The exceptions that a thread is raising and handling. */
#pragma once

#include "host/languages/python_objects.h"

struct python_exception {
    uint64_t type;
    uint64_t value; /* before 3.12, perhaps only what the exception is to be made from */
    uint64_t traceback;
};

struct python_exception python_exception_of(const struct python *python, uint64_t instance);

/* Its value, if that is the exception itself; or 0. */
uint64_t python_exception_instance(const struct python *python, struct python_exception exception);

/* Its `type` is 0 if there is none. */
struct python_exception python_raised_in(const struct python *python, uint64_t thread);

/* As sys.exception(), or 0. */
uint64_t python_handled_in(const struct python *python, uint64_t thread);

/* What a traceback was before it reached its last frame, or 0. */
uint64_t python_traceback_rest(const struct python *python, uint64_t traceback);

/* The frame objects of the last frame that a traceback has reached, and of the one where it began; or 0. */
uint64_t python_traceback_head(const struct python *python, uint64_t traceback);
uint64_t python_traceback_origin(const struct python *python, uint64_t traceback);
