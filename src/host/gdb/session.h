/* The state of the gdb server, and the handlers of its packets. A handler reads what follows the packet's
 * name, acts only if all of that is well formed, and appends its answer to `reply`. An empty answer means
 * that the packet is not supported. */
#pragma once

#include "host/base/progress.h"
#include "host/gdb/connection.h"
#include "host/gdb/files.h"
#include "host/gdb/register_set.h"
#include "host/gdb/trap_set.h"

/* What users call a checkpoint. */
struct bookmark {
    uint64_t id;
    uint64_t time;
    uint64_t event;
    uint32_t tid; /* the thread that was selected */
    char *where;
};

/* Where a thread stood before a diversion moved it. */
struct origin {
    uint32_t tid;
    uint64_t pc;
    uint64_t stack_pointer;
};

struct diversion {
    bool is_expected; /* the client may be about to call a function */
    bool is_active;
    uint32_t tid; /* the thread that makes the call */
    VECTOR(struct origin) origins;
};

/* A stop that came during a step which only its own thread was allowed to end. */
struct deferred_stop {
    bool is_pending;
    bool is_reverse;
    uint64_t time;
    uint64_t pc;
    struct run_result result;
};

/* A `run` that has yet to report its stop. */
struct restart {
    char *goal; /* NULL if there is none */
    uint32_t tid;
    uint64_t origin;
    struct run_result result;
    char *error;
    char *program; /* while the seek is unfinished: a description of what the client has seen */
};

struct sought_value {
    uint64_t address;
    uint64_t size;
    uint64_t mask; /* of a bit-field, or 0 */
};

/* Where glibc keeps two fields of a link_map; 0 until known. */
struct tls_layout {
    uint32_t module_id;
    uint32_t static_offset;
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

    struct restart restart;
    bool has_seen_end;
    bool is_at_breakpoint;
    struct sought_value sought; /* if it has a size, the next resumption is `last` */
    bool has_found_change;
    struct deferred_stop deferred;
    struct thread_view *ghost; /* how one thread appears until the next resumption, or NULL */
    struct byte_buffer last_stop;
    struct byte_buffer libraries; /* the last list that it was given for this program */
};

struct session {
    struct trace *trace;
    struct debuggee *debuggee;
    struct timeline *timeline;
    struct connection *connection;
    struct register_set registers;
    struct files files;
    const char *activity; /* what the progress line calls the present work; or NULL for no line */
    uint64_t deadline;    /* if not 0, a movement stops when the clock reaches it */

    struct client client;
    struct diversion diversion;
    struct tls_layout tls;
    VECTOR(struct bookmark) bookmarks;
    uint64_t last_bookmark;
    struct byte_buffer reply;
};

typedef void packet_handler(struct session *session, struct cursor *packet);

/* dispatch.c */

/* Answers one client's packets until it goes. Returns whether it meant to. */
bool session_serve(struct session *session);

/* Frees what outlasts a client. */
void session_free(struct session *session);

void session_ok(struct session *session);
void session_refuse(struct session *session, const char *format, ...) PRINTF_LIKE(2);

/* Shows a line in the client's console. Only while it waits for a stop or for a monitor command. */
void session_say(struct session *session, const char *text);

/* threads.c */

/* A tid of 0 is the client's general thread. */
bool threads_find(const struct session *session, uint32_t tid, struct thread_view *view);
void threads_add_id(struct session *session, uint32_t tid);
packet_handler handle_select_thread, handle_thread_alive, handle_current_thread, handle_list_threads;

/* state.c */
packet_handler handle_read_registers, handle_write_registers, handle_read_register, handle_write_register,
    handle_read_memory, handle_write_hex, handle_write_binary, handle_write_siginfo;

/* diversion.c */

/* Whether a change may be made, in a diversion that this starts if need be. If not, the reply is the error.
 */
bool diversion_permits_memory(struct session *session, uint64_t address, size_t size);
bool diversion_permits_registers(struct session *session, const struct thread_view *before);
void diversion_refuse(struct session *session, const char *what);

/* Whether some thread is away from where the replay left it. */
bool diversion_is_in_call(const struct session *session);
bool diversion_end(struct session *session);

/* resume.c */
packet_handler handle_resume_threads, handle_continue, handle_continue_with_signal, handle_step,
    handle_step_with_signal, handle_reverse_continue, handle_reverse_step;

/* stops.c */
void stops_report(struct session *session, const struct run_result *result, bool is_reverse);

/* Reports a stop with no reason but a signal, which may be 0. */
void stops_report_plain(struct session *session, uint32_t tid, int signal_number);
void stops_report_exit(struct session *session);
packet_handler handle_last_stop;

/* commands.c */
bool commands_parse_decimal(const char *text, uint64_t *value);
struct bookmark *commands_find_bookmark(const struct session *session, const char *text);
packet_handler handle_command, handle_monitor;

/* restart.c */
packet_handler handle_run;

/* Answers the resumption that follows. */
void restart_finish(struct session *session);
void restart_forget(struct restart *restart);

/* transfer.c */
packet_handler handle_transfer;

/* libraries.c */
void libraries_list(struct session *session, struct byte_buffer *document);
packet_handler handle_debug_slot, handle_symbol, handle_tls_address;

/* file_service.c */
packet_handler handle_file;

/* lldb.c */
packet_handler handle_process_info, handle_memory_region;

static inline void session_set_activity(struct session *session, const char *activity) {
    progress_finish();
    session->activity = activity;
}
