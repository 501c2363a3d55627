#include "host/process/proc_status.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

#include "core/base/sys.h"
#include "host/base/io.h"

#define PATH_BYTES 48

int proc_status_open_directory(pid_t tid) {
    char path[PATH_BYTES];
    snprintf(path, sizeof path, "/proc/%d", tid);
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

char *proc_status_read(pid_t tid) {
    char path[PATH_BYTES];
    snprintf(path, sizeof path, "/proc/%d/status", tid);
    struct byte_buffer text = {0};
    io_read_file(AT_FDCWD, path, SIZE_MAX, &text);
    VECTOR_PUSH(&text, 0);
    return (char *)text.items;
}

const char *proc_status_field(const char *status, const char *name) {
    size_t length = strlen(name);
    for (const char *line = status; *line != '\0'; line += strcspn(line, "\n"), line += *line == '\n') {
        if (strncmp(line, name, length) == 0 && line[length] == ':') {
            return line + length + 1 + strspn(line + length + 1, " \t");
        }
    }
    return "";
}

uint64_t proc_status_number(const char *status, const char *name) {
    return strtoul(proc_status_field(status, name), NULL, 10);
}

static char state_of(pid_t tid) {
    char *status = proc_status_read(tid);
    char state = *proc_status_field(status, "State");
    free(status);
    return state;
}

bool proc_status_is_live(pid_t tid) {
    char state = state_of(tid);
    return state != '\0' && state != 'Z' && state != 'X';
}

/* Leaves out `leader` if it has ended. */
static struct thread_list list_ids(const char *path, pid_t leader) {
    struct thread_list tids = {0};
    DIR *directory = opendir(path);
    for (const struct dirent *entry; directory != NULL && (entry = readdir(directory)) != NULL;) {
        pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (tid > 0 && (tid != leader || proc_status_is_live(tid))) {
            VECTOR_PUSH(&tids, tid);
        }
    }
    if (directory != NULL) {
        closedir(directory);
    }
    return tids;
}

struct thread_list proc_status_list_threads(pid_t pid) {
    char path[PATH_BYTES];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    return list_ids(path, pid);
}

struct thread_list proc_status_list_processes(void) {
    return list_ids("/proc", 0);
}

bool proc_status_has_ended(pid_t pid) {
    struct pollfd process = {.fd = (int)sys(SYS_pidfd_open, pid, 0), .events = POLLIN};
    bool has_ended = process.fd < 0 ? kill(pid, 0) != 0 && errno == ESRCH : poll(&process, 1, 0) == 1;
    sys(SYS_close, process.fd);
    return has_ended;
}

bool proc_status_is_stopped(pid_t pid) {
    struct thread_list tids = proc_status_list_threads(pid);
    bool is_stopped = false;
    VECTOR_EACH(tid, &tids) {
        is_stopped = is_stopped || toupper(state_of(*tid)) == 'T';
    }
    free(tids.items);
    return is_stopped;
}

uint32_t proc_status_other_namespace(int directory, const char *kind) {
    char path[PATH_BYTES];
    snprintf(path, sizeof path, "/proc/self/ns/%s", kind);
    struct stat ours;
    struct stat theirs;
    bool is_ours = stat(path, &ours) != 0 ||
                   fstatat(directory, path + strlen("/proc/self/"), &theirs, 0) != 0 ||
                   ours.st_ino == theirs.st_ino;
    return is_ours ? 0 : (uint32_t)theirs.st_ino;
}
