#include "host/symbols/packed_debug.h"

#include <errno.h>
#include <unistd.h>

#include "host/base/path.h"

static bool add_link(const struct packed_debug *packed, const char *directory,
                     const struct debug_entry *entry) {
    char *relative = debug_build_id_path(entry->build_id);
    char *link = heap_format("%s/%s", packed->tree.path, relative);
    char *parent = path_parent(link);
    char *target = heap_format("%s/%s", directory, entry->name);
    bool is_added = (path_make_directories(parent) && (symlink(target, link) == 0 || errno == EEXIST)) ||
                    failure("cannot make %s: %s", link, strerror(errno));
    free(target);
    free(parent);
    free(link);
    free(relative);
    return is_added;
}

void packed_debug_open(struct packed_debug *packed, const struct trace *trace) {
    *packed = (struct packed_debug){0};
    bool is_open = debug_files_load(trace, &packed->debug);
    char *directory = trace_directory_path(trace);
    VECTOR_EACH(file, &packed->debug.files) {
        is_open = is_open && (*file->entry.build_id == '\0' ||
                              ((packed->tree.path != NULL || scratch_open(&packed->tree)) &&
                               add_link(packed, directory, &file->entry)));
    }
    free(directory);
    if (!is_open) {
        report("%s; going on without its debug files", failure_text());
    }
}

void packed_debug_close(struct packed_debug *packed) {
    debug_files_free(&packed->debug);
    scratch_close(&packed->tree);
}

bool packed_debug_is_only_source(const struct packed_debug *packed, const struct trace_file *file) {
    if (debug_files_find(&packed->debug, file->record->hash) == NULL) {
        return false;
    }
    struct debug_links links;
    struct found_file found;
    debug_links_read((struct file_view){file->contents, file->record->size}, &links);
    bool is_here = debug_search(&links, file->record->path, &(struct name_list){0}, &found);
    found_file_free(&found);
    return !is_here;
}

static bool ends_with(const char *text, const char *end) {
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

struct file_view packed_debug_resolve(const struct packed_debug *packed, const char *path) {
    VECTOR_EACH(file, &packed->debug.files) {
        char *relative = *file->entry.build_id == '\0' ? NULL : debug_build_id_path(file->entry.build_id);
        bool is_meant = (relative != NULL && ends_with(path, relative)) ||
                        strcmp(path_last_component(path), file->entry.name) == 0;
        free(relative);
        if (is_meant) {
            return file->view;
        }
    }
    return (struct file_view){0};
}
