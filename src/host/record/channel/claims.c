#include "host/record/channel/claims.h"

static void release_messages(struct mailbox *mailbox, uint32_t pid) {
    for (uint32_t slot = 0; slot < MAX_MESSAGES; slot++) {
        if (message_owner(mailbox->holds[slot]) == pid) {
            mailbox_free_slot(mailbox, slot);
        }
    }
    for (size_t index = 0; index < MAX_EXCHANGES; index++) {
        if (mailbox->exchange_holders[index] == pid) {
            mailbox->exchange_holders[index] = 0;
        }
    }
}

/* What it wrote to shared memory since its last event is in no trace. */
static void release_token(const struct segments *segments, uint32_t group) {
    for (uint32_t slot = 0; slot < segments->tables->space_limit; slot++) {
        if (segments->tables->spaces[slot].group == group) {
            segments->arena->sharing[slot].shared_memory_unknown = true;
        }
    }
    segments->arena->groups[group].token = 0;
    futex_wake(&segments->arena->groups[group].token, INT32_MAX);
}

void claims_release(struct slots *slots, uint32_t pid) {
    const struct segments *segments = slots->segments;
    struct arena *arena = segments->arena;
    VECTOR_EACH(mailbox, &segments->mailboxes) {
        release_messages((*mailbox)->memory, pid);
    }
    for (uint32_t index = 0; index < segments->tables->space_limit; index++) {
        if (slots->all[index].owner == pid) {
            slots_disown(slots, index);
        }
        if ((arena->groups[index].token & HOLDER_MASK) == pid) {
            release_token(segments, index);
        }
    }
    for (size_t index = 0; index < MAX_WAITERS; index++) {
        if (waiter_pid(arena->waiters[index]) == pid) {
            arena->waiters[index] = 0;
        }
    }
    for (size_t index = 0; index < COUNT_OF(arena->output_locks); index++) {
        if ((arena->output_locks[index] & HOLDER_MASK) == pid) {
            arena->output_locks[index] = 0;
            futex_wake(&arena->output_locks[index], INT32_MAX);
        }
    }
}
