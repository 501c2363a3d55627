/* A process that gives up its user for another also gives up that user's mailbox, before the program runs
 * again. Otherwise it could read the events of the processes that have stayed, and forge the supervisor's
 * replies to them. */
#include <sys/shm.h>
#include <sys/socket.h>

#include "guest/recorder/base/failure.h"
#include "guest/recorder/base/handover.h"
#include "guest/recorder/base/messages.h"
#include "guest/recorder/base/ring.h"
#include "guest/recorder/base/threads.h"
#include "guest/recorder/syscalls/families.h"
#include "guest/recorder/syscalls/users.h"

THREAD_PART_STORAGE(has_left_user);

struct user_ids {
    uid_t ids[3]; /* real, effective and saved */
};

static struct user_ids read_ids(void) {
    struct user_ids found = {0};
    sys(SYS_getresuid, &found.ids[0], &found.ids[1], &found.ids[2]);
    return found;
}

static bool has_id(const struct user_ids *user, uid_t id) {
    return user->ids[0] == id || user->ids[1] == id || user->ids[2] == id;
}

static bool has_lost_id(const struct user_ids *before, const struct user_ids *after) {
    return !has_id(after, 0) &&
           !(has_id(after, before->ids[0]) && has_id(after, before->ids[1]) && has_id(after, before->ids[2]));
}

/* Each thread has ids of its own, and the parent of a vfork is among these. */
static bool have_all_left(void) {
    FOR_EACH_THREAD(thread) {
        if (!*has_left_user(thread)) {
            return false;
        }
    }
    return true;
}

enum change { CHANGE_DECLINED, CHANGE_MADE, CHANGE_FAILED };

static enum change attach_mailbox(void) {
    int64_t segment = MESSAGES_ASK(MESSAGE_CHANGE_USER);
    if (segment < 0) {
        return CHANGE_DECLINED;
    }
    return sys(SYS_shmat, segment, MAILBOX_START, SHM_REMAP) == MAILBOX_START ? CHANGE_MADE : CHANGE_FAILED;
}

static enum change receive_mailbox(void) {
    int sockets[2] = {-1, -1};
    sys(SYS_socketpair, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, sockets);
    bool is_sent = MESSAGES_ASK(MESSAGE_CHANGE_USER, .value = sockets[1]) >= 0;
    sys(SYS_close, sockets[1]);
    bool is_mapped = is_sent && handover_map(sockets[0], MAILBOX_START, MAILBOX_BYTES);
    sys(SYS_close, sockets[0]);
    if (!is_sent) {
        return CHANGE_DECLINED;
    }
    return is_mapped ? CHANGE_MADE : CHANGE_FAILED;
}

static void change_mailbox(void) {
    ring_flush();
    enum change change = runtime_has_option(OPTION_SYSTEM_V) ? attach_mailbox() : receive_mailbox();
    if (change == CHANGE_MADE) {
        sys(SYS_madvise, MAILBOX_START, MAILBOX_BYTES, MADV_DONTDUMP);
    } else if (!runtime_is_recording()) {
        ring_leave_mailbox();
    } else if (change == CHANGE_FAILED) {
        runtime_fail("its new user may not map the recorder's shared memory");
    }
    FOR_EACH_THREAD(thread) {
        *has_left_user(thread) = false;
    }
}

void perform_user_change(struct call *call) {
    const struct user_ids before = read_ids();
    call_perform(call);
    const struct user_ids after = read_ids();
    *has_left_user(thread_current()) |= has_lost_id(&before, &after);
    if (have_all_left()) {
        change_mailbox();
    }
}
