/* What every thread of a hung run waits for. hang_waits.c looks at them as the run ends, hang_words.c and
 * hang_files.c replay it to learn who holds those things, and hang.c draws the conclusion. */
#pragma once

#include "host/trace/failed_process.h"
#include "host/why/explanation.h"

enum wait_kind {
    WAIT_NONE,  /* it runs, or has been woken */
    WAIT_SLEEP, /* for some time, or for a signal */
    WAIT_LOOP,
    /* From here on it waits without end. */
    WAIT_OTHER, /* in some other syscall */
    WAIT_FUTEX,
    WAIT_CONDITION,
    WAIT_BARRIER,
    /* From here on, for something that another can hold. */
    WAIT_SEMAPHORE,
    WAIT_LOCK,
    WAIT_READ_LOCK,
    WAIT_WRITE_LOCK,
    WAIT_JOIN,
    WAIT_CHILD,
    WAIT_READ,
    WAIT_WRITE,
    WAIT_FILE_LOCK,
};

/* Something that a thread did. */
struct deed {
    struct moment_name moment; /* has no pid if it was not seen */
    uint64_t next_event;
    uint32_t tid;
};

struct hold {
    uint32_t pid;
    uint32_t tid; /* 0 if it is the whole process's */
    bool is_shared;
    struct deed taken;
    struct deed ended; /* the holder's exit */
};

struct holds {
    struct hold *items;
    size_t count;
    size_t capacity;
};

/* How the value of a word tells whether it is held. */
enum word_rule {
    HELD_IF_NOT_ZERO,
    HELD_IF_NOT_POSITIVE, /* glibc's spin lock */
    HELD_BY_COUNT,        /* Rust's RwLock */
    HELD_BY_TAKING_ONE,   /* a semaphore */
    HELD_BY_CALLS,        /* glibc's rwlock, whose functions are followed instead */
};

/* Memory that a thread sleeps on, or reads in a loop. */
struct word {
    uint64_t address; /* 0 for none */
    uint8_t size;
    struct mapping mapping;
    enum word_rule rule;
    uint64_t value;
    struct deed last_change;
    struct deed notification; /* the last, by a function or a futex */
    uint64_t notification_count;
    bool was_woken; /* the thread has left a wait on it since */
};

/* One of Python's locks, and the machine code of its methods. */
struct python_lock {
    uint64_t object;  /* 0 for none */
    uint64_t refusal; /* the object False */
    struct python_lock_method {
        uint64_t address;
        bool takes;
        bool releases_all;
    } methods[8];
    size_t method_count;
    size_t depth; /* how often its holder has taken it */
};

struct waiter {
    const struct trace_process *process;
    uint32_t image;     /* the stream that its program began with */
    struct step step;   /* as the run ends */
    struct deed began;  /* its syscall */
    struct deed forked; /* its process */
    enum wait_kind kind;
    struct registers registers; /* of its syscall */
    struct word word;
    uint32_t owner;        /* as a pthread mutex says, or the thread that it joins */
    uint32_t may_be_owner; /* the same, if it is a mutex whose functions have no symbols */
    char *name;            /* of what it waits for; may be NULL */
    bool is_in_syscall;
    bool is_python; /* its word, if any, is an object, whose bytes tell nothing */
    struct python_lock lock;
    struct holds holds;
    bool is_stuck;
};

/* Looks again at a thread that waits on a futex without end, in the terms of an interpreter. */
typedef void wait_refiner(struct waiter *waiter, struct visit *visit);

struct hang {
    struct visit *visit;
    uint64_t end; /* the first event that belongs to the stopping of the run */
    VECTOR(struct waiter) waiters;
    wait_refiner *refine;
};

/* The visit stands at the end of `process`, and is moved. Returns false if the inquiry has failed. */
bool hang_gather(struct hang *hang, struct visit *visit, const struct trace_process *process,
                 wait_refiner *refine);
void hang_free(struct hang *hang);

/* For a walk: if an event ends a thread or a process, notes that in what it holds. */
void hang_note_exit(struct hang *hang, const struct event_record *event, struct deed deed);

struct waiter *hang_find(const struct hang *hang, uint32_t pid, uint32_t tid);

/* Whether any function of a stack, from the innermost to the program's own, has one of these in its name. */
bool stack_mentions(const struct frames *stack, const char *const *parts);

static inline bool deed_is_known(struct deed deed) {
    return deed.moment.pid != 0;
}
