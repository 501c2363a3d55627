/* What the gdb server holds besides its session, which is all that it knows of the replay. */
#pragma once

#include "host/gdb/connection.h"
#include "host/gdb/register_set.h"
#include "host/session/seek.h"
#include "host/session/trap_set.h"
#include "host/symbols/symbol_files.h"
#include "host/symbols/thread_locals.h"

/* A `run` that has yet to report its stop. */
struct restart {
    char *goal; /* NULL if there is none */
    uint32_t tid;
    struct moment_name origin;
    struct run_result result;
    char *error;
    char *program; /* while the seek is unfinished: a description of what the client has seen */
};

/* A file that the client has open through the protocol. */
struct served_file {
    const uint8_t *bytes; /* NULL if the slot is free */
    size_t size;
    bool is_owned;
};

/* What gdb has said of a `reverse-next` that it is carrying out. */
struct line_stepping {
    VECTOR(uint64_t) bounds; /* where each range of the function's line table starts, and then its end */
    uint64_t step_count;
    bool is_in_stride; /* the last movement was a plain step back, and not onto a breakpoint */
};

/* What is forgotten when a client goes. */
struct client {
    bool is_multiprocess;
    bool follows_exec;
    bool reads_xml;
    bool has_description; /* otherwise it knows only the registers that every x86-64 has */
    bool knows_break_reasons;
    bool has_finished; /* it has killed or left the process, or been told of its exit */
    bool has_left;     /* and expects us to hang up */

    uint32_t general_tid; /* whose registers it means */
    uint32_t resumed_tid; /* 0 for all */
    struct trap_set traps;
    char *executable; /* the local path of the program whose symbols it has */
    VECTOR(struct served_file) open_files;

    struct restart restart;
    bool expects_call; /* it may be about to call a function */
    bool has_seen_end;
    bool is_at_breakpoint;
    struct watched_value sought; /* if it has a size, the next resumption is `last` */
    bool has_found_change;
    struct line_stepping lines;
    struct thread_view *pretended_thread; /* how one thread appears until the next resumption, or NULL */
    struct byte_buffer last_stop;
    struct byte_buffer libraries; /* the last list that it was given for this program */
};

struct server {
    struct trace *trace;
    struct session *session;
    struct connection *connection;
    struct register_set registers;
    struct symbol_files files;
    struct thread_locals_layout thread_locals;
    bool serves_files;    /* the client fetches every file from us, under its recorded name */
    const char *activity; /* what the progress line calls the present work; or NULL for no line */
    uint64_t deadline;    /* if not 0, a movement stops when the clock reaches it */

    struct client client;
    struct byte_buffer reply;
};

/* A handler reads what follows the packet's name, acts only if all of that is well formed, and appends its
 * answer to `reply`. An empty answer means that the packet is not supported. */
typedef void packet_handler(struct server *server, struct cursor *packet);

/* For a server whose trace and session are set. Closing leaves those two open. */
void server_state_open(struct server *server, bool serves_files);
void server_state_close(struct server *server);

void server_set_activity(struct server *server, const char *activity);

/* Paths are the caller's to free. */

/* What to call a recorded file when talking to the client. `name` is the program's for it, or NULL. */
char *server_client_path(struct server *server, uint32_t id, const char *name);

/* Where the present program's executable is on this machine. */
char *server_local_executable(struct server *server);
