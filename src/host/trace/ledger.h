/* Reads stream 0, where the supervisor lists a trace's files and processes. */
#pragma once

#include "host/trace/contents.h"

/* Fills in the trace from its `ledger` bytes, which the results point into. */
bool ledger_parse(struct trace *trace);
