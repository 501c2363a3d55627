#include "host/dap/paths.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* An editor takes two spellings of a path for two files. Links are left alone, as it may know it by one. */
static char *without_dots(char *path) {
    char *real = strstr(path, "/../") != NULL || strstr(path, "/./") != NULL ? realpath(path, NULL) : NULL;
    if (real != NULL) {
        free(path);
    }
    return real != NULL ? real : path;
}

char *paths_for_editor(const struct adapter *adapter, const char *file) {
    const char *from;
    json_t *to;
    json_object_foreach(adapter->source_map, from, to) {
        size_t length = strlen(from);
        length -= length > 0 && from[length - 1] == '/';
        if (json_is_string(to) && strncmp(file, from, length) == 0 && file[length] == '/') {
            return without_dots(heap_format("%s%s", json_string_value(to), file + length));
        }
    }
    return without_dots(heap_format("%s", file));
}

bool paths_are_same(const struct adapter *adapter, const char *editors, const char *programs) {
    char *mapped = paths_for_editor(adapter, programs);
    struct stat one;
    struct stat other;
    const bool is_same = stat(mapped, &one) == 0 && stat(editors, &other) == 0
                             ? one.st_dev == other.st_dev && one.st_ino == other.st_ino
                             : strcmp(basename(mapped), basename(editors)) == 0;
    free(mapped);
    return is_same;
}

json_t *paths_source(const struct adapter *adapter, const char *file, bool is_foreign) {
    char *path = paths_for_editor(adapter, file);
    json_t *source = is_foreign && access(path, R_OK) != 0
                         ? NULL
                         : json_pack("{so so ss*}", "name", json_text(basename(path)), "path",
                                     json_text(path), "presentationHint", is_foreign ? "deemphasize" : NULL);
    free(path);
    return source;
}
