/* The end of a thread or process. What the kernel would write to memory then is written here instead, while
 * the token is held. Each function finishes the open event and gives up the token. */
#pragma once

#include "guest/recorder/base/threads.h"

/* What the kernel would write when the thread ends. */
struct last_writes {
    uint64_t clear_tid_address;
    uint64_t robust_list;
};

THREAD_PART(struct last_writes, last_writes_of);

void exiting_end_thread(int status);

/* `status` is the exit code, or minus the signal. */
void exiting_end_process(int status);
