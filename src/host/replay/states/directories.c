#include "host/replay/states/directories.h"

#include <cpuid.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "core/base/sys.h"
#include "host/base/directory.h"
#include "host/base/path.h"
#include "host/base/whole_file.h"
#include "host/trace/home.h"

#define TRACE_LINK "trace"
#define STAMP_DIGITS 16

int state_directories_open_home(bool makes_it) {
    char *traces = home_directory();
    char *path = traces == NULL ? NULL : heap_format("%s/.states", traces);
    int home = path != NULL && (!makes_it || path_make_directories(path))
                   ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
                   : -1;
    free(path);
    free(traces);
    struct stat status;
    if (home >= 0 &&
        (fstat(home, &status) != 0 || status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)))) {
        close(home);
        return -1;
    }
    return home;
}

/* No tool can set a file's time of change, so this differs after any edit. */
static bool stamp_file(int descriptor, const char *path, uint64_t *stamp) {
    struct stat status;
    if (fstatat(descriptor, path, &status, 0) != 0) {
        return false;
    }
    const uint64_t facts[] = {status.st_ino, (uint64_t)status.st_size, sys_nanoseconds(status.st_ctim)};
    *stamp = XXH3_64bits_withSeed(facts, sizeof facts, *stamp);
    return true;
}

/* Its model, and the registers that are enabled. It asks little, as cpuid is slow in a virtual machine. */
static uint64_t stamp_of_processor(void) {
    uint32_t model;
    uint32_t enabled;
    uint32_t ignored[3];
    __cpuid(1, model, ignored[0], ignored[1], ignored[2]);
    __asm__("xgetbv" : "=a"(enabled), "=d"(ignored[0]) : "c"(0));
    return (uint64_t)enabled << 32 | model;
}

/* The half of a key that can be had without opening the trace. The copies of mapped files are left out: they
 * are checked as they are used, and seem to change whenever another trace links to them. */
static bool stamp_trace(const char *path, uint64_t *stamp) {
    *stamp = stamp_of_processor();
    if (!stamp_file(AT_FDCWD, "/proc/self/exe", stamp)) {
        return false;
    }
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) {
        return stamp_file(AT_FDCWD, path, stamp); /* it is packed, or gone */
    }
    struct name_list names = directory_list(descriptor);
    bool is_stamped = names.count > 0;
    VECTOR_EACH(name, &names) {
        if (strncmp(*name, "file-", strlen("file-")) != 0) {
            stamp_file(descriptor, *name, stamp);
        }
    }
    name_list_free(&names);
    close(descriptor);
    return is_stamped;
}

bool state_directories_key_of(const struct trace *trace, struct state_key *key) {
    uint64_t stamp;
    if (trace_is_being_recorded(trace->directory) || !stamp_trace(trace->path, &stamp)) {
        return false;
    }
    uint64_t contents = XXH3_64bits_withSeed(trace->ledger.items, trace->ledger.count, trace->last_event);
    VECTOR_EACH(chunk, &trace->chunks) {
        const uint64_t facts[] = {chunk->stream, chunk->size, chunk->position};
        contents = XXH3_64bits_withSeed(facts, sizeof facts, contents);
    }
    snprintf(key->text, sizeof key->text, "%016lx%016lx", stamp, contents);
    return true;
}

bool state_directories_has_key(const char *name, const struct state_key *key) {
    return strncmp(name, key->text, sizeof key->text - 1) == 0;
}

char *state_directories_create(int home, const struct trace *trace, const struct state_key *key) {
    char unique[UNIQUE_NAME_BYTES];
    unique_name(unique);
    char *name = heap_format("%s%s", key->text, unique + strlen(UNIQUE_NAME_PREFIX));
    char *link = heap_format("%s/" TRACE_LINK, name);
    char *target = realpath(trace->path, NULL);
    if (target == NULL || mkdirat(home, name, S_IRWXU) != 0 || symlinkat(target, home, link) != 0) {
        unlinkat(home, name, AT_REMOVEDIR);
        free(name);
        name = NULL;
    }
    free(target);
    free(link);
    return name;
}

void state_directories_touch(int home, const char *name) {
    utimensat(home, name, NULL, AT_SYMLINK_NOFOLLOW);
}

struct usage {
    const char *name;
    uint64_t bytes;
    uint64_t used_at;
};

static struct usage describe(int home, const char *name) {
    struct usage directory = {.name = name};
    struct stat status;
    int descriptor = openat(home, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor >= 0) {
        directory.bytes = directory_bytes(descriptor);
        directory.used_at = fstat(descriptor, &status) == 0 ? sys_nanoseconds(status.st_mtim) : 0;
        close(descriptor);
    }
    return directory;
}

static int compare_uses(const void *left, const void *right) {
    const struct usage *a = left;
    const struct usage *b = right;
    return (a->used_at > b->used_at) - (a->used_at < b->used_at);
}

void state_directories_fit(int home, const char *spared, uint64_t limit) {
    struct name_list names = directory_list(home);
    struct usage *directories = heap_allocate(names.count * sizeof *directories);
    uint64_t total = 0;
    for (size_t index = 0; index < names.count; index++) {
        directories[index] = describe(home, names.items[index]);
        total += directories[index].bytes;
    }
    qsort(directories, names.count, sizeof *directories, compare_uses);
    for (size_t index = 0; index < names.count && total > limit; index++) {
        if (strcmp(directories[index].name, spared) != 0 && directory_remove(home, directories[index].name)) {
            total -= directories[index].bytes;
        }
    }
    free(directories);
    name_list_free(&names);
}

static bool is_current(int home, const char *name) {
    char *link = heap_format("%s/" TRACE_LINK, name);
    char target[PATH_MAX] = "";
    uint64_t stamp;
    bool is_there = readlinkat(home, link, target, sizeof target - 1) > 0 && stamp_trace(target, &stamp);
    free(link);
    char digits[STAMP_DIGITS + 1];
    return is_there && snprintf(digits, sizeof digits, "%016lx", stamp) > 0 &&
           strncmp(name, digits, STAMP_DIGITS) == 0;
}

void state_directories_prune(const struct state_key *spared) {
    int home = state_directories_open_home(false);
    if (home < 0) {
        return;
    }
    struct name_list names = directory_list(home);
    VECTOR_EACH(name, &names) {
        if ((spared == NULL || !state_directories_has_key(*name, spared)) && !is_current(home, *name)) {
            directory_remove(home, *name);
        }
    }
    name_list_free(&names);
    close(home);
}
