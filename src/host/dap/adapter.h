/* What the debug adapter holds, and what it asks of a language. Only the files of host/dap include this.
 *
 * A handler takes a request's arguments, and returns the body of the response; or NULL, having noted a
 * failure. */
#pragma once

#include "core/base/sys.h"
#include "host/dap/options.h"
#include "host/dap/output.h"
#include "host/session/inspect.h"
#include "host/session/trap_set.h"
#include "host/symbols/frames.h"
#include "host/symbols/lookup.h"
#include "host/values/expression.h"

struct adapter;
struct language;
struct python_side;

/* A frame as the editor sees it. Its strings last until the session moves. */
struct shown_frame {
    const struct language *language;
    const struct frame *native; /* the machine's frame that it is, or that runs it */
    uint32_t tid;
    const char *name;
    const char *file; /* as the program knew it, or NULL */
    uint32_t line;
    bool is_foreign; /* not the user's own code */
    void *own;       /* the language's */
};

struct stack {
    struct thread_view thread;
    struct frames native;
    VECTOR(struct shown_frame) shown; /* innermost first */
    size_t first_id;                  /* of its frames; 0 until the editor has been given any */
};

/* Something that lasts until the session moves. If it can be opened, its number is a variablesReference. */
struct handle {
    void *object;
    /* Appends the protocol's Variables. A `count` of 0 is all. May be NULL. */
    void (*list)(struct adapter *adapter, void *object, const json_t *arguments, json_t *variables);
    /* Finds the memory of the child with that name, or notes a failure. May be NULL. */
    bool (*locate)(void *object, const char *name, struct value_location *location);
    void (*release)(void *object); /* may be NULL */
};

enum breakpoint_kind { BREAK_AT_LINE, BREAK_AT_FUNCTION, BREAK_AT_ADDRESS, BREAK_ON_DATA, BREAK_ON_THROW };

struct code_site {
    struct module *module;
    struct code_point point;
};

struct user_breakpoint {
    enum breakpoint_kind kind;
    uint32_t id;
    json_t *request; /* as the editor gave it, with its condition and so on */
    char *name;      /* the function, or the path of the source */
    uint32_t line;   /* once it is resolved, the one that has code */
    bool is_located; /* an interpreter has shown which line that is */
    char *problem;   /* why it is not in force, or NULL */
    uint64_t hits;
    const struct language *language; /* that resolved it, or NULL */
    VECTOR(struct code_site) sites;
    struct watchpoint watch; /* for an instruction too, its address */
    uint64_t mask, bits;     /* of a bit-field, and what it last held */
};

/* A breakpoint at one address of the present process. */
struct placement {
    uint64_t address;
    struct user_breakpoint *breakpoint;
    uint64_t instance; /* of the function that is meant, among those inlined there; or 0 */
};

enum stop_kind {
    STOP_ARRIVED, /* where the movement was meant to go */
    STOP_SOUGHT,  /* at a moment that the user named */
    STOP_BREAKPOINT,
    STOP_SIGNAL,
    STOP_UNCAUGHT, /* at the exception that the program fails with */
    STOP_PAUSED,
    STOP_AT_START,
    STOP_AT_END,
    STOP_AFTER_EXEC,
    STOP_FAILED, /* with a failure note */
};

struct stop {
    enum stop_kind kind;
    uint32_t tid;
    const struct user_breakpoint *breakpoint;
    uint64_t instance; /* if not 0, the frames that are inlined into this one have yet to be entered */
};

enum step_kind { STEP_OVER, STEP_IN, STEP_OUT };

struct step_request {
    enum step_kind kind;
    bool is_reverse;
    uint32_t tid;
    bool is_by_instruction;
    bool has_left_line; /* another language began it */
};

/* Machine code with DWARF is one language, and an interpreter may be another. */
struct language {
    /* Adds or replaces shown frames. The languages take turns, the last in their list first. */
    void (*show_frames)(struct adapter *adapter, struct stack *stack);

