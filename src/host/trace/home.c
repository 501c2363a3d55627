#include "host/trace/home.h"

#include "host/base/heap.h"

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value != NULL && *value != '\0' ? value : NULL;
}

char *home_directory(void) {
    if (setting("_RR_TRACE_DIR") != NULL) {
        return heap_format("%s", setting("_RR_TRACE_DIR"));
    }
    if (setting("XDG_DATA_HOME") != NULL) {
        return heap_format("%s/reprise", setting("XDG_DATA_HOME"));
    }
    if (setting("HOME") != NULL) {
        return heap_format("%s/.local/share/reprise", setting("HOME"));
    }
    failure_note("there is no place for traces; set HOME or _RR_TRACE_DIR, or name a trace directory");
    return NULL;
}
