#include "host/record/channel/segments.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <unistd.h>

#include "host/process/descriptors.h"
#include "host/process/images.h"
#include "host/process/proc_maps.h"
#include "host/process/proc_status.h"

#define READ_WRITE (S_IRUSR | S_IWUSR)
#define READ_EXECUTE (S_IRUSR | S_IXUSR)
#define ALL_READ_EXECUTE (READ_EXECUTE | S_IRGRP | S_IXGRP | S_IROTH | S_IXOTH)

/* Nobody who is handed it can change its size, or map it for writing if it is the code. */
static void *create_file(size_t size, bool is_code, int *segment) {
    *segment = memfd_create("reprise", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    void *memory = ftruncate(*segment, (off_t)size) == 0
                       ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, *segment, 0)
                       : MAP_FAILED;
    if (memory == MAP_FAILED ||
        fcntl(*segment, F_ADD_SEALS,
              F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | (is_code ? F_SEAL_FUTURE_WRITE : 0)) != 0) {
        failure_note("cannot get shared memory: %s; check ulimit -n and ulimit -v", strerror(errno));
        return NULL;
    }
    return memory;
}

/* Docker's filter refuses pidfd_getfd, and a security module may refuse code in such a file. */
bool segments_can_be_files(void) {
    struct rlimit file_size = {0};
    getrlimit(RLIMIT_FSIZE, &file_size);
    const int file = memfd_create("reprise", MFD_CLOEXEC);
    const int self = (int)sys(SYS_pidfd_open, getpid(), 0);
    const int copy = (int)sys(SYS_pidfd_getfd, self, file, 0);
    const long code = sys(SYS_mmap, 0, PAGE_BYTES, PROT_READ | PROT_EXEC, MAP_SHARED, copy, 0);
    sys(SYS_munmap, code, PAGE_BYTES);
    sys(SYS_close, copy);
    sys(SYS_close, self);
    sys(SYS_close, file);
    return file_size.rlim_cur >= MAILBOX_BYTES && !sys_failed(code);
}

static void *create_system_v(size_t size, int *segment) {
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

static void *create(const struct segments *segments, size_t size, bool is_code, int *segment) {
    return segments->are_files ? create_file(size, is_code, segment) : create_system_v(size, segment);
}

/* We keep an owner's rights all the same, as its creator. A file is only for those who are handed it. */
static void set_access(const struct segments *segments, int segment, uid_t owner, unsigned short mode) {
    if (!segments->are_files) {
        shmctl(segment, IPC_SET,
               &(struct shmid_ds){.shm_perm = {.uid = owner, .gid = getegid(), .mode = mode}});
    }
}

static struct user_mailbox *mailbox_of(struct segments *segments, uid_t user) {
    VECTOR_EACH(known, &segments->mailboxes) {
        if ((*known)->user == user) {
            return *known;
        }
    }
    struct user_mailbox mailbox = {.user = user};
    if ((mailbox.memory = create(segments, MAILBOX_BYTES, false, &mailbox.segment)) == NULL) {
        return NULL;
    }
    set_access(segments, mailbox.segment, user, READ_WRITE);
    return VECTOR_PUSH(&segments->mailboxes, heap_copy(&mailbox, sizeof mailbox));
}

bool segments_open(struct segments *segments, bool may_use_files) {
    segments->are_files = may_use_files && segments_can_be_files();
    uint8_t *code = create(segments, CODE_SEGMENT_BYTES, true, &segments->code_segment);
    if (code == NULL ||
        (segments->arena = create(segments, ARENA_BYTES, false, &segments->arena_segment)) == NULL) {
        return false;
    }
    memcpy(code, recorder_image, IMAGE_BYTES(recorder_image));
    segments->tables = (struct tables *)(code + RUNTIME_CODE_BYTES);
    set_access(segments, segments->code_segment, geteuid(), READ_EXECUTE);
    return mailbox_of(segments, geteuid()) != NULL;
}

static bool send_file(int socket, int file) {
    union {
        struct cmsghdr header;
        uint8_t bytes[CMSG_SPACE(sizeof file)];
    } control = {
        .header = {.cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), &file, sizeof file);
    const struct msghdr message = {.msg_control = &control, .msg_controllen = sizeof control};
    return sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL) == 0;
}

bool segments_hand_over(pid_t pid, int socket, const int *files, size_t count) {
    const int local = descriptors_copy(pid, socket);
    size_t sent = 0;
    while (sent < count && send_file(local, files[sent])) {
        sent++;
    }
    const int error = local < 0 ? -local : errno;
    sys(SYS_close, local);
    return sent == count ||
           failure("it cannot be handed the recorder's shared memory: %s; try --without memfd",
                   strerror(error));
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
    struct stat file = {.st_ino = (ino_t)mailbox->segment};
    if (segments->are_files) {
        fstat(mailbox->segment, &file);
    }
    struct proc_maps maps;
    bool is_mapped = false;
    proc_maps_read(directory, &maps);
    VECTOR_EACH(found, &maps.mappings) {
        is_mapped |= found->start == MAILBOX_START && found->inode == file.st_ino &&
                     (!segments->are_files || found->device == file.st_dev);
    }
    proc_maps_free(&maps);
    sys(SYS_close, directory);
    return is_mapped;
}

/* An owner could make the code writable, so that is never given away. */
void segments_admit(const struct segments *segments, uid_t user) {
    set_access(segments, segments->code_segment, geteuid(), ALL_READ_EXECUTE);
    set_access(segments, segments->arena_segment, user, READ_WRITE);
}

void segments_dismiss(const struct segments *segments) {
    set_access(segments, segments->code_segment, geteuid(), READ_EXECUTE);
    set_access(segments, segments->arena_segment, geteuid(), READ_WRITE);
}