    /* For a line or a function. Returns false if it is not the language's, and the next is asked. */
    bool (*resolve)(struct adapter *adapter, struct user_breakpoint *breakpoint);
    /* Calls placements_add for each address at which it may be hit, given the present mappings. */
    void (*place)(struct adapter *adapter, struct user_breakpoint *breakpoint);
    /* Whether a thread that is at such an address has really hit it. NULL if it always has. */
    bool (*is_hit)(struct adapter *adapter, const struct user_breakpoint *breakpoint, uint32_t tid);

    /* Moves by journey.h. It is asked of the language of the thread's first frame that is not foreign. */
    struct stop (*step)(struct adapter *adapter, struct step_request step);

    /* Appends the protocol's Scopes. */
    void (*list_scopes)(struct adapter *adapter, const struct shown_frame *frame, json_t *scopes);
    /* These note a failure if they return NULL or false. The first gives the protocol's Variable. */
    json_t *(*evaluate)(struct adapter *adapter, const struct shown_frame *frame, const char *text);
    bool (*test)(struct adapter *adapter, const struct shown_frame *frame, const char *text, bool *is_true);
    bool (*locate)(struct adapter *adapter, const struct shown_frame *frame, const char *text,
                   struct value_location *location); /* may be NULL */
};

/* What more an interpreted language does, as its lines are at no address of the machine's code. */
struct interpreted {
    const struct language *language;
    bool (*is_present)(struct adapter *adapter); /* in the process, at this moment */
    /* Whether it was present when last sought, and the module is itself or one of its libraries. */
    bool (*owns)(struct adapter *adapter, struct module *module);

    /* A movement begins; the session is about to run, with these traps too unless they are NULL; and it has
     * stopped. The last may move it a little. It returns true, having filled in the stop, to end the
     * movement. */
    void (*set_out)(struct adapter *adapter, bool is_reverse);
    const struct trap_set *(*lay_traps)(struct adapter *adapter, bool is_reverse);
    bool (*notice)(struct adapter *adapter, bool is_reverse, const struct run_result *result,
                   struct stop *stop);

    /* The protocol's `exceptionId` and `description` for what a thread is raising, or NULL. */
    json_t *(*describe_exception)(struct adapter *adapter, uint32_t tid);
    /* Before there is a session. Returns false unless an exception is why a process exited with a status. */
    bool (*find_failure)(struct adapter *adapter, uint32_t pid, struct moment_name *moment);
    void (*close)(struct adapter *adapter);
};

struct adapter {
    struct wire wire;
    struct output output;
    const struct language *const *languages; /* ends with NULL, after the native one */
    const struct interpreted *interpreted;
    struct python_side *python; /* or NULL */
    const struct dap_options *options;
    int first_line, first_column; /* as the editor counts */
    bool is_configured, is_over;
    bool wants_native;  /* an interpreter is debugged as any other program */
    json_t *source_map; /* from the program's directories to the editor's, or NULL */

    struct trace *trace;
    char *trace_path;
    struct modules *modules;
    struct session *session; /* NULL until it is launched */

    /* What is to be done once the response has gone, or NULL. */
    struct stop (*errand)(struct adapter *adapter);
    struct step_request step;
    struct stop stop; /* the last; its breakpoint is NULL once that has been reported */
    json_t *thrown;   /* the response to `exceptionInfo`, if that was for an exception; or NULL */

    /* Whether requests wait that can be served during a movement, and serves them. */
    bool (*has_light_requests)(struct adapter *adapter);
    void (*serve_light_requests)(struct adapter *adapter);
    void (*serve_pause)(struct adapter *adapter);
    bool is_travelling;
    bool is_on_detour; /* which is short, and must not be interrupted */

    VECTOR(struct user_breakpoint *) breakpoints;
    uint32_t last_breakpoint;
    VECTOR(struct placement) placements;
    VECTOR(uint64_t) loader_hooks; /* where libraries come and go */
    struct trap_set traps;
    bool are_placed;
    struct {
        uint32_t tid;
        uint64_t previous_instruction;
    } judged; /* where breakpoints were last looked at, so that they are not hit again without moving */

    VECTOR(struct stack *) stacks;
    VECTOR(struct handle) handles;
    size_t frame_ids;
};
