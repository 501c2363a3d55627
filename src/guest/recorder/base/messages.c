#include "guest/recorder/base/messages.h"

#include <poll.h>
#include <unistd.h>

#define LIVENESS_INTERVAL (100 * MILLISECOND)
#define REMEMBERED_WARNINGS 13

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

void messages_announce_death(void) {
    static const char warning[] = "reprise: the recorder has died; the program carries on unrecorded\n";
    int descriptor = TABLES->is_closed || ARENA->has_announced_death ? -1 : find_error_stream();
    if (descriptor >= 0 && !atomic_exchange(&ARENA->has_announced_death, true)) {
        sys(SYS_write, descriptor, warning, sizeof warning - 1);
    }
}

void messages_await_supervisor(_Atomic uint32_t *word, uint32_t expected) {
    futex_wait(word, expected, LIVENESS_INTERVAL);
    messages_check_supervisor();
}

static uint32_t own_hold(enum message_stage stage) {
    return message_hold(thread_current()->process->outer_pid, stage);
}

static uint32_t take_slot(void) {
    while (runtime_is_recording()) {
        bool has_asked = MAILBOX->slots_are_wanted;
        for (uint32_t slot = 0; slot < MAX_MESSAGES; slot++) {
            uint32_t expected = 0;
            if (atomic_compare_exchange_strong(&MAILBOX->holds[slot], &expected, own_hold(STAGE_WRITING))) {
                return slot;
            }
        }
        if (has_asked) {
            messages_await_supervisor(&MAILBOX->slots_are_wanted, true);
        } else {
            MAILBOX->slots_are_wanted = true;
        }
    }
    return NO_SLOT;
}

static uint32_t write_slot(const struct message *message, enum message_stage stage) {
    uint32_t slot = take_slot();
    if (slot != NO_SLOT) {
        struct message_slot *filled = &MAILBOX->messages[slot];
        filled->message = *message;
        filled->message.tid = thread_current()->outer_tid;
        filled->message.space = runtime.slot;
        filled->child = 0;
        filled->sequence = ++MAILBOX->last_message;
        MAILBOX->holds[slot] = own_hold(stage);
    }
    return slot;
}

static uint32_t send(const struct message *message) {
    uint32_t slot = write_slot(message, STAGE_POSTED);
    if (slot != NO_SLOT) {
        arena_ring_bell(&ARENA->message_bell);
    }
    return slot;
}

void messages_post(enum message_kind kind, int64_t value) {
    send(&(struct message){.kind = kind, .value = value});
}

void messages_leave(const struct message *message) {
    const uint32_t slot = write_slot(message, STAGE_POSTED);
    if (slot != NO_SLOT && slot % (MAX_MESSAGES / 4) == MAX_MESSAGES / 4 - 1) {
        arena_ring_bell(&ARENA->message_bell); /* before the slots run out */
    }
}

void messages_warn(enum warning warning, uint64_t detail) {
    /* The supervisor enters each once for a process; this only spares it a flood. */
    static struct sent_warning {
        uint64_t detail;
        uint32_t warning;
        uint32_t pid;
    } sent[REMEMBERED_WARNINGS];
    struct sent_warning *last = &sent[(detail + warning) % REMEMBERED_WARNINGS];
    uint32_t pid = thread_current()->process->outer_pid;
    if (last->pid != pid || last->warning != warning || last->detail != detail) {
        *last = (struct sent_warning){detail, warning, pid};
        send(&(struct message){
            .kind = MESSAGE_WARNING, .value = warning, .detail = detail, .end = ARENA->last_event});
    }
}

int64_t messages_ask(const struct message *request) {
    uint32_t slot = send(request);
    if (slot == NO_SLOT) {
        return -1;
    }
    for (uint32_t hold; (hold = MAILBOX->holds[slot]) != own_hold(STAGE_ANSWERED);) {
        if (!runtime_is_recording() || message_owner(hold) != thread_current()->process->outer_pid) {
            return -1;
        }
        messages_await_supervisor(&MAILBOX->holds[slot], hold);
    }
    int64_t reply = MAILBOX->messages[slot].reply;
    mailbox_free_slot(MAILBOX, slot);
    return reply;
}

struct birth messages_expect_child(uint32_t space, bool is_nested) {
    const struct message message = {
        .kind = MESSAGE_FORKED, .value = space, .detail = ARENA->last_event, .end = is_nested};
    uint32_t slot = write_slot(&message, STAGE_EXPECTING);
    return slot == NO_SLOT
               ? (struct birth){0}
               : (struct birth){&MAILBOX->messages[slot].child, slot, MAILBOX->messages[slot].sequence};
}

bool messages_still_expects(const struct birth *birth) {
    return *birth->child == 0 && MAILBOX->holds[birth->slot] == own_hold(STAGE_EXPECTING) &&
           MAILBOX->messages[birth->slot].sequence == birth->sequence;
}

int64_t messages_await_own_id(const struct birth *birth) {
    arena_ring_bell(&ARENA->message_bell);
    while (birth->child != NULL && runtime_is_recording()) {
        const uint32_t hold = MAILBOX->holds[birth->slot];
        if (hold == 0 || MAILBOX->messages[birth->slot].sequence != birth->sequence) {
            break;
        }
        if (message_stage(hold) == STAGE_ANSWERED) {
            mailbox_free_slot(MAILBOX, birth->slot);
            return message_owner(hold);
        }
        messages_await_supervisor(&MAILBOX->holds[birth->slot], hold);
    }
    return -1;
}
