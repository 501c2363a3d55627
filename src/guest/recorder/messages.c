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

static uint32_t send(struct message message) {
    uint32_t slot = claim_slot();
    if (slot == NO_SLOT) {
        return NO_SLOT;
    }
    message.pid = thread_current()->process->pid;
    message.tid = thread_current()->tid;
    message.space = runtime.space_index;
    ARENA->messages[slot].message = message;
    ARENA->messages[slot].sequence = ++ARENA->last_message;
    ARENA->message_states[slot] = SLOT_POSTED;
    arena_ring_bell(&ARENA->message_bell);
    return slot;
}

void messages_post(enum message_kind kind, int64_t value) {
    send((struct message){.kind = kind, .value = value});
}

void messages_post_forked(uint32_t parent, uint64_t born_after) {
    send((struct message){.kind = MESSAGE_FORKED, .value = parent, .detail = born_after});
}

void messages_post_sharing(struct inode_key key) {
    send((struct message){.kind = MESSAGE_SHARING, .value = (int64_t)key.device, .detail = key.inode});
}

void messages_warn(enum warning warning, uint64_t detail) {
    /* The supervisor prints each once; this only spares it a flood. */
    static uint64_t last_sent;
    uint64_t key = detail << 8 | (warning + 1);
    if (key != last_sent) {
        last_sent = key;
        send((struct message){.kind = MESSAGE_WARNING, .value = warning, .detail = detail});
    }
}

static int64_t await_reply(uint32_t slot) {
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

int64_t messages_ask(enum message_kind kind, int64_t value, const struct inheritance *inherited) {
    struct message message = {.kind = kind, .value = value};
    if (inherited != NULL) {
        message.inherited = *inherited;
    }
    return await_reply(send(message));
}

int64_t messages_ask_for_clone(int descriptor, uint64_t start, uint64_t end) {
    return await_reply(
        send((struct message){.kind = MESSAGE_CLONE_FILE, .value = descriptor, .detail = start, .end = end}));
}
