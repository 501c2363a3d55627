#include "host/ask/syscalls/files.h"

#include "core/base/bytes.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_PATH (16UL * PATH_MAX)

struct descriptor {
    uint32_t number;
    bool closes_on_exec;
    struct file *file; /* NULL once it is closed */
};

struct descriptor_table {
    size_t references;
    VECTOR(struct descriptor) descriptors; /* by number */
};

struct working_directory {
    size_t references;
    struct file *file;
};

struct file *file_create(char *path) {
    return path == NULL ? NULL
                        : heap_copy(&(struct file){.references = 1, .path = path}, sizeof(struct file));
}

struct file *file_keep(struct file *file) {
    if (file != NULL) {
        file->references++;
    }
    return file;
}

void file_release(struct file *file) {
    if (file != NULL && --file->references == 0) {
        free(file->path);
        free(file->local);
        free(file->peer);
        free(file);
    }
}

/* Nothing before `floor` can be taken back: the root, or the `..`s that a relative path begins with. */
static size_t add_components(char *joined, size_t length, size_t *floor, const char *path) {
    for (size_t size; *path != '\0'; path += size + (path[size] == '/')) {
        size = strcspn(path, "/");
        const bool is_up = size == 2 && path[0] == '.' && path[1] == '.';
        if (is_up && length > *floor) {
            const char *slash = memrchr(joined, '/', length);
            length = max_u64(slash != NULL ? (size_t)(slash - joined) : 0, *floor);
        } else if (size > (*path == '.') && !(is_up && length > 0 && *joined == '/')) {
            if (length > 0 && joined[length - 1] != '/') {
                joined[length++] = '/';
            }
            memcpy(joined + length, path, size);
            length += size;
            *floor = is_up ? length : *floor;
        }
    }
    return length;
}

char *files_join(const char *directory, const char *path) {
    directory = *path == '/' ? "/" : directory;
    if (directory == NULL || strlen(directory) > LONGEST_PATH) {
        return NULL;
    }
    char *joined = heap_allocate(strlen(directory) + strlen(path) + sizeof "/.");
    size_t floor = *directory == '/';
    *joined = floor > 0 ? '/' : '.';
    const size_t start = add_components(joined, floor, &floor, directory);
    const size_t length = add_components(joined, start, &floor, path);
    memcpy(joined + length, length > 0 ? "" : ".", length > 0 ? 1 : 2);
    return joined;
}

struct files files_unknown(void) {
    const struct working_directory directory = {1, file_create(heap_format("."))};
    return (struct files){
        heap_copy(&(struct descriptor_table){.references = 1}, sizeof(struct descriptor_table)),
        heap_copy(&directory, sizeof directory)};
}

struct files files_clone(const struct files *files, uint64_t flags) {
    struct files copy = *files;
    if (!(flags & CLONE_FILES)) {
        copy.table = heap_allocate(sizeof *copy.table);
        VECTOR_EACH(descriptor, &files->table->descriptors) {
            if (file_keep(descriptor->file) != NULL) {
                VECTOR_PUSH(&copy.table->descriptors, *descriptor);
            }
        }
    }
    if (!(flags & CLONE_FS)) {
        copy.directory = heap_allocate(sizeof *copy.directory);
        copy.directory->file = file_keep(files->directory->file);
    }
    copy.table->references++;
    copy.directory->references++;
    return copy;
}

void files_unshare(struct files *files, uint64_t flags) {
    const struct files own = files_clone(files, ~flags);
    files_release(files);
    *files = own;
}

void files_release(struct files *files) {
    if (--files->table->references == 0) {
        files_close(files, 0, UINT32_MAX);
        free(files->table->descriptors.items);
        free(files->table);
    }
    if (--files->directory->references == 0) {
        file_release(files->directory->file);
        free(files->directory);
    }
}

static size_t first_from(const struct descriptor_table *table, uint32_t number) {
    size_t low = 0;
    for (size_t high = table->descriptors.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (table->descriptors.items[middle].number < number) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bool is_at_most(const struct descriptor_table *table, size_t index, uint32_t number) {
    return index < table->descriptors.count && table->descriptors.items[index].number <= number;
}

struct file *files_find(const struct files *files, int descriptor) {
    if (descriptor == AT_FDCWD) {
        return files->directory->file;
    }
    const size_t index = first_from(files->table, (uint32_t)descriptor);
    return is_at_most(files->table, index, (uint32_t)descriptor) ? files->table->descriptors.items[index].file
                                                                 : NULL;
}

void files_set(struct files *files, int descriptor, struct file *file, bool closes_on_exec) {
    struct descriptor_table *table = files->table;
    struct file **place = &files->directory->file;
    if (descriptor != AT_FDCWD) {
        const size_t index = first_from(table, (uint32_t)descriptor);
        if (!is_at_most(table, index, (uint32_t)descriptor)) {
            struct descriptor *items = VECTOR_RESERVE(&table->descriptors, table->descriptors.count + 1);
            memmove(items + index + 1, items + index, (table->descriptors.count++ - index) * sizeof *items);
            items[index] = (struct descriptor){.number = (uint32_t)descriptor};
        }
        table->descriptors.items[index].closes_on_exec = closes_on_exec;
        place = &table->descriptors.items[index].file;
    }
    struct file *old = *place;
    *place = file_keep(file);
    file_release(old);
}

void files_close(struct files *files, uint32_t first, uint32_t last) {
    for (size_t index = first_from(files->table, first); is_at_most(files->table, index, last); index++) {
        file_release(files->table->descriptors.items[index].file);
        files->table->descriptors.items[index].file = NULL;
    }
}

void files_mark(struct files *files, uint32_t first, uint32_t last, bool closes_on_exec) {
    for (size_t index = first_from(files->table, first); is_at_most(files->table, index, last); index++) {
        files->table->descriptors.items[index].closes_on_exec = closes_on_exec;
    }
}

void files_exec(struct files *files) {
    files_unshare(files, CLONE_FILES);
    VECTOR_EACH(descriptor, &files->table->descriptors) {
        if (descriptor->closes_on_exec) {
            files_close(files, descriptor->number, descriptor->number);
        }
    }
}
