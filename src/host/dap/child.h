/* Runs another of Reprise's commands, while still listening for a request to pause or leave. */
#pragma once

#include "host/dap/wire.h"

struct child {
    VECTOR(const char *) words; /* after the program's name; child_run frees the array */
    const char *directory;      /* or NULL */
    const json_t *environment;  /* what differs from ours, with null to remove; or NULL */
    int extra_descriptor;       /* becomes its descriptor 3, unless it is 0 */
    /* Gets what it prints, with 1 or 2 for the stream. Returns false to have it stopped. */
    bool (*take)(void *context, int stream, const uint8_t *bytes, size_t size);
    void *context;

    bool was_stopped;
    int status; /* as wait gives it */
};

/* Returns false, having noted a failure, if it could not be started. */
bool child_run(struct child *child, struct wire *wire);
