#include "host/symbols/debuginfod_client.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <unistd.h>

#include "host/base/heap.h"
#include "host/base/report.h"

static struct {
    bool is_tried;
    __typeof__(debuginfod_begin) *begin;
    __typeof__(debuginfod_find_debuginfo) *find_debuginfo;
    __typeof__(debuginfod_find_source) *find_source;
    __typeof__(debuginfod_end) *end;
} library;

static bool load(void) {
#ifdef LINKED_STATICALLY
    return failure("this static build of Reprise cannot use it; fetch files with `debuginfod-find`, and add "
                   "them with `reprise pack`");
#else
    void *handle = dlopen("libdebuginfod.so.1", RTLD_LAZY);
    return (handle != NULL && (library.begin = dlsym(handle, "debuginfod_begin")) != NULL &&
            (library.find_debuginfo = dlsym(handle, "debuginfod_find_debuginfo")) != NULL &&
            (library.find_source = dlsym(handle, "debuginfod_find_source")) != NULL &&
            (library.end = dlsym(handle, "debuginfod_end")) != NULL) ||
           failure("its client is missing; install it (libdebuginfod1 on Debian)");
#endif
}

static bool is_available(void) {
    const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR);
    if (servers == NULL || *servers == '\0') {
        return false;
    }
    if (!library.is_tried && !load()) {
        report(DEBUGINFOD_URLS_ENV_VAR " is set, but %s", failure_text());
    }
    library.is_tried = true;
    return library.end != NULL;
}

/* A client keeps connections open, which the child of a fork must not share. So each fetch has its own. */
char *debuginfod_client_fetch(const char *build_id, const char *source) {
    debuginfod_client *client = *build_id != '\0' && is_available() ? library.begin() : NULL;
    if (client == NULL) {
        return NULL;
    }
    char *path = NULL;
    const unsigned char *digits = (const unsigned char *)build_id;
    int descriptor = source == NULL ? library.find_debuginfo(client, digits, 0, &path)
                                    : library.find_source(client, digits, 0, source, &path);
    library.end(client);
    if (descriptor < 0) {
        return NULL;
    }
    close(descriptor);
    return path;
}
