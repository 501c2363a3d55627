/* The memory that the supervisor shares with recorded processes: the runtime's code and tables, the arena,
 * and a mailbox for each user.
 *
 * These segments are files where that can be, since a file can be handed into any namespace. Otherwise they
 * are System V's, which need no descriptor, and can be attached only in our own IPC namespace. */
#pragma once

#include "core/channel/arena.h"
#include "core/channel/mailbox.h"
#include "host/base/heap.h"

struct user_mailbox {
    uid_t user;
    int segment;
    struct mailbox *memory;
};

struct segments {
    struct tables *tables;
    struct arena *arena;
    bool are_files; /* so their ids are descriptors */
    int code_segment;
    int arena_segment;
    VECTOR(struct user_mailbox *) mailboxes; /* our own user's is the first */
};

bool segments_can_be_files(void);
bool segments_open(struct segments *segments, bool may_use_files);

/* Sends files through a socket that a process has, one to a message. */
bool segments_hand_over(pid_t pid, int socket, const int *files, size_t count);

/* Has the kernel set FUTEX_OWNER_DIED in the tables when the calling thread, the main one, ends. A pid would
 * not tell that: a zombie's still answers, and in another pid namespace it means nothing. */
void segments_mark_our_end(struct segments *segments);

/* The user that a thread acts as now. */
uid_t segments_effective_user(pid_t tid);

/* The mailbox for a thread: our own if it can act as our user, and otherwise that of its effective user.
 * Fails, with NULL, if that cannot be made. */
struct user_mailbox *segments_mailbox_for(struct segments *segments, pid_t tid);

/* Whether a thread really has a mailbox mapped. Processes of our own user are taken at their word. */
bool segments_is_user_of(const struct segments *segments, const struct user_mailbox *mailbox, pid_t tid);

/* Between these, another user may attach the code and the arena. */
void segments_admit(const struct segments *segments, uid_t user);
void segments_dismiss(const struct segments *segments);
