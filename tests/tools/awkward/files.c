// Reading, waiting for descriptors, and asking about files.
#include "awkward.h"

#include <linux/fiemap.h>
#include <linux/fs.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/uio.h>
#include <sys/xattr.h>

#define SYS_getxattrat 464
#define FILE_BYTES (PAGE + 700)

void prepare_files(void) {
    if (mkdir("tree", 0700) != 0) {
        return;
    }
    int file = create_file("tree/file", 0);
    CHECK(write(file, payload, FILE_BYTES) == FILE_BYTES && fsync(file) == 0);
    fsetxattr(file, "user.note", payload, 130, 0);
    CHECK(close(file) == 0 && symlink("a/target/of/some/length", "tree/link") == 0);
    CHECK(mkdir("tree/a-directory-with-a-long-name", 0700) == 0);
}

static long choose_path(void) {
    return CHOOSE_FROM((long)"tree/file", (long)"tree/file", (long)"tree/link", (long)"tree",
                       (long)"missing");
}

// Two writes make two chunks in the kernel, so that a read can fault in the second.
static int filled(const int ends[2]) {
    temporary(ends[1]);
    for (size_t chunks = choose(3); chunks > 0; chunks--) {
        size_t size = choose_length();
        CHECK(write(ends[1], payload + chunks, size) == (ssize_t)size);
    }
    return temporary(ends[0]);
}

static int open_file(int flags) {
    int fd = temporary(open("tree/file", O_RDONLY | flags));
    lseek(fd, CHOOSE_FROM(0, 0, 3, PAGE, PAGE, PAGE + 512, FILE_BYTES), SEEK_SET);
    return fd;
}

// Something to read from, which never blocks.
static int choose_source(void) {
    int ends[2];
    switch (choose(8)) {
    case 0:
    case 1:
        CHECK(pipe2(ends, O_NONBLOCK | (int)choose_flags(O_DIRECT)) == 0);
        return filled(ends);
    case 2:
        CHECK(socketpair(AF_UNIX, (int)CHOOSE_FROM(SOCK_STREAM, SOCK_DGRAM) | SOCK_NONBLOCK, 0, ends) == 0);
        return filled(ends);
    case 3:
        return temporary(choose(2) ? eventfd((unsigned)choose(3), EFD_NONBLOCK)
                                   : open("/dev/zero", O_RDONLY));
    case 4:
    case 5:
        return open_file(O_DIRECT);
    default:
        return open_file(0);
    }
}

static void observe_source(int fd) {
    int left = -1;
    ioctl(fd, FIONREAD, &left);
    observe("left", left);
}

static void read_plainly(void) {
    int fd = choose_source();
    size_t size = choose_length();
    long buffer = (long)place(size);
    long claimed = choose(16) == 0 ? CHOOSE_FROM(3 * PAGE, 1L << 31, 1L << 47, -1) : (long)size;
    choose(3) ? ATTEMPT(read, fd, buffer, claimed)
              : ATTEMPT(pread64, fd, buffer, claimed, CHOOSE_FROM(0, PAGE, -1));
    observe_source(fd);
}

static void read_vector(void) {
    int fd = choose_source();
    size_t count = choose(5);
    long vector = (long)place_vector(count);
    if (choose(2)) {
        ATTEMPT(readv, fd, vector, choose(16) == 0 ? CHOOSE_FROM(-1, UIO_MAXIOV + 1) : (long)count);
    } else {
        long offset = CHOOSE_FROM(-1, 0, PAGE);
        ATTEMPT(preadv2, fd, vector, (long)count, offset, 0, choose_flags(RWF_DSYNC | RWF_APPEND | 1 << 20));
    }
    observe_source(fd);
}

static void read_events(void) {
    int watcher = temporary(inotify_init1(IN_NONBLOCK));
    CHECK(inotify_add_watch(watcher, "tree", IN_OPEN) >= 0);
    open_file(0);
    size_t size = choose_length();
    ATTEMPT(read, watcher, (long)place(size), (long)size);
    observe_source(watcher);
}

static void transfer(void) {
    struct pipe_ends ends = make_pipe();
    temporary(ends.read);
    temporary(ends.write);
    int file = open_file(0);
    long offset = (long)PLACE_VALUE(off_t, (off_t)choose(FILE_BYTES));
    long size = (long)choose_length();
    choose(2) ? ATTEMPT(sendfile, ends.write, file, offset, size)
              : ATTEMPT(splice, file, offset, ends.write, 0, size);
    size_t count = choose(4);
    ATTEMPT(vmsplice, ends.read, (long)place_vector(count), (long)count, SPLICE_F_NONBLOCK);
    observe_source(ends.read);
}

static void list_directory(void) {
    int fd = temporary(open("tree", O_RDONLY));
    size_t size = choose_length();
    long buffer = (long)place(size);
    choose(2) ? ATTEMPT(getdents64, fd, buffer, (long)size) : ATTEMPT(getdents, fd, buffer, (long)size);
    observe("rest", syscall(SYS_getdents64, fd, (char[PAGE]){0}, PAGE));
}

static void read_names(void) {
    size_t size = choose_length();
    long buffer = (long)place(size);
    long path = choose_path();
    switch (choose(5)) {
    case 0:
        ATTEMPT(readlink, path, buffer, choose(8) == 0 ? -1 : (long)size);
        break;
    case 1:
        ATTEMPT(getcwd, buffer, (long)size);
        break;
    case 2:
        ATTEMPT(getxattr, path, (long)"user.note", buffer, (long)size);
        break;
    case 3:
        ATTEMPT(llistxattr, path, buffer, (long)size);
        break;
    default: {
        const long request[3] = {buffer, (long)size, (long)choose(2)};
        long address = (long)place_copy(request, sizeof request);
        ATTEMPT(getxattrat, AT_FDCWD, path, 0, (long)"user.note", address, CHOOSE_FROM(16, 16, 24, 8));
    }
    }
}

