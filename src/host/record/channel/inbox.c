#include "host/record/channel/inbox.h"

static bool is_ready(const struct mailbox *memory, uint32_t slot) {
    enum message_stage stage = message_stage(memory->holds[slot]);
    return stage == STAGE_POSTED || (stage == STAGE_EXPECTING && memory->messages[slot].child != 0);
}

static uint32_t find_oldest(const struct mailbox *memory) {
    uint32_t oldest = NO_SLOT;
    for (uint32_t slot = 0; slot < MAX_MESSAGES; slot++) {
        if (is_ready(memory, slot) &&
            (oldest == NO_SLOT || memory->messages[slot].sequence < memory->messages[oldest].sequence)) {
            oldest = slot;
        }
    }
    return oldest;
}

bool inbox_take(struct user_mailbox *mailbox, struct request *request) {
    struct mailbox *memory = mailbox->memory;
    /* The second search finds an earlier message that was posted behind the first's back. */
    uint32_t slot = find_oldest(memory) == NO_SLOT ? NO_SLOT : find_oldest(memory);
    if (slot == NO_SLOT) {
        return false;
    }
    *request = (struct request){mailbox,
                                slot,
                                message_owner(memory->holds[slot]),
                                memory->messages[slot].child,
                                memory->messages[slot].message,
                                {0}};
    memory->holds[slot] = message_hold(request->pid, STAGE_TAKEN);
    return true;
}

static bool is_still_held(const struct request *request) {
    return request->mailbox->memory->holds[request->slot] == message_hold(request->pid, STAGE_TAKEN);
}

static void answer_to(const struct request *request, uint32_t pid, int64_t reply) {
    struct mailbox *memory = request->mailbox->memory;
    if (is_still_held(request)) {
        memory->messages[request->slot].reply = reply;
        memory->holds[request->slot] = message_hold(pid, STAGE_ANSWERED);
        futex_wake(&memory->holds[request->slot], INT32_MAX);
    }
}

void inbox_answer(const struct request *request, int64_t reply) {
    answer_to(request, request->pid, reply);
}

void inbox_pass_on(const struct request *request, uint32_t child) {
    answer_to(request, child, 0);
}

void inbox_discard(const struct request *request) {
    if (is_still_held(request)) {
        mailbox_free_slot(request->mailbox->memory, request->slot);
    }
}

void inbox_wake_all(const struct user_mailbox *mailbox) {
    for (uint32_t slot = 0; slot < MAX_MESSAGES; slot++) {
        if (mailbox->memory->holds[slot] != 0) {
            futex_wake(&mailbox->memory->holds[slot], INT32_MAX);
        }
    }
}
