/* Takes messages out of a mailbox, and answers them. */
#pragma once

#include "host/process/pid_view.h"
#include "host/record/channel/segments.h"

/* A copy of a message, which its sender can no longer change. Nothing in it has been checked. */
struct request {
    struct user_mailbox *mailbox;
    uint32_t slot;
    uint32_t pid;
    int32_t child;
    struct message message;
    struct pid_view view; /* the sender's; whoever takes the request fills it in */
};

/* Takes the oldest, and returns false if there is none. The caller ends it by one of the next two. */
bool inbox_take(struct user_mailbox *mailbox, struct request *request);

/* These do nothing if the sender has ended meanwhile. */
void inbox_answer(const struct request *request, int64_t reply);
void inbox_discard(const struct request *request);

/* Answers a MESSAGE_FORKED to the child, whose slot it then is. */
void inbox_pass_on(const struct request *request, uint32_t child);

/* Wakes all who wait for an answer, so that they see that the recording has ended. */
void inbox_wake_all(const struct user_mailbox *mailbox);
