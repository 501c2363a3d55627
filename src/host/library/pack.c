#include "host/library/pack.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "host/base/progress.h"
#include "host/trace/archive_reader.h"
#include "host/trace/archive_writer.h"
#include "host/trace/build_files.h"
#include "host/trace/chunk.h"
#include "host/trace/file_store.h"

#define DEBUG_PREFIX "debug-"

static bool begins_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_reserved_name(const char *name) {
    return *name == '.' || strcmp(name, VERSION_FILE) == 0 || strcmp(name, DEBUG_INDEX_FILE) == 0 ||
           strcmp(name, BUILD_FILES_NAME) == 0 || begins_with(name, UNIQUE_NAME_PREFIX "-");
}

/* A file that is there already may be this one, from a `pack` that was interrupted. */
static bool is_free_name(const struct pack *pack, const char *name, struct file_view contents) {
    VECTOR_EACH(file, &pack->debug.files) {
        if (strcmp(file->entry.name, name) == 0) {
            return false;
        }
    }
    struct file_view there;
    if (!file_view_open(pack->trace->directory, name, &there)) {
        return errno == ENOENT;
    }
    bool is_same = there.size == contents.size && memcmp(there.bytes, contents.bytes, there.size) == 0;
    file_view_close(&there);
    return is_same;
}

/* Takes over `found`'s view. Under the name that the link gives, any gdb finds it beside the mapped file's
 * copy. */
static void add_debug_file(struct pack *pack, struct file_hash owner, const struct debug_links *links,
                           struct found_file *found) {
    struct file_view view = found->view;
    struct debug_entry entry = {
        .owner = owner, .hash = file_hash_of(view.bytes, view.size), .size = view.size};
    memcpy(entry.build_id, links->build_id, sizeof entry.build_id);
    if (!is_reserved_name(links->name) && debug_links_match_crc(links, view) &&
        is_free_name(pack, links->name, view)) {
        memcpy(entry.name, links->name, sizeof entry.name);
    } else if (*links->build_id != '\0') {
        snprintf(entry.name, sizeof entry.name, DEBUG_PREFIX "%s", links->build_id);
    } else {
        report("leaving out %s: its name is taken, and it has no build-id to be found by", found->path);
        return;
    }
    VECTOR_PUSH(&pack->debug.files, (struct debug_file){entry, view});
    found->view = (struct file_view){0};
}

static bool has_build_id(const struct pack *pack, const char *build_id) {
    VECTOR_EACH(file, &pack->debug.files) {
        if (*build_id != '\0' && strcmp(file->entry.build_id, build_id) == 0) {
            return true;
        }
    }
    return false;
}

static void gather_common_part(struct pack *pack, struct file_view contents, const char *path,
                               const struct name_list *roots) {
    struct debug_links links;
    struct found_file found;
    debug_links_read(contents, &links);
    if (!has_build_id(pack, links.common_build_id) && debug_search_common(&links, path, roots, &found)) {
        debug_links_read(found.view, &links);
        *links.name = '\0';
        add_debug_file(pack, (struct file_hash){0}, &links, &found);
        found_file_free(&found);
    }
}

static void gather(struct pack *pack, const struct trace_file *file, const struct name_list *roots) {
    const struct file_record *record = file->record;
    const struct file_view contents = {file->contents, record->size};
    struct debug_links links;
    struct found_file found;
    debug_links_read(contents, &links);
    if (links.has_own_information) {
        gather_common_part(pack, contents, record->path, roots);
    } else if (debug_files_find(&pack->debug, record->hash) == NULL && !has_build_id(pack, links.build_id) &&
               debug_search(&links, record->path, roots, &found)) {
        gather_common_part(pack, found.view, found.path, roots);
        add_debug_file(pack, record->hash, &links, &found);
        found_file_free(&found);
    }
}

bool pack_open(struct pack *pack, struct trace *trace, const struct name_list *roots) {
    *pack = (struct pack){.trace = trace};
    bool is_sound = debug_files_load(trace, &pack->debug);
    pack->first_new = pack->debug.files.count;
    for (uint32_t id = 1; is_sound && id <= trace->files.count; id++) {
        progress_show_share("Finding debug files", id, trace->files.count);
        const struct trace_file *file = trace_load_file(trace, id);
        is_sound = file != NULL;
        if (is_sound) {
            gather(pack, file, roots);
            trace_unload_file(trace, id);
        }
    }
    progress_finish();
    return is_sound;
}

void pack_close(struct pack *pack) {
    debug_files_free(&pack->debug);
}

