/* What the gdb server holds besides its session, which is all that it knows of the replay. */
#pragma once

#include "host/gdb/build_tree.h"
#include "host/gdb/connection.h"
#include "host/gdb/register_set.h"
#include "host/session/seek.h"
#include "host/session/trap_set.h"
#include "host/symbols/rendezvous.h"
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

/* What gdb has said of a `next` or `reverse-next` that it is carrying out. */
struct line_stepping {
    VECTOR(uint64_t) bounds;  /* where each range of the function's line table starts, and then its end */
    VECTOR(uint64_t) numbers; /* the line of each range; none for `reverse-next` */
    uint64_t step_count;
    bool is_in_stride; /* the last movement was a plain step back, and not onto a breakpoint */
};

/* What the client has been told of one process. */
struct inferior_history {
    uint32_t earliest_program; /* the stream of the first in which a user's breakpoint has stopped it, or 0 */
    uint32_t vforking_tid;     /* whose vfork has been reported, and not yet its end */
    bool has_seen_end;
    bool has_reported_end; /* as a stop; a session that opens there may have a fatal signal to report first */
    bool has_seen_beginning; /* of its present program, where it still is */
    bool is_at_breakpoint;
    bool owes_stop; /* a step went back over an exec, and gdb resumes after any exec */
};

/* A process that the client is attached to, and that the session is not in at present. */
struct waiting_process {
    struct moment_name at;
    bool is_unborn; /* it is at its start, which the event in `at` made */
    VECTOR(uint32_t) tids;
    struct trap_set traps;
    struct inferior_history history;
};

/* What is forgotten when a client goes. */
struct client {
    bool is_multiprocess;
    bool follows_exec;
    bool follows_forks;
    bool wants_past_forks; /* it has a catchpoint for them */
    bool reads_xml;
    bool has_description; /* otherwise it knows only the registers that every x86-64 has */
    bool knows_break_reasons;
    bool has_finished; /* it has killed or left the process, or been told of its exit */
    bool has_left;     /* and expects us to hang up */

    uint32_t general_tid;   /* whose registers it means */
    uint32_t resumed_tid;   /* 0 for all */
    uint32_t addressed_pid; /* whose memory and breakpoints it means; 0 for the session's */
    VECTOR(struct waiting_process) waiting;
    struct moment_name home; /* where it first left a process for a child; `run` goes back to that process */
    struct inferior_history history;
    struct trap_set traps;
    struct catches catches;
    struct foreign_writer writer; /* the last that it was told of */
    char *executable;             /* the local path of the program whose symbols it has */
    VECTOR(struct served_file) open_files;

    struct restart restart;
    bool expects_call;           /* it may be about to call a function */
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
    struct build_tree build_tree;
    struct thread_locals_layout thread_locals;
    struct rendezvous_cache rendezvous;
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
