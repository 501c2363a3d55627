/* The one way in for a gap in the recording. It goes into the trace, and most are also printed, once. Only
 * the supervisor's main thread calls this. */
#pragma once

#include "core/channel/arena.h"
#include "core/channel/mailbox.h"
#include "host/trace/trace_writer.h"

/* Enters what is true of every recording. */
void warnings_open(struct trace_writer *writer, const struct arena *arena);

/* `detail` is the syscall, ioctl or number that the warning's text names, or 0. */
void warnings_add(uint32_t pid, enum warning warning, uint64_t detail);

/* For a warning whose text ends in a reason. */
void warnings_add_reason(uint32_t pid, enum warning warning, const char *reason);

/* For a MESSAGE_WARNING, which may hold anything. */
void warnings_add_message(uint32_t pid, const struct message *message);

/* Enters the reason for which the runtime has killed a process, if the mailbox has one. */
void warnings_take_last_words(struct mailbox *mailbox);
