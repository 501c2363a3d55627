/* Starts the debugger, or says how to. */
#pragma once

#include <signal.h>

#include "host/base/heap.h"
#include "host/gdb/build_tree.h"

struct launch_options {
    const char *debugger;
    VECTOR(const char *) arguments; /* the user's, which take effect once it has connected */
};

struct launch_target {
    const char *host;
    uint16_t port;
    const char *executable;
    bool serves_files;
    int fatal_signal;            /* that the program is about to die of, or 0 */
    const char *debug_directory; /* one more for gdb to search, or NULL */
    const struct build_tree *build_tree;
};

struct debugger {
    pid_t pid;
    int pidfd;
};

/* The script that gives gdb its extra commands. */
const char *launch_script(void);

/* Whether the arguments have gdb speak its machine interface. */
bool launch_speaks_mi(const struct launch_options *options);

/* Fails, with the remedy, unless the debugger is there to be started. */
bool launch_check(const struct launch_options *options);

/* `mask` is the signal mask that it starts with. */
bool launch_debugger(const struct launch_options *options, const struct launch_target *target,
                     const sigset_t *mask, struct debugger *debugger);

/* Sends it a signal, unless that is 0, and returns its status as a shell would give it. */
int launch_wait(struct debugger *debugger, int signal_number);

/* Prints the command on stderr, in the form that Delve parses. */
void launch_print_command(const struct launch_options *options, const struct launch_target *target);
