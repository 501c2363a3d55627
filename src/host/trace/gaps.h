/* Tells the reader of a trace what its recorder refused, altered or left unrecorded. */
#pragma once

#include "host/trace/contents.h"

/* Format 1 has no record of them. */
static inline bool gaps_are_known(const struct trace *trace) {
    return trace->format >= 2;
}

const char *gaps_class_name(enum gap_class class);

/* Prints a line on stderr for the gaps up to a class, with one line for all that have the same text. */
void gaps_report(const struct trace *trace, enum gap_class last_class);

/* Adds to the last failure, which is a divergence at that event, the gap that is likeliest to explain it. */
void gaps_explain_failure(const struct trace *trace, const struct event_record *event);
