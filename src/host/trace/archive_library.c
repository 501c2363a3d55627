#include "host/trace/archive_library.h"

#include <dlfcn.h>

#include "host/base/report.h"

#ifdef LINKED_STATICALLY

#define LINKED_FUNCTION(name) .name = archive_##name,

struct archive_library libarchive = {EACH_ARCHIVE_FUNCTION(LINKED_FUNCTION)};

bool archive_library_load(void) {
    return true;
}

#else

#define LIBRARY_NAME "libarchive.so.13"

struct archive_library libarchive;

#define FUNCTION_SLOT(name) {"archive_" #name, (void **)&libarchive.name},

bool archive_library_load(void) {
    static const struct {
        const char *name;
        void **slot;
    } functions[] = {EACH_ARCHIVE_FUNCTION(FUNCTION_SLOT)};
    void *library = dlopen(LIBRARY_NAME, RTLD_LAZY);
    bool is_loaded = library != NULL;
    for (size_t index = 0; is_loaded && index < sizeof functions / sizeof *functions; index++) {
        is_loaded = (*functions[index].slot = dlsym(library, functions[index].name)) != NULL;
    }
    return is_loaded || failure("packed traces need libarchive: %s; install it (libarchive13 on Debian), or "
                                "use `tar --zstd` on the trace's directory",
                                dlerror());
}

#endif

const char *archive_library_reason(struct archive *archive) {
    const char *reason = libarchive.error_string(archive);
    return reason != NULL ? reason : "it ends too soon";
}
