#include "guest/recorder/memory/kernel_maps.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>

#include "core/base/address_map.h"

#define LINE_PREFIX 48

/* PROCMAP_QUERY came with Linux 6.11, and may be newer than the headers. */
struct query {
    uint64_t size, flags, address, start, end, protection;
    uint64_t unused[7];
};

#define QUERY_IOCTL _IOWR('f', 17, struct query)
#define QUERY_COVERING_OR_NEXT 0x10

bool kernel_maps_open(struct kernel_maps *maps, bool is_detailed) {
    maps->descriptor = sys(SYS_open, is_detailed ? "/proc/thread-self/smaps" : "/proc/thread-self/maps",
                           O_RDONLY | O_CLOEXEC);
    maps->is_detailed = is_detailed;
    maps->last.end = maps->size = maps->position = 0;
    return maps->descriptor >= 0;
}

void kernel_maps_close(struct kernel_maps *maps) {
    sys(SYS_close, maps->descriptor);
}

static bool read_line(struct kernel_maps *maps, char line[LINE_PREFIX + 1]) {
    memset(line, 0, LINE_PREFIX + 1);
    for (size_t length = 0;; length++) {
        if (maps->position == maps->size) {
            long size = sys(SYS_read, maps->descriptor, maps->text, sizeof maps->text);
            if (size <= 0) {
                return false;
            }
            maps->size = (size_t)size;
            maps->position = 0;
        }
        char next = maps->text[maps->position++];
        if (next == '\n') {
            return true;
        }
        if (length < LINE_PREFIX) {
            line[length] = next;
        }
    }
}

static uint64_t parse_hex(const char **text) {
    uint64_t value = 0;
    for (char digit; digit = **text, (digit >= '0' && digit <= '9') || (digit >= 'a' && digit <= 'f');
         ++*text) {
        value = value * 16 + (uint64_t)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
    }
    return value;
}

/* A line begins "START-END rwx". */
static struct kernel_mapping parse_heading(const char *at) {
    struct kernel_mapping mapping = {.start = parse_hex(&at)};
    at++;
    mapping.end = parse_hex(&at);
    mapping.protection = (uint8_t)((at[1] == 'r' ? PROT_READ : 0) | (at[2] == 'w' ? PROT_WRITE : 0) |
                                   (at[3] == 'x' ? PROT_EXEC : 0));
    return mapping;
}

/* The amount in a line such as "Rss: 4 kB", or 0 if it has another label. */
static uint64_t parse_detail(const char *line, const char *label) {
    for (; *label != '\0'; label++, line++) {
        if (*line != *label) {
            return 0;
        }
    }
    uint64_t amount = 0;
    for (; *line != '\0'; line++) {
        amount = *line >= '0' && *line <= '9' ? amount * 10 + (uint64_t)(*line - '0') : amount;
    }
    return amount * KIB;
}

static bool read_next(struct kernel_maps *maps) {
    char line[LINE_PREFIX + 1];
    if (!read_line(maps, line)) {
        return false;
    }
    maps->last = parse_heading(line);
    while (maps->is_detailed && read_line(maps, line) && memcmp(line, "VmFlags:", sizeof "VmFlags") != 0) {
        maps->last.has_resident_pages |= parse_detail(line, "Rss:") != 0;
        maps->last.has_swapped_pages |= parse_detail(line, "Swap:") != 0;
        maps->last.page_bytes += parse_detail(line, "KernelPageSize:");
    }
    return true;
}

static bool advance(struct kernel_maps *maps, uint64_t address) {
    if (!maps->is_detailed && maps->size == 0) {
        struct query query = {.size = sizeof query, .flags = QUERY_COVERING_OR_NEXT, .address = address};
        long result = sys(SYS_ioctl, maps->descriptor, QUERY_IOCTL, &query);
        if (result == 0 || result == -ENOENT) {
            maps->last = (struct kernel_mapping){
                .start = query.start, .end = query.end, .protection = query.protection & ANY_PROTECTION};
            return result == 0;
        }
    }
    while (maps->last.end <= address) {
        if (!read_next(maps)) {
            return false;
        }
    }
    return true;
}

const struct kernel_mapping *kernel_maps_find(struct kernel_maps *maps, uint64_t start, uint64_t end) {
    return start < end && advance(maps, start) && maps->last.start < end ? &maps->last : NULL;
}

/* This kind of msync does nothing but look for holes. */
bool kernel_maps_cover(uint64_t start, uint64_t end) {
    return sys(SYS_msync, start, end - start, MS_ASYNC) == 0;
}

uint64_t kernel_maps_mapped_from(uint64_t start, uint64_t end) {
    uint64_t mapped = end;
    /* Most often nothing is mapped, so the last page is tried first. */
    for (uint64_t middle = end - PAGE_BYTES; start < mapped;
         middle = page_down(start + (mapped - start) / 2)) {
        if (kernel_maps_cover(middle, end)) {
            mapped = middle;
        } else {
            start = middle + PAGE_BYTES;
        }
    }
    return mapped;
}
