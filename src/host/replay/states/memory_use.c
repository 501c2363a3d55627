#include "host/replay/states/memory_use.h"

#include <fcntl.h>
#include <stdio.h>

#include "host/base/io.h"
#include "host/replay/apply/replay.h"

static uint64_t field_of(const char *text, const char *name) {
    const char *line = strstr(text, name);
    return line == NULL ? 0 : strtoul(line + strlen(name), NULL, 10) * KIB;
}

void memory_use_add(struct memory_use *use, pid_t pid) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/smaps_rollup", pid);
    struct byte_buffer text = {0};
    if (io_read_file(AT_FDCWD, path, PAGE_BYTES, &text)) {
        use->resident += field_of((const char *)text.items, "\nAnonymous:");
        use->share += field_of((const char *)text.items, "\nPss_Anon:");
        use->unshared += field_of((const char *)text.items, "\nPrivate_Dirty:");
    }
    free(text.items);
}

struct memory_use memory_use_of(const struct replay *replay) {
    struct memory_use use = {0};
    VECTOR_EACH(replica, &replay->replicas) {
        memory_use_add(&use, (*replica)->process.pid);
    }
    return use;
}
