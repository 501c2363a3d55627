#include "host/library/moving.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/base/directory.h"
#include "host/base/path.h"
#include "host/base/progress.h"
#include "host/library/catalog.h"
#include "host/library/locations.h"
#include "host/trace/archive_reader.h"
#include "host/trace/file_store.h"
#include "host/trace/trace.h"
#include "host/trace/version.h"

static bool is_flat(int directory) {
    struct name_list names = directory_list(directory);
    bool has_only_files = true;
    VECTOR_EACH(name, &names) {
        struct stat status;
        has_only_files &=
            fstatat(directory, *name, &status, AT_SYMLINK_NOFOLLOW) == 0 && !S_ISDIR(status.st_mode);
    }
    name_list_free(&names);
    return has_only_files;
}

static bool check_directory(int directory, const char *path, bool is_forced) {
    if (version_is_ours(directory)) {
        return is_forced || !trace_is_being_recorded(directory) ||
               failure("%s is still being recorded; wait for it to end, or use --force", path);
    }
    if (!is_flat(directory)) {
        return failure("%s is not a trace, and holds directories, as no trace does", path);
    }
    return is_forced ||
           failure("%s is not a trace: it has no version file of Reprise's; if it is what is left "
                   "of one, use --force",
                   path);
}

static bool check_trace(const char *path, bool is_forced) {
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
        return is_forced || archive_holds_trace(path);
    }
    int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0) {
        return failure("%s is not a trace: %s; `reprise ls` lists traces", path, strerror(errno));
    }
    bool is_trace = check_directory(directory, path, is_forced);
    close(directory);
    return is_trace;
}

char *moving_find(const char *name, bool is_forced) {
    if (*name == '\0') {
        failure_note("the name of a trace is empty; `reprise ls` lists traces");
        return NULL;
    }
    char *path = locations_find_trace(name);
    char *real = NULL;
    if (check_trace(path, is_forced) && (real = realpath(path, NULL)) == NULL) {
        failure_note("cannot find %s: %s", path, strerror(errno));
    }
    free(path);
    return real;
}

static bool copy_file(int from, const char *source, int to, const char *name) {
    struct file_view view;
    bool is_copied = file_view_open(from, source, &view) && whole_file_write(to, name, view);
    int error = errno;
    file_view_close(&view);
    errno = error;
    return is_copied;
}

static bool copy_files(int from, int to) {
    if (trace_is_being_recorded(from)) {
        errno = EBUSY;
        return false;
    }
    struct name_list names = directory_list(from);
    int error = 0;
    for (size_t index = 0; index < names.count && error == 0; index++) {
        progress_show_share("Copying", index, names.count);
        error = copy_file(from, names.items[index], to, names.items[index]) ? 0 : errno;
    }
    progress_finish();
    name_list_free(&names);
    errno = error;
    return error == 0 && fsync(to) == 0;
}

/* Copies a packed trace or a directory of files. */
static bool copy_trace(const char *trace, int parent, const char *name) {
    int from = open(trace, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (from < 0) {
        return copy_file(AT_FDCWD, trace, parent, name);
    }
    int to =
        mkdirat(parent, name, S_IRWXU) == 0 ? openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    bool is_copied = to >= 0 && copy_files(from, to);
    if (to >= 0) {
        close(to);
    }
    close(from);
    return is_copied;
}

/* The original goes only once the copy is whole, on the disk and under its name. */
static bool move_across(const char *trace, const char *target) {
    char *parent_path = path_parent(target);
    int parent = open(parent_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    free(parent_path);
    if (parent < 0) {
        return false;
    }
    char temporary[UNIQUE_NAME_BYTES];
    unique_name(temporary);
    bool is_copied = copy_trace(trace, parent, temporary) &&
                     directory_rename_to_new(parent, temporary, path_last_component(target)) &&
                     fsync(parent) == 0;
    int error = errno;
    directory_remove(parent, temporary);
    close(parent);
    if (is_copied && !locations_remove_trace(trace)) {
        report("%s; the copy is whole", failure_text());
    }
    if (is_copied) {
        file_store_prune(0);
    }
    errno = error;
    return is_copied;
}

static bool is_plain_directory(const char *path) {
    int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool is_plain = directory >= 0 && !version_is_ours(directory);
    if (directory >= 0) {
        close(directory);
    }
    return is_plain;
}

static char *choose_target(const char *trace, const char *destination) {
    const char *name = path_last_component(trace);
    const char *last = path_last_component(destination);
    if ((*last == '\0' || strcmp(last, ".") == 0 || strcmp(last, "..") == 0) &&
        is_plain_directory(destination)) {
        return heap_format("%s%s%s", destination, *last == '\0' ? "" : "/", name);
    }
    char *tidy = path_tidy(destination);
    char *target = heap_format("%.*s%s", strchr(tidy, '/') == NULL ? (int)(name - trace) : 0, trace, tidy);
    free(tidy);
    return target;
}

static void sync_renamed(const char *target) {
    char *parent = path_parent(target);
    int directory = open(target, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (!(directory >= 0 ? directory_sync_with_files(directory) : directory_sync(AT_FDCWD, parent))) {
        report("%s has its new name, but cannot be synced to its disk: %s", target, strerror(errno));
    }
    if (directory >= 0) {
        close(directory);
    }
    free(parent);
}

static bool move_to(const char *trace, const char *target) {
    if (strcmp(path_last_component(target), LATEST_LINK) == 0) {
        return failure(LATEST_LINK " is the name of a link that Reprise keeps; choose another");
    }
    if (faccessat(AT_FDCWD, target, F_OK, AT_SYMLINK_NOFOLLOW) == 0) {
        return failure("%s already exists; remove it, or choose another name", target);
    }
    if (directory_rename_to_new(AT_FDCWD, trace, target)) {
        sync_renamed(target);
        return true;
    }
    return (errno == EXDEV && move_across(trace, target)) ||
           failure("cannot move %s to %s: %s", trace, target, strerror(errno));
}

static bool are_neighbours(const char *trace, const char *target) {
    char *real = realpath(target, NULL);
    size_t length = (size_t)(path_last_component(trace) - trace);
    bool are_beside =
        real != NULL && path_last_component(real) == real + length && strncmp(real, trace, length) == 0;
    free(real);
    return are_beside;
}

bool moving_move(const char *trace, const char *destination) {
    char *target = choose_target(trace, destination);
    bool is_moved = move_to(trace, target);
    if (is_moved && locations_is_latest(trace) && are_neighbours(trace, target)) {
        locations_mark_latest(target);
    } else if (is_moved) {
        catalog_repair_latest(trace);
    }
    free(target);
    return is_moved;
}
