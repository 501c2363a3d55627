#include "host/ask/syscalls/file_calls.h"

#include "host/ask/syscalls/addresses.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/close_range.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fanotify.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define ALWAYS UINT32_MAX

/* A call that makes descriptors: which bit of which argument has them closed by an exec, and for an inode of
 * no file system what /proc calls it. */
static const struct maker {
    bool exists;
    uint8_t flags;
    uint32_t closing_flag;
    const char *inode;
} makers[] = {
    [SYS_open] = {true, 1, O_CLOEXEC, NULL},
    [SYS_openat] = {true, 2, O_CLOEXEC, NULL},
    [SYS_openat2] = {true, 2, O_CLOEXEC, NULL},
    [SYS_creat] = {true, 0, 0, NULL},
    [SYS_dup] = {true, 0, 0, NULL},
    [SYS_dup2] = {true, 0, 0, NULL},
    [SYS_dup3] = {true, 2, O_CLOEXEC, NULL},
    [SYS_pipe] = {true, 0, 0, NULL},
    [SYS_pipe2] = {true, 1, O_CLOEXEC, NULL},
    [SYS_socket] = {true, 1, O_CLOEXEC, NULL},
    [SYS_socketpair] = {true, 1, O_CLOEXEC, NULL},
    [SYS_accept] = {true, 0, 0, NULL},
    [SYS_accept4] = {true, 3, O_CLOEXEC, NULL},
    [SYS_memfd_create] = {true, 1, MFD_CLOEXEC, NULL},
    [SYS_epoll_create] = {true, 0, 0, "[eventpoll]"},
    [SYS_epoll_create1] = {true, 0, O_CLOEXEC, "[eventpoll]"},
    [SYS_eventfd] = {true, 0, 0, "[eventfd]"},
    [SYS_eventfd2] = {true, 1, O_CLOEXEC, "[eventfd]"},
    [SYS_signalfd] = {true, 0, 0, "[signalfd]"},
    [SYS_signalfd4] = {true, 3, O_CLOEXEC, "[signalfd]"},
    [SYS_timerfd_create] = {true, 1, O_CLOEXEC, "[timerfd]"},
    [SYS_inotify_init] = {true, 0, 0, "inotify"},
    [SYS_inotify_init1] = {true, 0, O_CLOEXEC, "inotify"},
    [SYS_fanotify_init] = {true, 0, FAN_CLOEXEC, "[fanotify]"},
    [SYS_perf_event_open] = {true, 4, PERF_FLAG_FD_CLOEXEC, "[perf_event]"},
    [SYS_pidfd_open] = {true, 0, ALWAYS, "[pidfd]"},
    [SYS_io_uring_setup] = {true, 0, ALWAYS, "[io_uring]"},
};

bool file_calls_makes_files(uint32_t number) {
    return number < COUNT_OF(makers) && makers[number].exists;
}

bool file_calls_changes_files(uint32_t number) {
    static const uint32_t others[] = {SYS_close, SYS_close_range, SYS_fcntl,      SYS_ioctl,
                                      SYS_chdir, SYS_fchdir,      SYS_getcwd,     SYS_unshare,
                                      SYS_bind,  SYS_connect,     SYS_getsockname};
    bool is_other = false;
    for (size_t index = 0; index < COUNT_OF(others); index++) {
        is_other |= others[index] == number;
    }
    return is_other || file_calls_makes_files(number);
}

bool file_calls_names_files(uint32_t number) {
    const struct signature signature = signature_of(number);
    bool names_files = file_calls_makes_files(number);
    for (size_t index = 0; index < MOST_ARGUMENTS; index++) {
        names_files |= signature.kinds[index] >= FD && signature.kinds[index] <= PATH;
    }
    return names_files;
}

static struct file *resolve(const struct file *directory, const char *path) {
    return file_create(files_join(directory != NULL ? directory->path : NULL, path));
}

/* No path, or an empty one, stands for the descriptor before it. */
static struct file *file_of_path(const struct files *files, const struct call *call, size_t index,
                                 struct call_files *found) {
    const bool has_directory = index > 0 && call->signature.kinds[index - 1] == DIRECTORY;
    struct file *directory = files_find(files, has_directory ? (int)call->arguments[index - 1] : AT_FDCWD);
    char path[PATH_MAX + 1] = {0};
    if (call->arguments[index] != 0 && call_read_string(call, call->arguments[index], path, PATH_MAX) < 0) {
        return NULL;
    }
    found->has_unknown |= directory == NULL && *path != '/';
    if (*path == '\0') {
        return has_directory ? file_keep(directory) : NULL;
    }
    return resolve(directory, path);
}

