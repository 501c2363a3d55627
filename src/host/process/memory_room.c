#include "host/process/memory_room.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "host/base/io.h"
#include "host/process/proc_status.h"

#define GROUPS "/sys/fs/cgroup"
#define MOST_TEXT_BYTES (16 * KIB)

/* Where each version of control groups keeps a limit, and the line for what counts towards it and cannot be
 * dropped. */
static const struct hierarchy {
    const char *controller; /* as /proc/self/cgroup names it */
    const char *root;
    const char *limit;
    const char *used;
} hierarchies[] = {{"0::", GROUPS, "memory.max", "anon "},
                   {":memory:", GROUPS "/memory", "memory.limit_in_bytes", "total_rss "}};

/* The number after the first `label` in a file, or `otherwise`. */
static uint64_t read_number(const char *directory, const char *name, const char *label, uint64_t otherwise) {
    char *path = heap_format("%s/%s", directory, name);
    struct byte_buffer text = {0};
    const char *found =
        io_read_file(AT_FDCWD, path, MOST_TEXT_BYTES, &text) ? strstr((char *)text.items, label) : NULL;
    char *end = NULL;
    uint64_t number = found == NULL ? 0 : strtoul(found + strlen(label), &end, 10);
    number = found == NULL || end == found + strlen(label) ? otherwise : number;
    free(text.items);
    free(path);
    return number;
}

uint64_t memory_room_used_by(pid_t pid) {
    char *status = proc_status_read(pid);
    const uint64_t bytes = proc_status_number(status, "RssAnon") * KIB;
    free(status);
    return bytes;
}

/* In a container the group's own path may not be there, and the root is then the one with the limit. */
static uint64_t left_in_groups(const struct hierarchy *hierarchy, const char *memberships) {
    const char *line = strstr(memberships, hierarchy->controller);
    const char *own = line == NULL ? "" : line + strlen(hierarchy->controller);
    char *path = heap_format("%s%.*s/", hierarchy->root, (int)strcspn(own, "\n"), own);
    uint64_t left = UINT64_MAX;
    for (char *slash; (slash = strrchr(path, '/')) >= path + strlen(hierarchy->root);) {
        *slash = '\0';
        const uint64_t limit = read_number(path, hierarchy->limit, "", UINT64_MAX);
        if (limit != UINT64_MAX) {
            left =
                min_u64(left, limit - min_u64(limit, read_number(path, "memory.stat", hierarchy->used, 0)));
        }
    }
    free(path);
    return left;
}

uint64_t memory_room_left(void) {
    uint64_t left = read_number("/proc", "meminfo", "MemAvailable:", 0) * KIB;
    struct byte_buffer memberships = {0};
    if (io_read_file(AT_FDCWD, "/proc/self/cgroup", MOST_TEXT_BYTES, &memberships)) {
        for (size_t index = 0; index < COUNT_OF(hierarchies); index++) {
            left = min_u64(left, left_in_groups(&hierarchies[index], (char *)memberships.items));
        }
    }
    free(memberships.items);
    return left;
}
