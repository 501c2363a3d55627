#include "symbols/file_trace.h"

#include <assert.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/base/io.h"
#include "host/base/whole_file.h"
#include "host/process/proc_maps.h"
#include "host/trace/file_store.h"

#define MOST_MAPPINGS 1024

void file_trace_open(struct file_trace *made) {
    *made = (struct file_trace){0};
    assert(scratch_open(&made->place));
    made->trace = (struct trace){.path = made->place.path, .directory = made->place.directory};
    made->modules = modules_open(&made->trace);
}

void file_trace_empty(struct file_trace *made) {
    modules_close(made->modules);
    for (; made->trace.files.count > 0; made->trace.files.count--) {
        const struct file_record *record = made->trace.files.items[made->trace.files.count - 1].record;
        char name[FILE_NAME_BYTES];
        file_name_of(record->hash, name);
        unlinkat(made->place.directory, name, 0);
        free((void *)record);
    }
    made->modules = modules_open(&made->trace);
}

void file_trace_close(struct file_trace *made) {
    file_trace_empty(made);
    modules_close(made->modules);
    free(made->trace.files.items);
    scratch_close(&made->place);
}

uint32_t file_trace_add_bytes(struct file_trace *made, const char *path, const void *bytes, size_t size) {
    struct file_record *record = heap_allocate(sizeof *record + strlen(path) + 1);
    record->size = size;
    record->hash = file_hash_of(bytes, size);
    memcpy(record->path, path, strlen(path) + 1);
    char name[FILE_NAME_BYTES];
    file_name_of(record->hash, name);
    int copy = openat(made->place.directory, name, O_WRONLY | O_CREAT, S_IRWXU);
    assert(io_write_all(copy, bytes, size) && close(copy) == 0);
    VECTOR_PUSH(&made->trace.files, (struct trace_file){.record = record, .is_checked = true});
    return (uint32_t)made->trace.files.count;
}

uint32_t file_trace_add(struct file_trace *made, const char *path) {
    struct file_view view;
    assert(file_view_open(AT_FDCWD, path, &view));
    uint32_t id = file_trace_add_bytes(made, path, view.bytes, view.size);
    file_view_close(&view);
    return id;
}

static uint32_t id_of(struct file_trace *made, const char *path) {
    for (size_t index = 0; index < made->trace.files.count; index++) {
        if (strcmp(made->trace.files.items[index].record->path, path) == 0) {
            return (uint32_t)index + 1;
        }
    }
    return *path == '/' && access(path, R_OK) == 0 ? file_trace_add(made, path) : 0;
}

void file_trace_add_process(struct file_trace *made, const char *pid, struct address_map *mappings) {
    static struct mapping entries[MOST_MAPPINGS];
    char *path = heap_format("/proc/%s", pid);
    int process = open(path, O_PATH);
    struct proc_maps maps;
    assert(proc_maps_read(process, &maps) && maps.mappings.count <= MOST_MAPPINGS);
    *mappings = (struct address_map){.entries = entries};
    VECTOR_EACH(mapping, &maps.mappings) {
        const uint32_t id = id_of(made, mapping->name);
        entries[mappings->count++] = (struct mapping){.start = mapping->start,
                                                      .end = mapping->end,
                                                      .offset = mapping->offset,
                                                      .id = id,
                                                      .kind = id != 0 ? MAPPING_FILE : MAPPING_ANONYMOUS,
                                                      .protection = mapping->protection};
    }
    proc_maps_free(&maps);
    close(process);
    free(path);
}
