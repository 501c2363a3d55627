#include "guest/recorder/messages.h"

#include <errno.h>

#include "guest/recorder/threads.h"

#define LIVENESS_INTERVAL (100 * MILLISECOND)

void messages_await_supervisor(_Atomic uint32_t *word, uint32_t expected) {
    if (futex_wait(word, expected, LIVENESS_INTERVAL) != 0 && !thread_current()->process->is_foreign &&
        sys(SYS_kill, ARENA->supervisor, 0) == -ESRCH) {
        ARENA->closed = true;
    }
}

static uint32_t claim_slot(void) {
    while (runtime_is_recording() && !thread_current()->process->is_foreign) {
        for (uint32_t slot = 0; slot < MAX_MESSAGES; slot++) {
            uint32_t expected = SLOT_FREE;
            if (atomic_compare_exchange_strong(&ARENA->message_states[slot], &expected, SLOT_CLAIMED)) {
                return slot;
            }
        }
        messages_await_supervisor(&ARENA->message_states[0], SLOT_POSTED);
    }
    return NO_SLOT;
}

static uint32_t send(enum message_kind kind, int64_t value, uint64_t detail,
                     const struct inheritance *inherited) {
    uint32_t slot = claim_slot();
    if (slot == NO_SLOT) {
        return NO_SLOT;
    }
    const struct thread *thread = thread_current();
    struct message *message = &ARENA->messages[slot].message;
    *message =
        (struct message){kind, thread->process->pid, thread->tid, runtime.space_index, value, detail, {0}};
    if (inherited != NULL) {
        message->inherited = *inherited;
    }
    ARENA->messages[slot].sequence = ++ARENA->last_message;
    ARENA->message_states[slot] = SLOT_POSTED;
    arena_ring_bell(&ARENA->message_bell);
    return slot;
}

void messages_post(enum message_kind kind, int64_t value) {
    send(kind, value, 0, NULL);
}

void messages_post_sharing(struct inode_key key) {
    send(MESSAGE_SHARING, (int64_t)key.device, key.inode, NULL);
}

void messages_warn(enum warning warning, uint64_t detail) {
    /* The supervisor prints each once; this only spares it a flood. */
    static uint64_t last_sent;
    uint64_t key = detail << 8 | (warning + 1);
    if (key != last_sent) {
        last_sent = key;
        send(MESSAGE_WARNING, warning, detail, NULL);
    }
}

int64_t messages_ask(enum message_kind kind, int64_t value, const struct inheritance *inherited) {
    uint32_t slot = send(kind, value, 0, inherited);
    if (slot == NO_SLOT) {
        return -1;
    }
    _Atomic uint32_t *state = &ARENA->message_states[slot];
    while (*state == SLOT_POSTED && runtime_is_recording()) {
        messages_await_supervisor(state, SLOT_POSTED);
    }
    if (*state != SLOT_ANSWERED) {
        return -1;
    }
    int64_t reply = ARENA->messages[slot].reply;
    *state = SLOT_FREE;
    return reply;
}
