#include "guest/recorder/syscalls/files.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/statfs.h>

#include "guest/recorder/async/async.h"
#include "guest/recorder/base/timers.h"
#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/syscalls/buffers.h"
#include "guest/recorder/syscalls/families.h"

#define STATX_UNIQUE_MOUNT_ID 0x4000U

/* For each of the first descriptors, the process in which it is known to lack O_DIRECT. */
static uint32_t buffered_in[1024];

struct mount {
    uint64_t id;
    uint64_t device;
    bool has_server;
};

static struct mount mounts[16];

static long examine_cached(uint64_t descriptor, struct statx *found) {
    return sys(SYS_statx, descriptor, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
               STATX_BASIC_STATS | STATX_UNIQUE_MOUNT_ID, found);
}

static uint64_t device_number(uint64_t major, uint64_t minor) {
    return (minor & 0xff) | major << 8 | (minor & ~0xffUL) << 12;
}

static struct timespec time_of(struct statx_timestamp time) {
    return (struct timespec){time.tv_sec, time.tv_nsec};
}

/* The mount of the file that the thread last examined. */
THREAD_PART(uint64_t, examined_mount);
THREAD_PART_STORAGE(examined_mount);

long files_examine(uint64_t descriptor, struct stat *status) {
    struct statx found;
    /* statx would take AT_FDCWD for the working directory. */
    if (!turn_is_shared() || (int)descriptor < 0 || examine_cached(descriptor, &found) != 0) {
        return sys(SYS_fstat, descriptor, status);
    }
    *examined_mount(thread_current()) = found.stx_mnt_id;
    *status = (struct stat){.st_dev = device_number(found.stx_dev_major, found.stx_dev_minor),
                            .st_ino = found.stx_ino,
                            .st_nlink = found.stx_nlink,
                            .st_mode = found.stx_mode,
                            .st_uid = found.stx_uid,
                            .st_gid = found.stx_gid,
                            .st_rdev = device_number(found.stx_rdev_major, found.stx_rdev_minor),
                            .st_size = (off_t)found.stx_size,
                            .st_blksize = found.stx_blksize,
                            .st_blocks = (blkcnt_t)found.stx_blocks,
                            .st_atim = time_of(found.stx_atime),
                            .st_mtim = time_of(found.stx_mtime),
                            .st_ctim = time_of(found.stx_ctime)};
    return 0;
}

static bool has_server(const struct statfs *system) {
    static const uint32_t kinds[] = {FUSE_SUPER_MAGIC, NFS_SUPER_MAGIC,  CIFS_SUPER_MAGIC, SMB2_SUPER_MAGIC,
                                     CEPH_SUPER_MAGIC, CODA_SUPER_MAGIC, AFS_FS_MAGIC,     V9FS_MAGIC};
    for (size_t index = 0; index < COUNT_OF(kinds); index++) {
        if (system->f_type == kinds[index]) {
            return true;
        }
    }
    return false;
}

bool files_may_stall(uint64_t descriptor, const struct stat *status) {
    if (!(S_ISREG(status->st_mode) || S_ISDIR(status->st_mode)) || !turn_is_shared()) {
        return false;
    }
    uint64_t id = *examined_mount(thread_current());
    struct mount *mount = &mounts[id % COUNT_OF(mounts)];
    if (mount->id == id && mount->device == status->st_dev) {
        return mount->has_server;
    }
    /* Even this is a question for the server, which need not answer it. */
    struct statfs system;
    call_give_up_token();
    long result = sys(SYS_fstatfs, descriptor, &system);
    turn_begin();
    if (result != 0) {
        return true;
    }
    *mount = (struct mount){id, status->st_dev, has_server(&system)};
    return mount->has_server;
}

bool files_examine_path(uint64_t path, struct stat *status) {
    if (!turn_is_shared()) {
        sys(SYS_stat, path, status);
        return false;
    }
    struct statfs system;
    call_give_up_token();
    bool may_stall =
        sys(SYS_stat, path, status) == 0 && (sys(SYS_statfs, path, &system) != 0 || has_server(&system));
    turn_begin();
    return may_stall;
}

void files_note_flags(uint64_t descriptor, uint64_t flags) {
    if ((uint32_t)descriptor < COUNT_OF(buffered_in)) {
        buffered_in[(uint32_t)descriptor] = flags & O_DIRECT ? 0 : thread_current()->process->outer_pid;
    }
}

bool files_is_direct(uint64_t descriptor) {
    if ((uint32_t)descriptor < COUNT_OF(buffered_in) &&
        buffered_in[(uint32_t)descriptor] == thread_current()->process->outer_pid) {
        return false;
    }
    long flags = sys(SYS_fcntl, descriptor, F_GETFL);
    if (flags >= 0) {
        files_note_flags(descriptor, (uint64_t)flags);
    }
    return flags >= 0 && (flags & O_DIRECT);
}

void files_forget(uint32_t first, uint32_t last) {
    for (uint32_t descriptor = first; descriptor <= last && descriptor < COUNT_OF(buffered_in);
         descriptor++) {
        buffered_in[descriptor] = 0;
    }
}

/* Also for close_range, dup2 and dup3. The alarm would cut a socket's lingering short. */
void perform_close(struct call *call) {
    bool is_duplicate = call->number == SYS_dup2 || call->number == SYS_dup3;
    uint32_t first = (uint32_t)call->argument[is_duplicate];
    uint32_t last = call->number == SYS_close_range ? (uint32_t)call->argument[1] : first;
    timers_cancel_alarm();
    call_perform(call);
    files_forget(first, last);
    if (async_is_used()) {
        async_forget_descriptors(first, last);
    }
}

/* The buffer is named in a structure that later kernels may extend. */
void perform_getxattrat(struct call *call) {
    struct {
        uint64_t value;
        uint32_t size;
        uint32_t flags;
    } *request = buffers_allocate(call, PAGE_BYTES);
    uint64_t size = call->argument[5];
    if (size >= sizeof *request && size <= PAGE_BYTES && user_read(request, call->argument[4], size)) {
        call->argument[4] = as_address(request);
        buffers_declare(call, &request->value, request->size, EXTENT_RESULT);
    }
    call_perform(call);
}