struct call_files file_calls_find(const struct files *files, const struct call *call) {
    struct call_files found = {0};
    size_t main = MOST_ARGUMENTS;
    struct socket_address address;
    for (size_t index = 0; index < MOST_ARGUMENTS && call->signature.kinds[index] != NO_ARGUMENT; index++) {
        const enum argument_kind kind = call->signature.kinds[index];
        const int descriptor = (int)call->arguments[index];
        if (kind == FD || kind == DIRECTORY) {
            found.of_argument[index] =
                kind == FD && descriptor < 0 ? NULL : file_keep(files_find(files, descriptor));
            found.has_unknown |=
                kind == FD && index == 0 && descriptor >= 0 && found.of_argument[index] == NULL;
            main = min_u64(main, index);
        } else if (kind == PATH) {
            found.of_argument[index] = file_of_path(files, call, index, &found);
            main = main < index && call->signature.kinds[main] == PATH ? main : index;
        } else if (kind == SOCKADDR && address_of_argument(call, index, &address) &&
                   address_path(&address) != NULL) {
            found.of_argument[index] = resolve(files_find(files, AT_FDCWD), address_path(&address));
            main = index;
        }
    }
    found.main = main < MOST_ARGUMENTS ? file_keep(found.of_argument[main]) : NULL;
    return found;
}

void file_calls_release(struct call_files *found) {
    for (size_t index = 0; index < MOST_ARGUMENTS; index++) {
        file_release(found->of_argument[index]);
    }
    file_release(found->main);
    *found = (struct call_files){0};
}

static void replace(char **place, char *text) {
    free(*place);
    *place = text;
}

static void give_address(struct file *socket, char **end, const struct call *call) {
    struct socket_address address;
    char *text = address_of_argument(call, 1, &address) ? address_briefly(&address) : NULL;
    if (text != NULL) {
        replace(end, text);
        replace(&socket->path,
                heap_format("%s:[%s%s%s]", socket->protocol, socket->local != NULL ? socket->local : "",
                            socket->peer != NULL ? "->" : "", socket->peer != NULL ? socket->peer : ""));
    }
}

static void name_socket(const struct call *call, const struct call_files *found) {
    struct file *socket = found->of_argument[0];
    if (socket == NULL || socket->protocol == NULL) {
        return;
    }
    if (found->of_argument[1] != NULL) {
        replace(&socket->path, heap_format("%s", found->of_argument[1]->path));
    } else {
        give_address(socket, call->number == SYS_connect ? &socket->peer : &socket->local, call);
    }
}

static struct file *new_socket(const struct call *call) {
    const int family = (int)call->arguments[0];
    const uint32_t type = (uint32_t)call->arguments[1] & ~(uint32_t)(SOCK_CLOEXEC | SOCK_NONBLOCK);
    const char *protocol = family == AF_UNIX ? "UNIX" : "socket";
    if ((family == AF_INET || family == AF_INET6) && (type == SOCK_STREAM || type == SOCK_DGRAM)) {
        protocol = type == SOCK_STREAM ? "TCP" : "UDP";
    }
    struct file *socket = file_create(heap_format("%s:[event %lu]", protocol, call->event));
    socket->protocol = protocol;
    return socket;
}

static struct file *accepted_socket(const struct call *call, const struct file *listener) {
    const bool is_known = listener != NULL && listener->protocol != NULL;
    struct file *socket = file_create(is_known ? heap_format("%s", listener->path)
                                               : heap_format("socket:[event %lu]", call->event));
    socket->protocol = is_known ? listener->protocol : "socket";
    socket->local = is_known && listener->local != NULL ? heap_format("%s", listener->local) : NULL;
    give_address(socket, &socket->peer, call);
    return socket;
}

