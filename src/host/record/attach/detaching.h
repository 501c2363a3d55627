/* The supervisor's part in leaving a process. Once the recording has ended the runtime undoes its own
 * changes, but it cannot wake a process that is blocked, or unmap itself. */
#pragma once

#include "host/record/attach/freezing.h"

enum runtime_presence { RUNTIME_ABSENT, RUNTIME_AT_WORK, RUNTIME_LEAVING };

/* `memory` is the process's mem file. */
enum runtime_presence detaching_find_runtime(int memory);

/* Sees a leaving runtime out of a process. Returns true if there is none, or no process. */
bool detaching_release(pid_t pid);

/* Removes what is left when no thread is in the runtime. */
void detaching_clear_away(struct frozen_process *process);