typedef bool file_sink(void *context, const char *name, struct file_view contents);

/* The index goes last, so that it never lists a file that is not there. */
static bool write_additions(const struct pack *pack, file_sink *write, void *context) {
    for (size_t index = pack->first_new; index < pack->debug.files.count; index++) {
        const struct debug_file *file = &pack->debug.files.items[index];
        if (!write(context, file->entry.name, file->view)) {
            return false;
        }
    }
    struct byte_buffer index = {0};
    debug_files_make_index(&pack->debug, &index);
    bool is_written = pack->debug.files.count == pack->first_new ||
                      write(context, DEBUG_INDEX_FILE, (struct file_view){index.items, index.count});
    free(index.items);
    return is_written && (pack->build_files.size == 0 || write(context, BUILD_FILES_NAME, pack->build_files));
}

static bool write_to_trace(void *context, const char *name, struct file_view contents) {
    const struct trace *trace = context;
    progress_show("Adding %s", name);
    return whole_file_write(trace->directory, name, contents) ||
           failure("cannot add %s to %s: %s; use -o to pack it elsewhere", name, trace->path,
                   strerror(errno));
}

bool pack_write_in_place(const struct pack *pack) {
    bool is_written = write_additions(pack, write_to_trace, pack->trace) &&
                      (directory_sync_with_files(pack->trace->directory) ||
                       failure("cannot sync %s to its disk: %s", pack->trace->path, strerror(errno)));
    progress_finish();
    return is_written;
}

static bool write_to_archive(void *context, const char *name, struct file_view contents) {
    return archive_writer_add(context, name, contents);
}

static bool is_superseded(const struct pack *pack, const char *name) {
    for (size_t index = pack->first_new; index < pack->debug.files.count; index++) {
        if (strcmp(name, pack->debug.files.items[index].entry.name) == 0 ||
            strcmp(name, DEBUG_INDEX_FILE) == 0) {
            return true;
        }
    }
    return pack->build_files.size > 0 && strcmp(name, BUILD_FILES_NAME) == 0;
}

/* A link in somebody else's trace could lead to any file of ours. */
static bool archive_file(const struct pack *pack, struct archive_writer *writer, const char *name) {
    const struct trace *trace = pack->trace;
    struct stat status = {0};
    fstatat(trace->directory, name, &status, AT_SYMLINK_NOFOLLOW);
    if (S_ISDIR(status.st_mode)) {
        report("leaving out the directory %s/%s", trace->path, name);
        return true;
    }
    if (!S_ISREG(status.st_mode)) {
        return failure("%s/%s is not a plain file; remove it, or put a copy in its place", trace->path, name);
    }
    struct file_view view;
    bool is_added = file_view_open(trace->directory, name, &view)
                        ? archive_writer_add(writer, name, view)
                        : failure("cannot read %s/%s: %s", trace->path, name, strerror(errno));
    file_view_close(&view);
    return is_added;
}

/* The version file goes first, so that it is quick to find. */
static bool archive_directory(const struct pack *pack, struct archive_writer *writer) {
    struct name_list names = directory_list(pack->trace->directory);
    const size_t count =
        names.count + (pack->debug.files.count - pack->first_new) + 2; /* the index, and the sources */
    bool is_written = count <= ARCHIVE_MAX_FILES
                          ? archive_file(pack, writer, VERSION_FILE)
                          : failure("%s has more than the %lu files that a packed trace may hold; pack it "
                                    "without -o, and send the directory",
                                    pack->trace->path, ARCHIVE_MAX_FILES);
    for (size_t index = 0; is_written && index < names.count; index++) {
        const char *name = names.items[index];
        is_written =
            strcmp(name, VERSION_FILE) == 0 || is_superseded(pack, name) || archive_file(pack, writer, name);
    }
    name_list_free(&names);
    return is_written;
}

bool pack_write_archive(const struct pack *pack, const char *path) {
    uint64_t total_bytes = directory_bytes(pack->trace->directory) + pack->build_files.size;
    for (size_t index = pack->first_new; index < pack->debug.files.count; index++) {
        total_bytes += pack->debug.files.items[index].view.size;
    }
    struct archive_writer *writer = archive_writer_open(path, total_bytes);
    if (writer == NULL) {
        return false;
    }
    bool is_written = archive_directory(pack, writer) && write_additions(pack, write_to_archive, writer) &&
                      archive_writer_finish(writer);
    archive_writer_close(writer);
    return is_written;
}
