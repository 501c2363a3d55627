/* One call of a tool, which a child process carries out, so that it can be cancelled and its crash is not the
 * server's. */
#pragma once

#include "host/mcp/results.h"

#include <poll.h>
#include <sys/types.h>

struct job {
    json_t *id;
    json_t *progress_token; /* or NULL */
    struct tool_call call;
    struct transcript transcript;
    pid_t pid; /* 0 until it has started */
    int pipes[STREAM_COUNT];
    uint64_t started_at;
    uint64_t reported_at;
    uint64_t asked_to_end_at; /* or 0 */
    bool has_reported;
    bool is_cancelled;
};

bool job_start(struct job *job);

/* Fills in STREAM_COUNT entries. */
void job_list_pipes(const struct job *job, struct pollfd *pipes);

/* Takes in what it has printed, and keeps it to its time. Returns whether it has ended, and then sets
 * *status. */
bool job_tend(struct job *job, int *status);

/* It is told to end, and killed if it does not soon. */
void job_stop(struct job *job);

/* What a question last said of its progress, or NULL. */
json_t *job_progress(const struct job *job);

void job_free(struct job *job);
