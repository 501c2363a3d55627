#include "host/library/catalog.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/sys.h"
#include "host/base/directory.h"
#include "host/base/path.h"
#include "host/library/locations.h"
#include "host/trace/chunk.h"
#include "host/trace/home.h"
#include "host/trace/trace.h"
#include "host/trace/version.h"

const char *trace_state_name(enum trace_state state) {
    static const char *const names[] = {[TRACE_COMPLETE] = "complete",
                                        [TRACE_CUT_SHORT] = "cut short",
                                        [TRACE_BEING_RECORDED] = "recording",
                                        [TRACE_UNREADABLE] = "unreadable"};
    return names[state];
}

static void describe(int directory, struct catalog_entry *entry) {
    struct stat version = {0};
    fstatat(directory, VERSION_FILE, &version, 0);
    entry->start_time = sys_nanoseconds(version.st_mtim);
    entry->bytes = directory_bytes(directory);
    entry->state = trace_is_being_recorded(directory) ? TRACE_BEING_RECORDED : TRACE_UNREADABLE;
    struct trace *trace = trace_open(entry->path);
    if (trace == NULL) {
        return;
    }
    entry->start_time = trace->header->start_time;
    if (entry->state != TRACE_BEING_RECORDED) {
        entry->state = trace->is_complete ? TRACE_COMPLETE : TRACE_CUT_SHORT;
    }
    trace_close(trace);
}

static int compare_ages(const void *left, const void *right) {
    const struct catalog_entry *a = left;
    const struct catalog_entry *b = right;
    if (a->start_time != b->start_time) {
        return a->start_time < b->start_time ? -1 : 1;
    }
    return strverscmp(a->name, b->name);
}

static void add_entries(int parent, const char *parent_path, struct catalog *catalog) {
    struct name_list names = directory_list(parent);
    VECTOR_EACH(name, &names) {
        int directory = openat(parent, *name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (directory < 0) {
            continue;
        }
        if (version_is_ours(directory)) {
            struct catalog_entry entry = {.name = heap_format("%s", *name),
                                          .path = heap_format("%s/%s", parent_path, *name)};
            entry.is_latest = locations_is_latest(entry.path);
            describe(directory, &entry);
            VECTOR_PUSH(&catalog->entries, entry);
        }
        close(directory);
    }
    name_list_free(&names);
    if (catalog->entries.count > 0) {
        qsort(catalog->entries.items, catalog->entries.count, sizeof *catalog->entries.items, compare_ages);
    }
}

bool catalog_list(const char *directory, struct catalog *catalog) {
    *catalog = (struct catalog){0};
    char *path = directory == NULL ? home_directory() : path_tidy(directory);
    if (path == NULL) {
        return false;
    }
    int parent = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool is_listed = parent >= 0 || (directory == NULL && errno == ENOENT) ||
                     failure("cannot list %s: %s; name a directory of traces", path, strerror(errno));
    if (parent >= 0) {
        add_entries(parent, path, catalog);
        close(parent);
    }
    free(path);
    return is_listed;
}

void catalog_free(struct catalog *catalog) {
    VECTOR_EACH(entry, &catalog->entries) {
        free(entry->name);
        free(entry->path);
    }
    free(catalog->entries.items);
}

/* The newest trace takes the place of one that has gone. It may go too, before the link is made. */
void catalog_repair_latest(const char *trace) {
    char *parent = path_parent(trace);
    while (locations_is_latest_gone(parent)) {
        struct catalog catalog;
        bool has_traces = catalog_list(parent, &catalog) && catalog.entries.count > 0;
        bool is_changed = has_traces
                              ? locations_mark_latest(catalog.entries.items[catalog.entries.count - 1].path)
                              : locations_forget_latest(parent);
        catalog_free(&catalog);
        if (!is_changed) {
            break;
        }
    }
    free(parent);
}

bool catalog_remove(const char *trace) {
    char *path = path_tidy(trace);
    bool is_removed = locations_remove_trace(path);
    if (is_removed) {
        catalog_repair_latest(path);
    }
    free(path);
    return is_removed;
}
