/* What the threads of a trace were called. A process goes by the name of the thread that has its id. */
#pragma once

#include "host/trace/contents.h"

/* Once the ledger has been read. */
void thread_names_sort(struct trace *trace);

/* The name just after an event. Where the trace has none, as in format 1, it is the default. That lasts until
 * the next call of either function. */
const char *trace_thread_name(const struct trace *trace, uint32_t pid, uint32_t tid, uint64_t event);

/* The start of the name of the executable that a process was running then; or "". */
const char *thread_names_default(const struct trace *trace, uint32_t pid, uint64_t event);

struct thread_names {
    struct trace_name *items;
    size_t count;
    size_t capacity;
};

/* The last name of each thread that a process ever had, by id. The array is the caller's to free. */
struct thread_names thread_names_of(const struct trace *trace, const struct trace_process *process);
