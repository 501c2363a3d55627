// One thread serves a FUSE file system, on which another makes every kind of file call.
#include "support/thread.h"

#include <dirent.h>
#include <linux/fuse.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/uio.h>
#include <sys/xattr.h>

#define ASK_SECRET _IOR('t', 1, int)
#define FILE_NODE 2

static int device;
static atomic_int is_serving;
static int secret;
static unsigned requests;

// Nothing may be cached, so that each call comes to the server.
static struct fuse_attr attributes_of(uint64_t node) {
    return (struct fuse_attr){.ino = node,
                              .size = sizeof secret,
                              .mode = (node == FILE_NODE ? S_IFREG : S_IFDIR) | 0700,
                              .nlink = 1};
}

static void reply(const struct fuse_in_header *request, int error, const void *body, size_t size) {
    struct fuse_out_header header = {(uint32_t)(sizeof header + size), -error, request->unique};
    const struct iovec parts[] = {{&header, sizeof header}, {(void *)body, size}};
    // A release is answered after close has returned, which may be after the unmounting.
    CHECK(writev(device, parts, COUNT(parts)) == header.len || request->opcode == FUSE_RELEASE);
}

#define REPLY(type, ...) reply(request, 0, &(type){__VA_ARGS__}, sizeof(type))

static void answer(const struct fuse_in_header *request, const void *body) {
    struct control_reply {
        struct fuse_ioctl_out header;
        int value;
    };
    switch (request->opcode) {
    case FUSE_INIT:
        REPLY(struct fuse_init_out, .major = FUSE_KERNEL_VERSION, .minor = 31, .flags = FUSE_POSIX_LOCKS,
              .max_write = 4096);
        break;
    case FUSE_LOOKUP:
        REPLY(struct fuse_entry_out, .nodeid = FILE_NODE, .attr = attributes_of(FILE_NODE));
        break;
    case FUSE_GETATTR:
    case FUSE_SETATTR:
        REPLY(struct fuse_attr_out, .attr = attributes_of(request->nodeid));
        break;
    case FUSE_OPEN:
    case FUSE_OPENDIR:
        REPLY(struct fuse_open_out, .open_flags = FOPEN_DIRECT_IO);
        break;
    case FUSE_GETXATTR:
        // A security module may ask for attributes of its own.
        if (strcmp((const char *)body + sizeof(struct fuse_getxattr_in), "user.note") != 0) {
            reply(request, ENODATA, NULL, 0);
            break;
        }
        __attribute__((fallthrough));
    case FUSE_READ:
        REPLY(int, secret);
        break;
    case FUSE_WRITE:
        REPLY(struct fuse_write_out, .size = ((const struct fuse_write_in *)body)->size);
        break;
    case FUSE_STATFS:
        REPLY(struct fuse_statfs_out, .st.files = (uint64_t)secret);
        break;
    case FUSE_IOCTL:
        REPLY(struct control_reply, .value = secret);
        break;
    case FUSE_GETLK:
        REPLY(struct fuse_lk_out, .lk.type = F_UNLCK);
        break;
    case FUSE_LSEEK:
        REPLY(struct fuse_lseek_out, 1);
        break;
    case FUSE_FORGET:
    case FUSE_BATCH_FORGET:
    case FUSE_INTERRUPT:
        break;
    default:
        reply(request, request->opcode > FUSE_LSEEK ? ENOSYS : 0, NULL, 0);
    }
}

// The device is in this thread's table alone. If the test is killed, that ends the calls that wait for it.
THREAD(serve) {
    static _Alignas(8) char request[2 * FUSE_MIN_READ_BUFFER];
    CHECK(unshare(CLONE_FILES) == 0);
    is_serving = true;
    while (read(device, request, sizeof request) > 0) {
        requests++;
        answer((struct fuse_in_header *)request, request + sizeof(struct fuse_in_header));
    }
    return NULL;
}

static void use_names(void) {
    struct stat status;
    struct statfs system;
    int value = 0;
    CHECK(stat("served/file", &status) == 0 && status.st_ino == FILE_NODE);
    CHECK(statfs("served", &system) == 0 && system.f_files == (unsigned)secret);
    CHECK(getxattr("served/file", "user.note", &value, sizeof value) == sizeof value && value == secret);
    CHECK(setxattr("served/file", "user.note", "", 0, 0) == 0 && access("served/file", R_OK) == 0);
    CHECK(chmod("served/file", 0600) == 0 && utimensat(AT_FDCWD, "served/file", NULL, 0) == 0);
    CHECK(truncate("served/file", 1) == 0 && inotify_add_watch(inotify_init(), "served/file", IN_OPEN) >= 0);
    CHECK(chdir("served") == 0 && unlink("file") == 0 && chdir("..") == 0);
    DIR *directory = opendir("served");
    CHECK(directory != NULL && readdir(directory) == NULL && closedir(directory) == 0);
}

static void use_descriptor(void) {
    static int large[1 << 15];
    struct stat status;
    struct flock lock = {.l_type = F_WRLCK};
    int value = 0;
    int fd = open("served/file", O_RDWR);
    CHECK(fd >= 0 && fstat(fd, &status) == 0 && read(fd, large, sizeof large) == sizeof value &&
          *large == secret);
    CHECK(write(fd, "x", 1) == 1 && pwrite(fd, "x", 1, 0) == 1 && fsync(fd) == 0);
    CHECK(ftruncate(fd, 2) == 0 && fallocate(fd, 0, 0, 8) == 0);
    CHECK(lseek(fd, 0, SEEK_END) == sizeof secret && lseek(fd, 0, SEEK_DATA) == 1);
    CHECK(sendfile(fd, create_file("local", 1), NULL, 1) == 1);
    CHECK(ioctl(fd, ASK_SECRET, &value) == 0 && value == secret);
    CHECK(fcntl(fd, F_SETLK, &lock) == 0 && fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type == F_UNLCK);
    CHECK(dup2(STDIN_FILENO, dup(fd)) >= 0 && close(fd) == 0);
}

int main(void) {
    char options[64];
    secret = random_value();
    device = open("/dev/fuse", O_RDWR);
    snprintf(options, sizeof options, "fd=%d,rootmode=40000,user_id=%u,group_id=%u", device, getuid(),
             getgid());
    CHECK(mkdir("served", 0700) == 0);
    skip_unless(device >= 0 && unshare(CLONE_NEWNS) == 0 &&
                    mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
                    mount("test", "served", "fuse", 0, options) == 0,
                "the right to mount with FUSE");
    pthread_t server = start_thread(serve, 0);
    spin_until(&is_serving, true);
    CHECK(close(device) == 0);
    use_names();
    use_descriptor();
    CHECK(umount2("served", MNT_FORCE | MNT_DETACH) == 0);
    join_thread(server);
    SAY("%u requests for %d", requests, secret);
}
