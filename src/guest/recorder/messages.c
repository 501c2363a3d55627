#include "guest/recorder/messages.h"

#include <poll.h>
#include <unistd.h>

#include "guest/recorder/threads.h"

#define LIVENESS_INTERVAL (100 * MILLISECOND)

/* A value of the arena's `closed`: the supervisor has died, and nobody has said so yet. */
#define CLOSED_UNANNOUNCED 2

/* A descriptor for the stderr that the recording began with, if writing to it would neither block nor raise
 * SIGPIPE; otherwise -1. */
static int find_error_stream(void) {
    const uint8_t *tags = thread_current()->process->output_tags;
    for (int descriptor = 0; descriptor < TAGGED_DESCRIPTORS; descriptor++) {
        struct pollfd state = {.fd = descriptor, .events = POLLOUT};
        if (tags[descriptor] == STDERR_FILENO && sys(SYS_poll, &state, 1, 0) == 1 &&
            state.revents == POLLOUT) {
            return descriptor;
        }
    }
    return -1;
}

void messages_mourn_supervisor(void) {
    static const char warning[] = "reprise: the recorder has died; the program carries on unrecorded\n";
    uint32_t state = false;
    if (!atomic_compare_exchange_strong(&ARENA->closed, &state, CLOSED_UNANNOUNCED) &&
        state != CLOSED_UNANNOUNCED) {
        return;
    }
    int descriptor = find_error_stream();
    if (descriptor >= 0 && atomic_exchange(&ARENA->closed, true) == CLOSED_UNANNOUNCED) {
        sys(SYS_write, descriptor, warning, sizeof warning - 1);
    }
}

void messages_await_supervisor(_Atomic uint32_t *word, uint32_t expected) {
    futex_wait(word, expected, LIVENESS_INTERVAL);
    messages_check_supervisor();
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
