#include "host/record/channel/segments.h"

#include <errno.h>
#include <sys/shm.h>
#include <unistd.h>

#include "host/process/images.h"
#include "host/process/proc_maps.h"
#include "host/process/proc_status.h"

#define READ_WRITE (S_IRUSR | S_IWUSR)
#define READ_EXECUTE (S_IRUSR | S_IXUSR)
#define ALL_READ_EXECUTE (READ_EXECUTE | S_IRGRP | S_IXGRP | S_IROTH | S_IXOTH)

static void *create(size_t size, int *segment) {
    *segment = shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | READ_WRITE);
    void *memory = *segment < 0 ? MAP_FAILED : shmat(*segment, NULL, 0);
    int error = errno;
    /* Linux lets processes attach it until the last one has gone, and then nothing is left behind. */
    shmctl(*segment, IPC_RMID, NULL);
    if (memory == MAP_FAILED) {
        failure_note(
            "cannot get System V shared memory: %s; check kernel.shmmax, kernel.shmall and ulimit -v",
            strerror(error));
        return NULL;
    }
    return memory;
}

/* We keep an owner's rights all the same, as its creator. */
static void set_access(int segment, uid_t owner, unsigned short mode) {
    shmctl(segment, IPC_SET, &(struct shmid_ds){.shm_perm = {.uid = owner, .gid = getegid(), .mode = mode}});
}

static struct user_mailbox *mailbox_of(struct segments *segments, uid_t user) {
    VECTOR_EACH(known, &segments->mailboxes) {
        if ((*known)->user == user) {
            return *known;
        }
    }
    struct user_mailbox mailbox = {.user = user};
    if ((mailbox.memory = create(MAILBOX_BYTES, &mailbox.segment)) == NULL) {
        return NULL;
    }
    set_access(mailbox.segment, user, READ_WRITE);
    return VECTOR_PUSH(&segments->mailboxes, heap_copy(&mailbox, sizeof mailbox));
}

bool segments_open(struct segments *segments) {
    uint8_t *code = create(ARENA_START - RUNTIME_CODE, &segments->code_segment);
    if (code == NULL ||
        (segments->arena = create(MAILBOX_START - ARENA_START, &segments->arena_segment)) == NULL) {
        return false;
    }
    memcpy(code, recorder_image, IMAGE_BYTES(recorder_image));
    segments->tables = (struct tables *)(code + RUNTIME_CODE_BYTES);
    set_access(segments->code_segment, geteuid(), READ_EXECUTE);
    return mailbox_of(segments, geteuid()) != NULL;
}

/* To the kernel the word is a robust futex, which the thread whose id it holds has locked. This list replaces
 * libc's, which is empty, as the supervisor has no robust mutexes. */
void segments_mark_our_end(struct segments *segments) {
    static struct robust_list entry;
    static struct robust_list_head head;
    entry.next = &head.list;
    head.list.next = &entry;
    head.futex_offset = (long)(as_address(&segments->tables->supervisor) - as_address(&entry));
    sys(SYS_set_robust_list, &head, sizeof head);
}

/* One that has gone is taken to be ours. */
uid_t segments_effective_user(pid_t tid) {
    int directory = proc_status_open_directory(tid);
    struct stat status = {.st_uid = geteuid()};
    fstat(directory, &status);
    sys(SYS_close, directory);
    return status.st_uid;
}

/* By its real, effective or saved id. */
static bool can_act_as(pid_t tid, uid_t user) {
    char *status = proc_status_read(tid);
    char *id = (char *)proc_status_field(status, "Uid");
    bool is_found = false;
    for (int index = 0; index < 3 && *id != '\0'; index++) {
        is_found |= strtoul(id, &id, 10) == user;
    }
    free(status);
    return is_found;
}

struct user_mailbox *segments_mailbox_for(struct segments *segments, pid_t tid) {
    uid_t user = segments_effective_user(tid);
    return mailbox_of(segments, user == geteuid() || can_act_as(tid, geteuid()) ? geteuid() : user);
}

bool segments_is_user_of(const struct segments *segments, const struct user_mailbox *mailbox, pid_t tid) {
    if (mailbox == segments->mailboxes.items[0]) {
        return true;
    }
    int directory = proc_status_open_directory(tid);
    struct proc_maps maps;
    bool is_mapped = false;
    proc_maps_read(directory, &maps);
    VECTOR_EACH(found, &maps.mappings) {
        is_mapped |= found->start == MAILBOX_START && found->inode == (uint64_t)mailbox->segment;
    }
    proc_maps_free(&maps);
    sys(SYS_close, directory);
    return is_mapped;
}

/* An owner could make the code writable, so that is never given away. */
void segments_admit(const struct segments *segments, uid_t user) {
    set_access(segments->code_segment, geteuid(), ALL_READ_EXECUTE);
    set_access(segments->arena_segment, user, READ_WRITE);
}

void segments_dismiss(const struct segments *segments) {
    set_access(segments->code_segment, geteuid(), READ_EXECUTE);
    set_access(segments->arena_segment, geteuid(), READ_WRITE);
}
