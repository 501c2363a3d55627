#include "host/gdb/build_tree.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/base/io.h"
#include "host/base/path.h"
#include "host/base/report.h"
#include "host/trace/build_files.h"
#include "host/trace/file_store.h"

/* A relative path may begin by going up, so each root lies this far down. */
#define HEADROOM "/_/_/_/_/_/_"
#define HEADROOM_LEVELS 6
/* Takes the place of the slash that begins the name of a .dwo file. */
#define ROOT_MARK '@'

static bool stays_inside(const char *path) {
    int depth = HEADROOM_LEVELS;
    for (size_t length; depth >= 0 && *(path += strspn(path, "/")) != '\0'; path += length) {
        length = strcspn(path, "/");
        depth += length > 2 || strspn(path, ".") < length ? 1 : 1 - (int)length;
    }
    return depth >= 0;
}

enum likeness { FILE_ABSENT, FILE_SAME, FILE_DIFFERENT };

static enum likeness compare(const char *path, struct file_view contents) {
    struct file_view there;
    if (!file_view_open(AT_FDCWD, path, &there)) {
        return FILE_ABSENT;
    }
    const bool is_same = there.size == contents.size && memcmp(there.bytes, contents.bytes, there.size) == 0;
    file_view_close(&there);
    return is_same ? FILE_SAME : FILE_DIFFERENT;
}

/* Two programs may give one relative path to different files, and then neither is shown. A file is made old,
 * as gdb warns of a source that is newer than its program. */
static bool write_file(const char *path, struct file_view contents) {
    const bool is_contested = compare(path, contents) == FILE_DIFFERENT;
    char *parent = path_parent(path);
    const int file =
        path_make_directories(parent)
            ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR)
            : -1;
    free(parent);
    const bool is_written = file >= 0 &&
                            io_write_all(file, contents.bytes, is_contested ? 0 : contents.size) &&
                            futimens(file, (struct timespec[]){{1, 0}, {1, 0}}) == 0;
    if (!is_written) {
        failure_note("%s", strerror(errno));
    }
    if (file >= 0) {
        close(file);
    }
    return is_written;
}

static bool has_absolute_name(const struct build_file *file) {
    return file->entry.kind == BUILD_SPLIT_DWARF && file->path[file->entry.name_start] == '/';
}

static bool place(struct build_tree *tree, const struct build_file *file) {
    const bool is_source = file->entry.kind == BUILD_SOURCE;
    const char *name = file->path + file->entry.name_start;
    if (!stays_inside(name)) {
        return failure("its path leads too far up");
    }
    if (tree->scratch.path == NULL && !scratch_open(&tree->scratch)) {
        return false;
    }
    char **root = is_source ? &tree->sources : &tree->splits;
    if (*root == NULL) {
        *root = heap_format("%s/%s" HEADROOM, tree->scratch.path, is_source ? "sources" : "dwo");
    }
    char *path = heap_format("%s/%s", *root, name);
    if (has_absolute_name(file)) {
        path[strlen(*root) + 1] = ROOT_MARK;
    }
    const bool is_placed = write_file(path, file->contents);
    free(path);
    return is_placed;
}

static enum likeness compare_with_local(const struct build_file *file) {
    return *file->path == '/' ? compare(file->path, file->contents) : FILE_ABSENT;
}

/* Those that are here already are left as they are. Returns whether it changed anything. */
static bool make_names_relative(const struct build_tree *tree, const struct build_files *files,
                                struct byte_buffer *program) {
    bool is_changed = false;
    VECTOR_EACH(file, &files->files) {
        const char *name = file->path + file->entry.name_start;
        char *placed = heap_format("%s/%c%s", tree->splits, ROOT_MARK, name + (*name != '\0'));
        uint8_t *found = has_absolute_name(file) && access(placed, F_OK) == 0
                             ? memmem(program->items, program->count, name, strlen(name) + 1)
                             : NULL;
        free(placed);
        if (found != NULL) {
            *found = ROOT_MARK;
            is_changed = true;
        }
    }
    return is_changed;
}

static bool owns_absolute_name(const struct build_files *files, struct file_hash hash) {
    VECTOR_EACH(file, &files->files) {
        if (has_absolute_name(file) && file_hashes_equal(file->entry.owner, hash)) {
            return true;
        }
    }
    return false;
}

static void copy_program(struct build_tree *tree, const struct build_files *files,
                         const struct trace_file *file) {
    struct byte_buffer program = {0};
    byte_buffer_append(&program, file->contents, file->record->size);
    char name[FILE_NAME_BYTES];
    file_name_of(file->record->hash, name);
    char *path = heap_format("%s/%s", tree->scratch.path, name);
    if (make_names_relative(tree, files, &program) &&
        write_file(path, (struct file_view){program.items, program.count})) {
        VECTOR_PUSH(&tree->copies, (struct program_copy){file->record->hash, path});
    } else {
        free(path);
    }
    free(program.items);
}

static void copy_programs(struct build_tree *tree, const struct build_files *files, struct trace *trace) {
    for (uint32_t id = 1; tree->splits != NULL && id <= trace->files.count; id++) {
        const struct file_hash hash = trace->files.items[id - 1].record->hash;
        const struct trace_file *file =
            owns_absolute_name(files, hash) && build_tree_copy_of(tree, hash) == NULL
                ? trace_load_file(trace, id)
                : NULL;
        if (file != NULL) {
            copy_program(tree, files, file);
        }
    }
}

const char *build_tree_copy_of(const struct build_tree *tree, struct file_hash hash) {
    VECTOR_EACH(copy, &tree->copies) {
        if (file_hashes_equal(copy->hash, hash)) {
            return copy->path;
        }
    }
    return NULL;
}

/* With a rival, gdb is told to read every source from the tree. */
void build_tree_open(struct build_tree *tree, struct trace *trace) {
    *tree = (struct build_tree){0};
    struct build_files files;
    if (!build_files_load(trace, &files)) {
        report("%s; going on without its sources", failure_text());
    }
    VECTOR_EACH(file, &files.files) {
        tree->has_rival |= file->entry.kind == BUILD_SOURCE && compare_with_local(file) == FILE_DIFFERENT;
    }
    bool has_reported = false;
    VECTOR_EACH(file, &files.files) {
        const bool is_needed =
            (tree->has_rival && file->entry.kind == BUILD_SOURCE) || compare_with_local(file) != FILE_SAME;
        if (is_needed && !place(tree, file) && !has_reported) {
            report("cannot unpack %s: %s; going on without it", file->path, failure_text());
            has_reported = true;
        }
    }
    copy_programs(tree, &files, trace);
    build_files_free(&files);
}

void build_tree_close(struct build_tree *tree) {
    scratch_close(&tree->scratch);
    VECTOR_EACH(copy, &tree->copies) {
        free(copy->path);
    }
    free(tree->copies.items);
    free(tree->sources);
    free(tree->splits);
}
