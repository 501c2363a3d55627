/* What an observer of a whole replay is shown, and the functions by which it is shown them. Each comes in the
 * order in which things happened. Those that come from the log come late: the process has run on, although
 * its mappings are still as they were. */
#pragma once

#include "host/replay/apply/replay.h"
#include "host/replay/observe/hooks.h"
#include "host/trace/moment_name.h"

struct observed_thread {
    uint32_t pid;
    uint32_t tid;
    uint32_t stream;
    bool is_in_syscall; /* its entry was an event of its own, and it has not been completed */
    void *data;         /* the observer's */
};

/* Where the replay stands, as far as the observer has been shown. */
struct position {
    struct replica *replica;
    struct observed_thread *thread;
    struct moment_name moment; /* during a block or an access: that of the block's start */
    uint64_t next_event;       /* the thread's; this orders what different processes do */
    uint64_t fs_base;
    uint64_t gs_base;
    uint64_t *tally; /* the observer's, if it gives blocks areas */
};

/* A thread is about to run the instruction at a hook, or to write to a watchpoint. */
struct hit {
    uint32_t hook;
    /* The process stands here, so its memory can be read and hooks added. Nothing below the xstate is then
     * set. */
    bool is_live;
    const struct registers *registers;
    const struct xstate *xstate; /* if the plan wants vectors; from the log it has only the xmm registers */
    uint64_t cfa;
    uint64_t return_address;
    const uint64_t *addresses; /* the pc, and then return addresses */
    size_t address_count;
    const uint8_t *pieces; /* for hit_read */
    size_t piece_bytes;
};

/* A site of the trail. */
struct site {
    struct trail_site code;
    struct code_group *group;
    uint64_t count; /* how often a block has been entered */
    /* The observer may set these. A block whose `entry_area` is the `exit_area` of the one before is not
     * shown; its instructions are added to the position's `tally`. */
    const void *entry_area;
    const void *exit_area;
    union { /* the observer's */
        void *data;
        uint64_t word;
    };
};

/* Any may be NULL. To end the replay early, or with a failure, see tour.h. */
struct observer_calls {
    /* Whether the run up to an event, and the event, are to be shown. If this is NULL, all are. */
    bool (*observes)(void *context, const struct turn *turn);

    /* Before any of a group's code is translated. This is when to add its hooks. */
    void (*meet_code)(void *context, struct code_group *group);
    void (*hit)(void *context, const struct hit *hit);

    /* When a site is translated, as it may be many times. Returning false leaves an access out of the trail.
     */
    bool (*meet_site)(void *context, struct site *site);
    void (*block)(void *context, struct site *site, uint32_t stack_pointer);
    /* The last block was left after only so many of its instructions. What follows may be a new block of the
     * rest. */
    void (*cut)(void *context, struct site *site, unsigned instructions);
    /* An instruction that is an event, such as a syscall, and so is in no block. */
    void (*lone_instruction)(void *context, uint64_t pc);
    /* Its moment is the block's, plus the site's `instructions`. An instruction that is cut off may be shown
     * again. `size` is 0 if it is not known. */
    void (*access)(void *context, struct site *site, uint64_t address, uint64_t size);
    /* Takes the place of `access` for as many entries as it likes, which saves a call for each. It returns
     * the first that it has left, and must check each tag against the count of sites. */
    const struct logged_access *(*skim)(void *context, const struct logged_access *entry, const void *end,
                                        struct site *const *sites, size_t count);
    /* The first is asked as an instruction is translated; see struct instrumentation. The second is shown
     * like an access. */
    unsigned (*choose_registers)(void *context, struct code_group *group,
                                 const struct instruction *instruction, uint8_t *registers);
    void (*registers)(void *context, struct site *site, const struct logged_registers *logged);

    /* The process has stopped, for whatever reason, and all that it did has been shown. */
    void (*after_run)(void *context);

    /* Plain syscalls pass unseen, unless this wants them. All other events are shown. */
    bool (*wants_event)(void *context, const struct event_record *event);
    /* A plain syscall that hooks_plan_syscall has asked for, with the memory as it was before. Its events are
     * the next of those that wants_event has let pass in this turn. */
    void (*syscall)(void *context, const struct hit *hit);
    /* The process stands still for these two. The thread has reached the event, or is about to be started by
     * it; and then it has been applied, and the thread may have ended. */
    void (*before_event)(void *context, const struct event_record *event);
    void (*after_event)(void *context, const struct event_record *event);

    /* A thread has ended, or its process has called exec, or the trace has no more of it. */
    void (*end_thread)(void *context, struct observed_thread *thread);
    /* An address space has no more events, and is about to go. */
    void (*end_space)(void *context, struct replica *replica);

    /* Every few milliseconds, with a number that no later position's `next_event` is below. */
    void (*tick)(void *context, uint64_t event);
};
