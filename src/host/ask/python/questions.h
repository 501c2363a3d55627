/* Questions about a whole run, answered for the Python that it ran. Each returns false, having printed
 * nothing, if the question is one for native code: it is --native, no known CPython ran, or no Python has its
 * name. */
#pragma once

#include "host/ask/engine/visit.h"

bool python_answer_calls(struct inquiry *inquiry);
bool python_answer_log(struct inquiry *inquiry);
bool python_answer_profile(struct inquiry *inquiry);

/* From python_visit_open. If it returns false, the visit has not moved. */
bool python_answer_writes(struct visit *visit);

/* A line's count, or with a name a function's. One may come several times, to be added up. */
typedef void python_count_visitor(void *context, const char *file, uint32_t line, const char *function,
                                  uint64_t count);

/* The strings lie in `storage`, which begins empty. */
bool python_count_lines(struct inquiry *inquiry, struct byte_buffer *storage, python_count_visitor *visit,
                        void *context);
