#include "host/base/whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/base/directory.h"
#include "host/base/io.h"

bool file_view_open(int directory, const char *path, struct file_view *view) {
    *view = (struct file_view){0};
    struct stat status;
    if (fstatat(directory, path, &status, 0) != 0) {
        return false;
    }
    errno = S_ISDIR(status.st_mode) ? EISDIR : ENODEV;
    int descriptor =
        S_ISREG(status.st_mode) ? openat(directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (descriptor < 0) {
        return false;
    }
    void *bytes = fstat(descriptor, &status) != 0
                      ? MAP_FAILED
                      : mmap(NULL, max_u64((size_t)status.st_size, 1), PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (bytes != MAP_FAILED) {
        *view = (struct file_view){bytes, (size_t)status.st_size};
    }
    return bytes != MAP_FAILED;
}

void file_view_close(struct file_view *view) {
    if (view->bytes != NULL) {
        munmap((void *)view->bytes, max_u64(view->size, 1));
    }
    *view = (struct file_view){0};
}

void unique_name(char name[UNIQUE_NAME_BYTES]) {
    uint64_t number;
    if (getrandom(&number, sizeof number, GRND_NONBLOCK) != sizeof number) {
        number = (uint64_t)gettid();
    }
    snprintf(name, UNIQUE_NAME_BYTES, UNIQUE_NAME_PREFIX "-%016lx", number);
}

bool pending_file_open(struct pending_file *file, int directory) {
    *file = (struct pending_file){.directory = directory};
    unique_name(file->name);
    file->descriptor = openat(directory, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file->descriptor < 0) {
        file->descriptor =
            openat(directory, file->name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR);
        file->has_name = file->descriptor >= 0;
    }
    return file->descriptor >= 0;
}

bool pending_file_publish(struct pending_file *file, const char *name, bool may_replace) {
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file->descriptor);
    if (fsync(file->descriptor) != 0 ||
        (!file->has_name && linkat(AT_FDCWD, path, file->directory, file->name, AT_SYMLINK_FOLLOW) != 0)) {
        return false;
    }
    bool is_named = may_replace ? renameat(file->directory, file->name, file->directory, name) == 0
                                : directory_rename_to_new(file->directory, file->name, name);
    file->has_name = !is_named;
    return is_named;
}

void pending_file_close(struct pending_file *file) {
    int error = errno;
    if (file->has_name) {
        unlinkat(file->directory, file->name, 0);
    }
    if (file->descriptor >= 0) {
        close(file->descriptor);
    }
    errno = error;
}

bool whole_file_write(int directory, const char *name, struct file_view contents) {
    struct pending_file file;
    bool is_written = pending_file_open(&file, directory) &&
                      io_write_all(file.descriptor, contents.bytes, contents.size) &&
                      pending_file_publish(&file, name, true);
    pending_file_close(&file);
    return is_written;
}
