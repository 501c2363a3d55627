/* Starts the recording of a new program image: snapshots it, and points it at the runtime. */
#pragma once

#include "host/record/session.h"

struct planted {
    uint32_t space;
    uint32_t executable; /* a file id */
    struct byte_buffer arguments;
};

/* `pid` is in a ptrace stop at its exec, and stays there. If this fails, the process is as it was. */
bool planting_start_image(struct session *session, pid_t pid, const struct inheritance *inherited,
                          struct planted *planted);
