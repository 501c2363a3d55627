#include "host/library/locations.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/base/directory.h"
#include "host/base/path.h"
#include "host/base/whole_file.h"
#include "host/trace/home.h"

static char *create_numbered(const char *home, const char *program) {
    for (unsigned number = 0; path_make_directories(home); number++) {
        char *path = heap_format("%s/%.200s-%u", home, path_last_component(program), number);
        if (mkdir(path, S_IRWXU) == 0) {
            return path;
        }
        free(path);
        if (errno != EEXIST) {
            break;
        }
    }
    failure_note("cannot make a trace in %s: %s; set _RR_TRACE_DIR, or use -o", home, strerror(errno));
    return NULL;
}

char *locations_create_trace(const char *requested, const char *program) {
    if (requested == NULL) {
        char *home = home_directory();
        char *path = home == NULL ? NULL : create_numbered(home, program);
        free(home);
        return path;
    }
    if (mkdir(requested, S_IRWXU) == 0) {
        return heap_format("%s", requested);
    }
    if (errno == EEXIST) {
        failure_note("%s already exists; remove it, or give -o a new name", requested);
    } else {
        failure_note("cannot create %s: %s; give -o a place that you can write to", requested,
                     strerror(errno));
    }
    return NULL;
}

static char *link_beside(const char *trace) {
    return heap_format("%.*s" LATEST_LINK, (int)(path_last_component(trace) - trace), trace);
}

bool locations_is_latest(const char *trace) {
    char *link = link_beside(trace);
    char target[NAME_MAX + 1] = "";
    bool is_latest = readlink(link, target, NAME_MAX) > 0 && strcmp(target, path_last_component(trace)) == 0;
    free(link);
    return is_latest;
}

bool locations_is_latest_gone(const char *directory) {
    char *link = heap_format("%s/" LATEST_LINK, directory);
    struct stat status;
    bool is_gone = lstat(link, &status) == 0 && stat(link, &status) != 0 && errno == ENOENT;
    free(link);
    return is_gone;
}

bool locations_forget_latest(const char *directory) {
    char *link = heap_format("%s/" LATEST_LINK, directory);
    bool is_forgotten = unlink(link) == 0;
    free(link);
    return is_forgotten;
}

bool locations_mark_latest(const char *trace) {
    if (access(trace, F_OK) != 0) {
        return true; /* somebody has removed or moved it meanwhile */
    }
    char *link = link_beside(trace);
    char suffix[UNIQUE_NAME_BYTES];
    unique_name(suffix);
    char *temporary = heap_format("%s.%s", link, suffix);
    bool is_marked = symlink(path_last_component(trace), temporary) == 0 && rename(temporary, link) == 0;
    if (!is_marked) {
        report("cannot update %s: %s", link, strerror(errno));
        unlink(temporary);
    }
    free(temporary);
    free(link);
    return is_marked;
}

char *locations_find_trace(const char *name) {
    const char *slash = name == NULL ? NULL : strchr(name, '/');
    bool is_path = slash != NULL && (slash == name || slash[strspn(slash, "/")] != '\0');
    if (name != NULL && (is_path || access(name, F_OK) == 0)) {
        return heap_format("%s", name);
    }
    char *home = home_directory();
    char *path = home == NULL ? NULL : heap_format("%s/%s", home, name == NULL ? LATEST_LINK : name);
    free(home);
    if (name != NULL && (path == NULL || access(path, F_OK) != 0)) {
        free(path);
        return heap_format("%s", name);
    }
    return path;
}

struct trace *locations_open_trace(const char *name) {
    char *path = locations_find_trace(name);
    struct trace *trace = path == NULL ? NULL : trace_open(path);
    free(path);
    return trace;
}

bool locations_remove_trace(const char *trace) {
    return directory_remove(AT_FDCWD, trace) || failure("cannot remove %s: %s", trace, strerror(errno));
}
