#include "host/base/path.h"

#include <errno.h>
#include <sys/stat.h>

bool path_make_directories(const char *path) {
    if (mkdir(path, S_IRWXU) == 0 || errno == EEXIST) {
        return true;
    }
    char *prefix = heap_format("%s", path);
    for (char *slash = strchr(prefix + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(prefix, S_IRWXU);
        *slash = '/';
    }
    free(prefix);
    return mkdir(path, S_IRWXU) == 0 || errno == EEXIST;
}

const char *path_last_component(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash == NULL ? path : slash + 1;
}

char *path_tidy(const char *path) {
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/') {
        length--;
    }
    return heap_format("%.*s", (int)length, path);
}

char *path_parent(const char *path) {
    const char *name = path_last_component(path);
    return name == path ? heap_format(".") : heap_format("%.*s", (int)(name - path), path);
}
