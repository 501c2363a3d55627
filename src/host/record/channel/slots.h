/* The supervisor's own account of who uses each slot, and of which spaces form a group. A slot is a ring in
 * somebody's mailbox, and for an address space also an entry in the tables and in the arena. All but the
 * drain's fields are for the main thread. */
#pragma once

#include "host/record/channel/segments.h"

enum slot_use { SLOT_FREE, SLOT_SPACE, SLOT_PAGES };

struct slot {
    _Atomic enum slot_use use;
    struct user_mailbox *_Atomic mailbox;
    /* The process that asked for a space, until another has entered it; or that which is to send pages. It is
     * 0 once there is none. */
    uint32_t owner;
    uint32_t process_count;
    uint32_t first_pid; /* of the process that began the space */
    uint32_t stream;
    uint32_t forked_from;
    uint64_t first_event; /* a lower bound */
    int tracker;          /* the space's userfaultfd, or -1 */
    /* The drain's. It frees a slot that is retired, once it has emptied the ring. */
    _Atomic bool is_retired;
    uint32_t drained_epoch;
    _Atomic uint64_t drained;
};

struct slots {
    struct segments *segments;
    uint32_t last_stream;
    uint32_t last_ticket;
    struct slot all[MAX_SPACES];
};

static inline struct ring *slots_ring(const struct slots *slots, uint32_t slot) {
    return &slots->all[slot].mailbox->memory->rings[slot];
}

static inline bool slots_holds_space(const struct slots *slots, int64_t slot) {
    return slot >= 0 && slot < MAX_SPACES && slots->all[slot].use == SLOT_SPACE &&
           slots->segments->tables->spaces[slot].group != NO_SLOT;
}

/* Each of these returns a slot that `owner` owns, or NO_SLOT if all are in use. The first two begin a stream.
 */
uint32_t slots_add_image(struct slots *slots, struct user_mailbox *mailbox, uint32_t epoch, uint32_t owner);
uint32_t slots_add_fork(struct slots *slots, uint32_t parent, bool shares_memory, uint32_t owner);
uint32_t slots_add_pages(struct slots *slots, struct user_mailbox *mailbox, uint32_t owner);

/* A space is retired when its last process leaves. */
void slots_enter(struct slots *slots, uint32_t space, uint32_t pid);
void slots_leave(struct slots *slots, uint32_t space);

/* Its owner has no more use for it. A space is retired. The ring for pages passes to the child that sends
 * them, if there is one yet. */
void slots_disown(struct slots *slots, uint32_t slot);

/* Moves every space of the first's group into the second's. */
void slots_join(struct slots *slots, uint32_t from, uint32_t to);

/* The space's ring is empty, and its writer waits. */
void slots_change_mailbox(struct slots *slots, uint32_t space, struct user_mailbox *mailbox);
