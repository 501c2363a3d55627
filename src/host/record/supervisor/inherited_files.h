/* Notes in the ledger what the first process has open, and its working directory, which no event would tell.
 */
#pragma once

#include "host/trace/trace_writer.h"

#include <sys/types.h>

/* The process is stopped. */
void inherited_files_note(struct trace_writer *writer, pid_t pid);
