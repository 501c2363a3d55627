/* What a thread's descriptors and working directory stand for, as far as its syscalls have shown. Whatever is
 * counted here is freed with its last reference, and every function accepts NULL for a file. */
#pragma once

#include "host/base/heap.h"

struct file {
    size_t references;
    char *path; /* relative only where the first working directory is unknown; or like "pipe:[event 7]" */
    /* A socket's path is made of these, unless it has one in the file system. */
    const char *protocol;
    char *local;
    char *peer;
};

/* Takes the path. */
struct file *file_create(char *path);
struct file *file_keep(struct file *file);
void file_release(struct file *file);

/* Joins a path to a directory, and takes out `.` and `..` by their spelling. Returns NULL if that needs the
 * directory and it is NULL, or if the result is absurdly long. */
char *files_join(const char *directory, const char *path);

/* Each half may be shared with other threads. */
struct files {
    struct descriptor_table *table;
    struct working_directory *directory;
};

struct files files_unknown(void);

/* Shares the halves that CLONE_FILES and CLONE_FS say, and copies the rest. */
struct files files_clone(const struct files *files, uint64_t flags);
void files_unshare(struct files *files, uint64_t flags);
void files_release(struct files *files);

/* AT_FDCWD is the working directory. NULL if it is not open, or not known. */
struct file *files_find(const struct files *files, int descriptor);

/* Adds a reference of its own. */
void files_set(struct files *files, int descriptor, struct file *file, bool closes_on_exec);
void files_close(struct files *files, uint32_t first, uint32_t last);
void files_mark(struct files *files, uint32_t first, uint32_t last, bool closes_on_exec);
void files_exec(struct files *files);
