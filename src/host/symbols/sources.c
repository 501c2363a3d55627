#include "host/symbols/sources.h"

#include <fcntl.h>

#include "host/symbols/build_paths.h"
#include "host/symbols/debuginfod_client.h"
#include "host/symbols/module_state.h"

#define LARGEST_SOURCE (64 * MIB)
#define LONGEST_LINE 1000

static char *line_of(struct file_view file, uint32_t line) {
    const char *at = (const char *)file.bytes;
    const char *end = at + file.size;
    for (uint32_t number = 1; number < line && at < end; number++) {
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        at = newline != NULL ? newline + 1 : end;
    }
    if (at == end) {
        return NULL;
    }
    int length = 0;
    while (length < LONGEST_LINE && at + length < end && at[length] != '\n' && at[length] != '\r') {
        length++;
    }
    return heap_format("%.*s", length, at);
}

static char *read_line(const char *path, uint32_t line) {
    struct file_view file;
    if (path == NULL || !file_view_open(AT_FDCWD, path, &file)) {
        return NULL;
    }
    char *text = file.size <= LARGEST_SOURCE ? line_of(file, line) : NULL;
    file_view_close(&file);
    return text;
}

char *sources_line(struct module *module, const struct place *place) {
    if (place->file == NULL || place->line == 0) {
        return NULL;
    }
    if (module == NULL) {
        return read_line(*place->file == '/' ? place->file : NULL, place->line);
    }
    const struct build_file *packed = build_paths_packed(module, BUILD_SOURCE, place->file);
    if (packed != NULL) {
        return line_of(packed->contents, place->line);
    }
    char *local = build_paths_local(module, place->file);
    char *text = read_line(local, place->line);
    free(local);
    if (text == NULL && *place->file == '/') {
        char *fetched = debuginfod_client_fetch(module->build_id, place->file);
        text = read_line(fetched, place->line);
        free(fetched);
    }
    return text;
}
