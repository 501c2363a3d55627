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

/* A relative path may begin by going up, so each root lies this far down. */
#define HEADROOM "/_/_/_/_/_/_"
#define HEADROOM_LEVELS 6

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
    const bool is_placed = write_file(path, file->contents);
    free(path);
    return is_placed;
}

static enum likeness compare_with_local(const struct build_file *file) {
    return *file->path == '/' ? compare(file->path, file->contents) : FILE_ABSENT;
}

/* With a rival, gdb is told to read every source from the tree. */
void build_tree_open(struct build_tree *tree, const struct trace *trace) {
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
    build_files_free(&files);
}

void build_tree_close(struct build_tree *tree) {
    scratch_close(&tree->scratch);
    free(tree->sources);
    free(tree->splits);
}
