/* Takes messages out of a mailbox, and answers them. */
#pragma once

#include "host/record/channel/segments.h"

/* A copy of a message, which its sender can no longer change. Nothing in it has been checked. */
struct request {
    struct user_mailbox *mailbox;
    uint32_t slot;
    uint32_t pid;
    int32_t child;
    struct message message;
};

/* Takes the oldest, and returns false if there is none. The caller ends it by one of the next two. */
bool inbox_take(struct user_mailbox *mailbox, struct request *request);

/* These do nothing if the sender has ended meanwhile. */
void inbox_answer(const struct request *request, int64_t reply);
void inbox_discard(const struct request *request);

/* Wakes all who wait for an answer, so that they see that the recording has ended. */
void inbox_wake_all(const struct user_mailbox *mailbox);
