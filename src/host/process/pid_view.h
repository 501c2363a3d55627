/* The ids that a process in another pid namespace sees. Ours are the outer ones. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* The kernel nests namespaces no deeper. */
#define MAX_PID_LEVELS 33

/* A thread's id in our namespace, and in each from there to its own. */
struct pid_chain {
    uint32_t count; /* 0 if it has gone */
    uint32_t ids[MAX_PID_LEVELS];
};

/* How a process sees others. It outlasts the process. All zeros is our own view. */
struct pid_view {
    uint32_t depth;
    pid_t viewer;
    int namespace; /* a descriptor, if the depth is not 0; or -1 */
};

/* `field` is "NSpid" for the thread itself, or "NSpgid" for its group. */
struct pid_chain pid_chain_read(pid_t tid, const char *field);

/* 0 if it cannot be seen from so deep. */
static inline pid_t pid_chain_at(const struct pid_chain *chain, uint32_t depth) {
    return depth < chain->count ? (pid_t)chain->ids[depth] : 0;
}

/* `parent` may be NULL. Its namespace serves for a child at the same depth, which may not let us open its
 * own. */
struct pid_view pid_view_open(pid_t pid, const struct pid_chain *chain, const struct pid_view *parent);
void pid_view_close(const struct pid_view *view);

/* The outer id of a thread that is seen as `id`, or 0 if there is none. */
pid_t pid_view_find(const struct pid_view *view, pid_t id);
