#include "host/symbols/symbol_files.h"

#include <fcntl.h>
#include <unistd.h>

#include "host/base/io.h"
#include "host/base/text.h"
#include "host/trace/file_store.h"

static const struct file_record *record_of(const struct symbol_files *files, uint32_t id) {
    return id >= 1 && id <= files->trace->files.count ? files->trace->files.items[id - 1].record : NULL;
}

static bool has_recorded_contents(struct symbol_files *files, uint32_t id, const char *path) {
    const struct trace_file *file = trace_load_file(files->trace, id);
    int descriptor = file == NULL ? -1 : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        return false;
    }
    uint8_t block[64 * KIB];
    bool is_same = true;
    for (uint64_t offset = 0; is_same && offset < file->record->size; offset += sizeof block) {
        size_t size = min_u64(sizeof block, file->record->size - offset);
        is_same =
            io_read_at(descriptor, block, size, offset) && memcmp(block, file->contents + offset, size) == 0;
    }
    close(descriptor);
    return is_same;
}

static struct file_name *learn_name(struct symbol_files *files, uint32_t id, const char *path) {
    VECTOR_EACH(name, &files->names) {
        if (name->id == id && strcmp(name->path, path) == 0) {
            return name;
        }
    }
    VECTOR_PUSH(&files->names, (struct file_name){.path = heap_format("%s", path), .id = id});
    return &files->names.items[files->names.count - 1];
}

static bool is_same_version(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_ctim.tv_sec == b->st_ctim.tv_sec &&
           a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

static bool is_intact(struct symbol_files *files, uint32_t id, const char *path) {
    struct file_name *name = learn_name(files, id, path);
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        (uint64_t)status.st_size != record_of(files, id)->size) {
        return false;
    }
    if (!is_same_version(&status, &name->compared)) {
        name->compared = status;
        name->is_intact = has_recorded_contents(files, id, path);
        name->lacks_debug_file =
            name->is_intact && packed_debug_is_only_source(&files->debug, trace_load_file(files->trace, id));
    }
    return name->is_intact;
}

static char *path_of_copy(struct symbol_files *files, uint32_t id) {
    char name[FILE_NAME_BYTES];
    file_name_of(record_of(files, id)->hash, name);
    char *directory = trace_directory_path(files->trace);
    char *path = heap_format("%s/%s", directory, name);
    free(directory);
    learn_name(files, id, path);
    return path;
}

/* A path goes into a debugger's arguments, its commands and its output, and must be nothing but a path there.
 */
static bool is_plain_path(const char *path) {
    char *printable = text_make_printable(heap_format("%s", path));
    bool is_plain = *path == '/' && strcmp(path, printable) == 0;
    free(printable);
    return is_plain;
}

static char *choose_path(struct symbol_files *files, uint32_t id, const char *name, bool may_differ) {
    if (record_of(files, id) == NULL) {
        return text_make_printable(heap_format("%s", name != NULL ? name : ""));
    }
    const char *path = name != NULL && *name == '/' ? name : record_of(files, id)->path;
    learn_name(files, id, path);
    bool will_do =
        is_plain_path(path) &&
        (may_differ || (is_intact(files, id, path) && !learn_name(files, id, path)->lacks_debug_file));
    return will_do ? heap_format("%s", path) : path_of_copy(files, id);
}

char *symbol_files_local_path(struct symbol_files *files, uint32_t id, const char *name) {
    return choose_path(files, id, name, false);
}

char *symbol_files_recorded_path(struct symbol_files *files, uint32_t id, const char *name) {
    return choose_path(files, id, name, true);
}

static bool is_mapped(const struct program *program, uint32_t id) {
    FOR_EACH_MAPPING(mapping, program->mappings, 0, UINT64_MAX) {
        if (mapping->kind == MAPPING_FILE && mapping->id == id) {
            return true;
        }
    }
    return false;
}

/* Returns its id, or 0 for a static program. */
static uint32_t learn_linker(struct symbol_files *files, const struct program *program, char path[PATH_MAX]) {
    uint32_t id = program_linker(program, path);
    if (record_of(files, id) == NULL) {
        return 0;
    }
    learn_name(files, id, path);
    return id;
}

/* A path can have had several contents during one recording, and the one that is mapped now is meant. */
uint32_t symbol_files_resolve(struct symbol_files *files, const struct program *program, const char *path) {
    char linker[PATH_MAX];
    learn_linker(files, program, linker);
    for (uint32_t id = 1; record_of(files, id) != NULL; id++) {
        if (strcmp(record_of(files, id)->path, path) == 0) {
            learn_name(files, id, path);
        }
    }
    uint32_t found = 0;
    VECTOR_EACH(name, &files->names) {
        if (strcmp(name->path, path) == 0 && (found == 0 || is_mapped(program, name->id))) {
            found = name->id;
        }
    }
    return found;
}

bool symbol_files_is_linker_intact(struct symbol_files *files, const struct program *program) {
    char path[PATH_MAX];
    uint32_t id = learn_linker(files, program, path);
    return id == 0 || is_intact(files, id, path);
}

void symbol_files_open(struct symbol_files *files, struct trace *trace) {
    *files = (struct symbol_files){.trace = trace};
    packed_debug_open(&files->debug, trace);
}

void symbol_files_close(struct symbol_files *files) {
    VECTOR_EACH(name, &files->names) {
        free(name->path);
    }
    free(files->names.items);
    packed_debug_close(&files->debug);
}
