#include "host/base/directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct name_list directory_list(int directory) {
    struct name_list names = {0};
    struct dirent **entries = NULL;
    int count = scandirat(directory, ".", &entries, NULL, alphasort);
    for (int index = 0; index < count; index++) {
        const char *name = entries[index]->d_name;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0) {
            VECTOR_PUSH(&names, heap_format("%s", name));
        }
        free(entries[index]);
    }
    free(entries);
    return names;
}

void name_list_free(struct name_list *names) {
    VECTOR_EACH(name, names) {
        free(*name);
    }
    free(names->items);
}

uint64_t directory_bytes(int directory) {
    struct name_list names = directory_list(directory);
    uint64_t total = 0;
    VECTOR_EACH(name, &names) {
        struct stat status;
        if (fstatat(directory, *name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status.st_mode)) {
            total += (uint64_t)status.st_size;
        }
    }
    name_list_free(&names);
    return total;
}

/* What may not be read cannot be synced, and some file systems have no need. */
static bool sync_named(int parent, const char *path) {
    int descriptor = openat(parent, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        return errno == EACCES;
    }
    int error = fsync(descriptor) == 0 ? 0 : errno;
    close(descriptor);
    errno = error;
    return error == 0 || error == EINVAL || error == EROFS;
}

bool directory_sync(int parent, const char *path) {
    return sync_named(parent, path);
}

bool directory_sync_with_files(int directory) {
    struct name_list names = directory_list(directory);
    int error = 0;
    for (size_t index = 0; index < names.count && error == 0; index++) {
        struct stat status;
        if (fstatat(directory, names.items[index], &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(status.st_mode)) {
            error = sync_named(directory, names.items[index]) ? 0 : errno;
        }
    }
    name_list_free(&names);
    errno = error;
    return error == 0 && sync_named(directory, ".") && sync_named(directory, "..");
}

bool directory_rename_to_new(int parent, const char *from, const char *to) {
    if (renameat2(parent, from, parent, to, RENAME_NOREPLACE) == 0) {
        return true;
    }
    /* NFS, for one, does not know the flag. */
    if (errno == EINVAL && faccessat(parent, to, F_OK, AT_SYMLINK_NOFOLLOW) == 0) {
        errno = EEXIST;
        return false;
    }
    return errno == ENOENT && renameat(parent, from, parent, to) == 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tree, and each level holds a descriptor */
bool directory_remove(int parent, const char *name) {
    int directory = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (directory < 0) {
        return (errno == ENOTDIR || errno == ELOOP || errno == ENOENT) &&
               (unlinkat(parent, name, 0) == 0 || errno == ENOENT);
    }
    struct name_list names = directory_list(directory);
    int error = 0;
    for (size_t index = 0; index < names.count && error == 0; index++) {
        error = directory_remove(directory, names.items[index]) ? 0 : errno;
    }
    name_list_free(&names);
    close(directory);
    errno = error;
    return error == 0 && (unlinkat(parent, name, AT_REMOVEDIR) == 0 || errno == ENOENT);
}
