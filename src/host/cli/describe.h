/* How the listing commands show the parts of a trace. Returned strings are the caller's to free. */
#pragma once

#include "host/base/json.h"
#include "host/trace/trace.h"

/* The command line, fit for one line of a terminal. */
char *describe_command(const struct image_record *image);

/* An array of the words, or null if `image` is NULL. */
json_t *describe_arguments(const struct image_record *image);

/* The path of the program that an image runs, or null. */
json_t *describe_executable(const struct trace *trace, const struct image_record *image);

/* The exit code, minus the signal, or null. */
json_t *describe_exit(const struct trace_process *process);

json_t *describe_gap(const struct gap_record *gap);

/* Nanoseconds since 1970 as an RFC 3339 string. */
json_t *describe_time(uint64_t time);

/* As a string, since readers of JSON may round large numbers. */
json_t *describe_hex(uint64_t value);

/* The process that the recording began with. If the trace has none, it has no image and no status. */
const struct trace_process *describe_root(const struct trace *trace);

/* The name of the error that a syscall returned, or NULL. Not to be freed. */
const char *describe_error(int64_t result);

/* An object with `result`, and `error` if it is one. */
json_t *describe_result(int64_t result);

/* Lasts as signal_name's does. */
const char *describe_signal(const struct signal_record *record);
