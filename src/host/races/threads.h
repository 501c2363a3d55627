/* The threads of a run, and what each knows to have come before its present. */
#pragma once

#include "host/races/catalog.h"
#include "host/races/shadow.h"

struct thread_name {
    uint32_t pid;
    uint32_t tid;
    uint32_t number;
};

/* Stack pointers are kept by their low halves. */
struct made_call {
    uint32_t stack_pointer; /* at the callee's first instruction */
    struct racer *racer;
};

/* A known function that has yet to return. */
struct pending_call {
    const struct known_function *function; /* NULL for a signal's handler */
    uint32_t stack_pointer;
    uint64_t arguments[LOGGED_REGISTERS];
    uint64_t stored; /* where its first argument points */
    struct racer *caller;
    struct moment_name moment;
    bool is_served; /* at a barrier: it has had its round's clock */
};

/* Two clocks: by all that gives order, and by the creating and joining of threads alone. */
struct knowledge {
    struct clock clock;
    struct clock lineage;
};

struct race_thread {
    uint64_t epoch; /* its slot and time, as they stand in a cell */
    struct race_space *space;
    bool is_muted; /* within a known function */
    bool
        is_adrift; /* it was running before the trace began, and may be waiting in a call that was not seen */
    struct thread_name name;
    uint64_t thread_pointer;
    struct knowledge known;
    VECTOR(struct made_call) calls; /* those that have returned may still be on top */
    VECTOR(struct pending_call) pending;
};

/* A slot passes to a new thread once that knows all that was done in it. */
struct slot {
    bool is_taken;
    uint32_t last_time;
    VECTOR(struct tenancy {
        uint32_t first_time;
        struct thread_name name;
    })
    tenancies;
};

/* Begin with only `inquiry` set. */
struct race_threads {
    struct inquiry *inquiry;
    VECTOR(struct race_thread *) alive;
    VECTOR(struct slot) slots;
    uint32_t begun;
};

void knowledge_join(struct knowledge *knowledge, const struct knowledge *other);
void knowledge_free(struct knowledge *knowledge);

/* The thread takes over `known`. */
struct race_thread *race_threads_add(struct race_threads *threads, uint32_t pid, uint32_t tid,
                                     struct knowledge known);
void race_threads_remove(struct race_threads *threads, struct race_thread *thread);
void race_threads_close(struct race_threads *threads);

/* Who made the access in a cell. */
struct thread_name race_threads_name(const struct race_threads *threads, uint64_t cell);

/* What the thread has done so far comes before whatever later takes from the clock. */
void race_threads_release(struct race_threads *threads, struct race_thread *thread, struct clock *clock);

/* The same, for a thread that it starts or that will join it. */
void race_threads_bequeath(struct race_threads *threads, struct race_thread *thread, struct knowledge *heir);

/* All that any thread has done comes before what this one does next. */
void race_threads_catch_up(struct race_threads *threads, struct race_thread *thread);
