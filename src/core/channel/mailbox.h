/* The memory through which recorded processes send their events and requests to the supervisor. Each user has
 * a mailbox, and cannot reach another's. So a process trusts what it finds in its own, as it must trust
 * whatever runs as the same user, while the supervisor checks all that it reads. */
#pragma once

#include "core/channel/launch.h"
#include "core/channel/tables.h"
#include "core/channel/tracing.h"
#include "core/channel/warnings.h"
#include "core/format/records.h"

#define MAX_MESSAGES 128
#define NO_EPOCH UINT32_MAX

/* A ring carries the stream of one address space, or the pages of one snapshot. */
struct ring {
    _Alignas(64) _Atomic uint64_t written;
    _Alignas(64) _Atomic uint64_t drained;
    _Atomic uint32_t writer_waiting;
    /* What is written from `epoch_start` on belongs to `epoch`, and what is before to `drained_epoch`. A new
     * one begins only once those are equal. */
    _Atomic uint32_t drained_epoch;
    _Atomic uint32_t epoch;
    _Atomic uint32_t has_started; /* the runtime of a new image has */
    _Atomic uint64_t epoch_start;

    /* For pages. `sender` has a ticket in its high half. A child that is to send them adds its pid, unless
     * the supervisor has taken the ticket back. */
    _Atomic uint64_t sender;
    _Atomic uint32_t sender_has_descriptors; /* the program's, which it has yet to close */
    _Atomic uint32_t has_sent_all;
    uint64_t page_addresses[RING_BYTES / PAGE_BYTES];
};

/* Senders and holders are named by their outer ids, which are those of the supervisor's pid namespace. Those
 * that wait for a reply get -1 if they are refused. */
enum message_kind {
    /* `value` says whether the child of a coming fork will share memory; the reply is its space. */
    MESSAGE_ADD_SPACE,
    /* `value` is the space of `child`, and `detail` the last event before it was made. If `end` is set, the
     * child may be in another pid namespace. The slot then passes to it, answered, and so tells it its outer
     * id. */
    MESSAGE_FORKED,
    MESSAGE_EXITING, /* `value` is the status */
    /* Thread `value` is called `name` from event `detail` on, or if that is 0 from the start of its image.
     * `end` says whether the program chose that. */
    MESSAGE_CALLED,
    MESSAGE_LEAVING, /* for a program that runs unrecorded */
    MESSAGE_WARNING, /* `value` is an enum warning */
    /* `value` is an enum object_use of `key`; the reply is a tag, of which the sender is now a mapper. */
    MESSAGE_MAP_OBJECT,
    MESSAGE_WROTE_OBJECT, /* `value` is its tag */
    MESSAGE_NAME_THREAD,  /* `value` is the id that a new thread sees; the reply is its outer one */
    MESSAGE_NAME_IPC, /* the reply is a number for the sender's IPC namespace, which is 0 for the supervisor's
                       */
    MESSAGE_FIND_SPACE,   /* `value` is a thread id that the sender sees; the reply is its space */
    MESSAGE_JOIN,         /* the sender's group, whose token it holds, joins that of space `value` */
    MESSAGE_STORE_FILE,   /* `value` is a descriptor; the reply is a file id */
    MESSAGE_CLONE_FILE,   /* the same, from `detail` to `end`; the reply is its place in the trace's reads */
    MESSAGE_MEASURE_HOLE, /* the same; the reply is how far from `detail` its next data is */
    /* Others would wait to see `value` bytes copied as events, and `detail` as pages. The reply is the slot
       of a ring for those. */
    MESSAGE_SNAPSHOT,
    MESSAGE_ENDING, /* `value` is the bytes that its events would hold; the reply is 0 if an epoch has begun
                     */
    MESSAGE_EXEC,   /* the reply is 0 once the supervisor traces the thread */
    MESSAGE_EXEC_FAILED,  /* the reply comes once it no longer does */
    MESSAGE_PTRACE,       /* `value` is an exchange; the reply is 0 if the supervisor has served it */
    MESSAGE_WAIT,         /* the same */
    MESSAGE_THREAD_EXIT,  /* sent only while there are tracees */
    MESSAGE_STRETCH,      /* `value` is a file id and `detail` a stretch's number; the reply is its index */
    MESSAGE_COPY_VDSO,    /* to CLOCK_CODE; the reply is the offset of its clock_gettime */
    MESSAGE_MAY_TRACK,    /* the reply is 0 if it is safe to ask for a userfaultfd */
    MESSAGE_HOLD_TRACKER, /* `value` is that descriptor */
    MESSAGE_TRACK,        /* registers the range from `detail` to `end` with it */
    MESSAGE_UNTRACK,
    MESSAGE_CHANGE_USER, /* the sender's ring is empty; its new mailbox is the reply, or comes through socket
                            `value` */
};

struct message {
    uint32_t kind;
    uint32_t tid;
    uint32_t space;
    int64_t value;
    uint64_t detail;
    uint64_t end;
    union {
        struct inode_key key;
        char name[THREAD_NAME_BYTES];
    };
    struct inheritance inherited;
};

/* A slot is held by a word: 0, or the pid of its owner above one of these stages. */
enum message_stage {
    STAGE_WRITING,
    STAGE_POSTED,
    /* A MESSAGE_FORKED is posted before the fork, and counts once `child` is not 0. The kernel itself writes
     * the pid there, so no child is missed, whichever of the two is killed when. */
    STAGE_EXPECTING,
    STAGE_TAKEN,
    STAGE_ANSWERED,
};

#define STAGE_BITS 3
#define NO_CHILD (-1)

struct message_slot {
    _Atomic uint64_t sequence;
    _Atomic int32_t child;
    int64_t reply;
    struct message message;
};

struct mailbox {
    _Alignas(64) _Atomic uint64_t last_timestamp;
    _Alignas(64) _Atomic uint64_t last_message;
    _Atomic uint32_t slots_are_wanted; /* somebody found every one held */
    struct last_words last_words;      /* of a process that the runtime had to kill */
    _Atomic uint32_t holds[MAX_MESSAGES];
    struct message_slot messages[MAX_MESSAGES];
    _Atomic uint32_t exchange_holders[MAX_EXCHANGES]; /* 0 or a pid */
    struct exchange exchanges[MAX_EXCHANGES];
    struct ring rings[MAX_SPACES];
};

_Static_assert(sizeof(struct mailbox) <= RINGS_START - MAILBOX_START, "the mailbox fits before its rings");
_Static_assert(SEGMENTS_END - RINGS_START == (uint64_t)MAX_SPACES * RING_BYTES, "a ring for each slot");

static inline uint32_t message_hold(uint32_t pid, enum message_stage stage) {
    return pid << STAGE_BITS | stage;
}

static inline uint32_t message_owner(uint32_t hold) {
    return hold >> STAGE_BITS;
}

static inline enum message_stage message_stage(uint32_t hold) {
    return (enum message_stage)(hold % (1U << STAGE_BITS));
}

static inline void mailbox_free_slot(struct mailbox *mailbox, uint32_t slot) {
    mailbox->holds[slot] = 0;
    if (mailbox->slots_are_wanted && atomic_exchange(&mailbox->slots_are_wanted, false)) {
        futex_wake(&mailbox->slots_are_wanted, INT32_MAX);
    }
}

static inline uint8_t *mailbox_ring_bytes(struct mailbox *mailbox, uint32_t slot) {
    return (uint8_t *)mailbox + (RINGS_START - MAILBOX_START) + (size_t)slot * RING_BYTES;
}
