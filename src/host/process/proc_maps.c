#include "host/process/proc_maps.h"

#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "host/base/io.h"

/* The kernel writes a newline in a name as \012. */
static char *restore_newlines(char *name) {
    static const char escape[] = "\\012";
    for (char *at = strstr(name, escape); at != NULL; at = strstr(at, escape)) {
        const char *rest = at + strlen(escape);
        *at++ = '\n';
        memmove(at, rest, strlen(rest) + 1);
    }
    return name;
}

/* A line is "START-END rwxp OFFSET MAJOR:MINOR INODE NAME". */
static struct proc_mapping parse_line(char *at) {
    struct proc_mapping mapping;
    mapping.start = strtoul(at, &at, 16);
    mapping.end = strtoul(at + 1, &at, 16);
    mapping.protection = (uint8_t)((at[1] == 'r' ? PROT_READ : 0) | (at[2] == 'w' ? PROT_WRITE : 0) |
                                   (at[3] == 'x' ? PROT_EXEC : 0));
    mapping.is_shared = at[4] == 's';
    mapping.offset = strtoul(at + strlen(" rwxp"), &at, 16);
    unsigned major = (unsigned)strtoul(at, &at, 16);
    mapping.device = makedev(major, (unsigned)strtoul(at + 1, &at, 16));
    mapping.inode = strtoul(at, &at, 10);
    mapping.name = restore_newlines(at + strspn(at, " "));
    return mapping;
}

bool proc_maps_read(int process, struct proc_maps *maps) {
    *maps = (struct proc_maps){0};
    if (!io_read_file(process, "maps", SIZE_MAX, &maps->text)) {
        return false;
    }
    char *rest = NULL;
    for (char *line = strtok_r((char *)maps->text.items, "\n", &rest); line != NULL;
         line = strtok_r(NULL, "\n", &rest)) {
        VECTOR_PUSH(&maps->mappings, parse_line(line));
    }
    return true;
}

void proc_maps_free(struct proc_maps *maps) {
    free(maps->mappings.items);
    free(maps->text.items);
}