static struct file *made_file(const struct call *call, const struct call_files *found) {
    char name[NAME_MAX + 1];
    switch (call->number) {
    case SYS_pipe:
    case SYS_pipe2:
        return file_create(heap_format("pipe:[event %lu]", call->event));
    case SYS_socket:
    case SYS_socketpair:
        return new_socket(call);
    case SYS_accept:
    case SYS_accept4:
        return accepted_socket(call, found->main);
    case SYS_memfd_create:
        return call_read_string(call, call->arguments[0], name, NAME_MAX) < 0
                   ? NULL
                   : file_create(heap_format("/memfd:%s", name));
    default:
        return makers[call->number].inode != NULL
                   ? file_create(heap_format("anon_inode:%s", makers[call->number].inode))
                   : file_keep(found->main);
    }
}

static void make(struct files *files, const struct call *call, struct call_files *found) {
    const struct maker *maker = &makers[call->number];
    const bool is_pair =
        call->number == SYS_pipe || call->number == SYS_pipe2 || call->number == SYS_socketpair;
    uint64_t flags = call->arguments[maker->flags];
    int made[2] = {(int)call->result, (int)call->result};
    if ((is_pair &&
         !call_read(call, call->arguments[call->number == SYS_socketpair ? 3 : 0], made, sizeof made)) ||
        (call->number == SYS_openat2 && !call_read(call, flags, &flags, sizeof flags)) ||
        (call->signature.kinds[0] == FD && (int)call->arguments[0] == *made)) {
        return;
    }
    struct file *file = made_file(call, found);
    for (size_t index = 0; index <= is_pair; index++) {
        files_set(files, made[index], file,
                  maker->closing_flag == ALWAYS || (flags & maker->closing_flag) != 0);
    }
    file_release(found->main);
    found->main = file;
}

static void control(struct files *files, const struct call *call, struct file *file) {
    const uint32_t descriptor = (uint32_t)call->arguments[0];
    const uint32_t command = (uint32_t)call->arguments[1];
    if (call->number == SYS_ioctl) {
        if (command == FIOCLEX || command == FIONCLEX) {
            files_mark(files, descriptor, descriptor, command == FIOCLEX);
        }
    } else if (command == F_DUPFD || command == F_DUPFD_CLOEXEC) {
        files_set(files, (int)call->result, file, command == F_DUPFD_CLOEXEC);
    } else if (command == F_SETFD) {
        files_mark(files, descriptor, descriptor, (call->arguments[2] & FD_CLOEXEC) != 0);
    }
}

static void close_many(struct files *files, const uint64_t *arguments) {
    if (arguments[2] & CLOSE_RANGE_UNSHARE) {
        files_unshare(files, CLONE_FILES);
    }
    if (arguments[2] & CLOSE_RANGE_CLOEXEC) {
        files_mark(files, (uint32_t)arguments[0], (uint32_t)arguments[1], true);
    } else {
        files_close(files, (uint32_t)arguments[0], (uint32_t)arguments[1]);
    }
}

static void learn_directory(struct files *files, const struct call *call) {
    char path[PATH_MAX + 1];
    if (call_read_string(call, call->arguments[0], path, PATH_MAX) > 0 && *path == '/') {
        struct file *directory = resolve(NULL, path);
        files_set(files, AT_FDCWD, directory, false);
        file_release(directory);
    }
}

static void apply_success(struct files *files, const struct call *call, struct call_files *found) {
    const uint64_t first = call->arguments[0];
    switch (call->number) {
    case SYS_close_range:
        close_many(files, call->arguments);
        break;
    case SYS_fcntl:
    case SYS_ioctl:
        control(files, call, found->main);
        break;
    case SYS_chdir:
    case SYS_fchdir:
        files_set(files, AT_FDCWD, found->main, false);
        break;
    case SYS_getcwd:
        learn_directory(files, call);
        break;
    case SYS_unshare:
        files_unshare(files, first & (CLONE_NEWNS | CLONE_NEWUSER) ? first | CLONE_FS : first);
        break;
    case SYS_bind:
    case SYS_connect:
    case SYS_getsockname:
        name_socket(call, found);
        break;
    default:
        if (file_calls_makes_files(call->number)) {
            make(files, call, found);
        }
    }
}

void file_calls_apply(struct files *files, const struct call *call, struct call_files *found) {
    const int descriptor = (int)call->arguments[0];
    if (call->number == SYS_close) {
        /* Even a failure frees the number, and another thread may have been given it already. */
        if (files_find(files, descriptor) == found->main) {
            files_close(files, (uint32_t)descriptor, (uint32_t)descriptor);
        }
    } else if (call_succeeded(call) || (call->number == SYS_connect && call->result == -EINPROGRESS)) {
        apply_success(files, call, found);
    }
}
