#include "host/process/proc_maps.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "host/base/io.h"
#include "host/process/proc_status.h"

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
    struct proc_mapping mapping = {.flags = ""};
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

static void add_detail(struct proc_mapping *mapping, const char *line) {
    mapping->has_own_pages |=
        proc_status_number(line, "Anonymous") != 0 || proc_status_number(line, "Swap") != 0;
    mapping->page_bytes += proc_status_number(line, "KernelPageSize") * KIB;
    mapping->flags = *mapping->flags != '\0' ? mapping->flags : proc_status_field(line, "VmFlags");
}

static bool read_file(int process, const char *name, struct proc_maps *maps) {
    *maps = (struct proc_maps){0};
    if (!io_read_file(process, name, SIZE_MAX, &maps->text)) {
        return false;
    }
    char *rest = NULL;
    for (char *line = strtok_r((char *)maps->text.items, "\n", &rest); line != NULL;
         line = strtok_r(NULL, "\n", &rest)) {
        if (!isupper((unsigned char)*line)) {
            VECTOR_PUSH(&maps->mappings, parse_line(line));
        } else if (maps->mappings.count > 0) {
            add_detail(&maps->mappings.items[maps->mappings.count - 1], line);
        }
    }
    return true;
}

bool proc_maps_read(int process, struct proc_maps *maps) {
    return read_file(process, "maps", maps);
}

bool proc_maps_read_in_detail(int process, struct proc_maps *maps) {
    return read_file(process, "smaps", maps);
}

bool proc_maps_has_flag(const struct proc_mapping *mapping, const char *flag) {
    return strstr(mapping->flags, flag) != NULL;
}

const struct proc_mapping *proc_maps_find_name(const struct proc_maps *maps, const char *name) {
    VECTOR_EACH(mapping, &maps->mappings) {
        if (strcmp(mapping->name, name) == 0) {
            return mapping;
        }
    }
    return NULL;
}

/* Every vDSO has one to fall back on. */
uint64_t proc_maps_find_syscall(const struct proc_maps *maps, int memory) {
    static const uint8_t encoding[] = {0x0f, 0x05};
    const struct proc_mapping *vdso = proc_maps_find_name(maps, "[vdso]");
    size_t size = vdso == NULL ? 0 : vdso->end - vdso->start;
    uint8_t *bytes = heap_allocate(size);
    const uint8_t *found = size != 0 && io_read_at(memory, bytes, size, vdso->start)
                               ? memmem(bytes, size, encoding, sizeof encoding)
                               : NULL;
    const uint64_t address = found == NULL ? 0 : vdso->start + (uint64_t)(found - bytes);
    free(bytes);
    return address;
}

/* Opening a device could do anything, so the file is looked at first. Takes over `path`. */
static int open_if_same(int process, char *path, const struct proc_mapping *mapping) {
    struct stat status;
    bool is_same =
        fstatat(process, path, &status, 0) == 0 && S_ISREG(status.st_mode) && status.st_ino == mapping->inode;
    int descriptor = is_same ? openat(process, path, O_RDONLY | O_CLOEXEC) : -1;
    free(path);
    return descriptor;
}

/* The kernel gives a path from our root if it can, and otherwise from that of the process's mount namespace.
 * Only root can reach a file that has since been replaced or removed. */
int proc_maps_open(int process, const struct proc_mapping *mapping) {
    int descriptor = open_if_same(process, heap_format("%s", mapping->name), mapping);
    if (descriptor < 0) {
        descriptor = open_if_same(process, heap_format("root%s", mapping->name), mapping);
    }
    return descriptor >= 0
               ? descriptor
               : open_if_same(process, heap_format("map_files/%lx-%lx", mapping->start, mapping->end),
                              mapping);
}

void proc_maps_free(struct proc_maps *maps) {
    free(maps->mappings.items);
    free(maps->text.items);
}