static void describe_file(void) {
    long path = choose_path();
    expect_variation();
    switch (choose(4)) {
    case 0:
        ATTEMPT(newfstatat, AT_FDCWD, path, (long)place(sizeof(struct stat)),
                choose_flags(AT_SYMLINK_NOFOLLOW | 1));
        break;
    case 1:
        ATTEMPT(statx, AT_FDCWD, path, 0, choose_flags(0xffff), (long)place(sizeof(struct statx)));
        break;
    case 2:
        ATTEMPT(statfs, path, (long)place(sizeof(struct statfs)));
        break;
    default:
        ATTEMPT(fstat, choose_source(), (long)place(sizeof(struct stat)));
    }
}

static void name_handle(void) {
    const unsigned header[2 + MAX_HANDLE_SZ / 4] = {(unsigned)CHOOSE_FROM(0, 4, 8, 32, MAX_HANDLE_SZ, 999)};
    long handle = (long)place_copy(header, sizeof header);
    ATTEMPT(name_to_handle_at, AT_FDCWD, choose_path(), handle, (long)place(sizeof(int)));
}

static void control_file(void) {
    int fd = choose_source();
    const struct fiemap extents = {.fm_length = FILE_BYTES, .fm_extent_count = (unsigned)choose(3)};
    switch (choose(4)) {
    case 0:
        ATTEMPT(fcntl, fd, CHOOSE_FROM(F_GETLK, F_OFD_GETLK),
                (long)PLACE_VALUE(struct flock, .l_type = F_RDLCK));
        break;
    case 1:
        ATTEMPT(fcntl, fd, CHOOSE_FROM(F_GETOWN_EX, 17, F_GET_RW_HINT), (long)place(8));
        break;
    case 2:
        ATTEMPT(ioctl, fd, FS_IOC_FIEMAP, (long)place_copy(&extents, sizeof extents));
        break;
    default:
        ATTEMPT(ioctl, fd,
                CHOOSE_FROM(FIONREAD, FIOQSIZE, FIGETBSZ, FS_IOC_GETFLAGS, FS_IOC_GETVERSION,
                            FS_IOC_FSGETXATTR, TCGETS),
                (long)place(sizeof(struct fsxattr)));
    }
}

static void control_terminal(void) {
    int fd = temporary(open("/dev/ptmx", O_RDWR | O_NOCTTY));
    long request = CHOOSE_FROM(TCGETS, TCGETA, TIOCGWINSZ, TIOCGPGRP, TIOCOUTQ, TIOCGETD, TIOCGEXCL, TIOCGPKT,
                               TIOCGPTLCK, TIOCMGET, TIOCGSOFTCAR, TIOCGLCKTRMIOS);
    ATTEMPT(ioctl, fd, request, (long)place(choose(64)));
}

static void poll_entries(void) {
    struct pollfd entries[3];
    for (size_t i = 0; i < COUNT(entries); i++) {
        entries[i].fd = choose(4) ? choose_source() : (int)CHOOSE_FROM(-1, 900);
        entries[i].events = (short)choose(8);
        entries[i].revents = (short)choose(8);
    }
    long address = (long)place_copy(entries, sizeof entries);
    long count = choose(16) == 0 ? -1 : (long)choose(COUNT(entries) + 1);
    choose(2) ? ATTEMPT(poll, address, count, 0)
              : ATTEMPT(ppoll, address, count, (long)PLACE_VALUE(struct timespec, 0));
}

static void select_sets(void) {
    long sets[3];
    for (size_t i = 0; i < COUNT(sets); i++) {
        uint64_t words[FD_SETSIZE / 64] = {1UL << (choose_source() & 63)};
        words[0] |= choose(16) == 0 ? 1UL << 60 : 0;
        sets[i] = i > 0 && choose(4) == 0 ? sets[0] : (long)place_copy(words, sizeof words);
    }
    long count = CHOOSE_FROM(0, 5, 12, 64, 65, FD_SETSIZE, 1 << 16, INT32_MAX, -1);
    long now = (long)&(struct timespec){0};
    choose(2) ? ATTEMPT(select, count, sets[0], sets[1], sets[2], now)
              : ATTEMPT(pselect6, count, sets[0], sets[1], sets[2], now);
}

static void wait_for_events(void) {
    int set = temporary(epoll_create1(0));
    for (uint64_t i = 0; i < 3; i++) {
        epoll_ctl(set, EPOLL_CTL_ADD, choose_source(),
                  &(struct epoll_event){EPOLLIN | EPOLLOUT | EPOLLET, {.u64 = i}});
    }
    struct epoll_event rest[3];
    ATTEMPT(epoll_wait, set, (long)place(sizeof rest), CHOOSE_FROM(0, 1, 2, 3, 3, 1 << 20, -1), 0);
    observe("rest", epoll_wait(set, rest, COUNT(rest), 0));
}

awkward_case *const file_cases[] = {read_plainly,  read_plainly, read_vector,     read_vector,
                                    read_events,   transfer,     list_directory,  read_names,
                                    describe_file, name_handle,  control_file,    control_terminal,
                                    poll_entries,  select_sets,  wait_for_events, NULL};
