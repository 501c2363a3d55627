#include "host/process/pid_view.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/nsfs.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "core/base/sys.h"
#include "host/base/heap.h"
#include "host/process/proc_status.h"

/* NS_GET_PID_FROM_PIDNS came with Linux 6.11, and may be newer than the headers. */
#define TRANSLATE_IOCTL _IOR(NSIO, 6, int)

static struct pid_chain parse_chain(const char *status, const char *field) {
    struct pid_chain chain = {0};
    char *at = (char *)proc_status_field(status, field);
    while (*at != '\0' && *at != '\n' && chain.count < MAX_PID_LEVELS) {
        chain.ids[chain.count++] = (uint32_t)strtoul(at, &at, 10);
    }
    return chain;
}

struct pid_chain pid_chain_read(pid_t tid, const char *field) {
    char *status = proc_status_read(tid);
    const struct pid_chain chain = parse_chain(status, field);
    free(status);
    return chain;
}

static int open_namespace(pid_t pid) {
    int directory = proc_status_open_directory(pid);
    int namespace = openat(directory, "ns/pid", O_RDONLY | O_CLOEXEC);
    sys(SYS_close, directory);
    return namespace;
}

struct pid_view pid_view_open(pid_t pid, const struct pid_chain *chain, const struct pid_view *parent) {
    if (chain->count <= 1) {
        return (struct pid_view){0};
    }
    bool is_as_parent = parent != NULL && parent->depth == chain->count - 1;
    return (struct pid_view){chain->count - 1, pid,
                             is_as_parent ? fcntl(parent->namespace, F_DUPFD_CLOEXEC, 0)
                                          : open_namespace(pid)};
}

void pid_view_close(const struct pid_view *view) {
    if (view->depth != 0) {
        sys(SYS_close, view->namespace);
    }
}

/* Takes over the descriptor. */
static bool descends_from(int namespace, uint32_t generations, int ancestor) {
    for (; generations > 0; generations--) {
        int parent = ioctl(namespace, NS_GET_PARENT);
        sys(SYS_close, namespace);
        namespace = parent;
    }
    struct stat found;
    struct stat wanted;
    bool is_same =
        fstat(namespace, &found) == 0 && fstat(ancestor, &wanted) == 0 && found.st_ino == wanted.st_ino;
    sys(SYS_close, namespace);
    return is_same;
}

/* Of a process whose namespace we may not open, we are sure only if it is the viewer or its child. */
static bool is_in_sight(const struct pid_view *view, pid_t pid) {
    char *status = proc_status_read(pid);
    const uint32_t levels = parse_chain(status, "NSpid").count;
    bool is_near = pid == view->viewer || (pid_t)proc_status_number(status, "PPid") == view->viewer;
    free(status);
    return levels > view->depth &&
           (is_near || descends_from(open_namespace(pid), levels - 1 - view->depth, view->namespace));
}

static bool is_seen_as(const struct pid_view *view, pid_t tid, pid_t id) {
    const struct pid_chain chain = pid_chain_read(tid, "NSpid");
    return pid_chain_at(&chain, view->depth) == id;
}

static pid_t search_threads(const struct pid_view *view, pid_t pid, pid_t id) {
    struct thread_list tids = proc_status_list_threads(pid);
    pid_t found = is_seen_as(view, pid, id) ? pid : 0;
    for (size_t index = tids.count; found == 0 && index-- > 0;) {
        found = is_seen_as(view, tids.items[index], id) ? tids.items[index] : 0;
    }
    free(tids.items);
    return found;
}

/* What is sought is most often new: a thread of the viewer, or a process with one of the highest ids. */
static pid_t search(const struct pid_view *view, pid_t id) {
    pid_t found = search_threads(view, view->viewer, id);
    struct thread_list pids = found == 0 ? proc_status_list_processes() : (struct thread_list){0};
    for (size_t index = pids.count; found == 0 && index-- > 0;) {
        found = is_in_sight(view, pids.items[index]) ? search_threads(view, pids.items[index], id) : 0;
    }
    free(pids.items);
    return found;
}

pid_t pid_view_find(const struct pid_view *view, pid_t id) {
    if (view->depth == 0 || id <= 0) {
        return id < 0 ? 0 : id;
    }
    pid_t found = ioctl(view->namespace, TRANSLATE_IOCTL, (unsigned long)id);
    if (found >= 0 || errno == ESRCH) {
        return found < 0 ? 0 : found;
    }
    return search(view, id);
}
