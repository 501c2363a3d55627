#include "guest/recorder/memory/sparse_search.h"

#include <fcntl.h>
#include <sys/mman.h>

#define PIECES 64
#define SMALL_ENOUGH (2 * GIB)
#define LINE_PREFIX 48

struct usage {
    uint64_t start;
    uint64_t end;
    uint64_t piece_bytes;
    uint64_t used;    /* a bit for each piece */
    uint64_t current; /* the pieces of the mapping whose lines are being read */
};

static uint64_t parse_hex(const char **text) {
    uint64_t value = 0;
    for (char digit; digit = **text, (digit >= '0' && digit <= '9') || (digit >= 'a' && digit <= 'f');
         ++*text) {
        value = value * 16 + (uint64_t)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
    }
    return value;
}

static void read_line(struct usage *usage, const char *line) {
    const char *at = line;
    uint64_t start = parse_hex(&at);
    if (*at++ == '-') {
        uint64_t end = min_u64(parse_hex(&at), usage->end);
        usage->current = 0;
        for (start = max_u64(start, usage->start); start < end; start += usage->piece_bytes) {
            usage->current |= 1UL << (start - usage->start) / usage->piece_bytes;
            usage->current |= 1UL << (end - 1 - usage->start) / usage->piece_bytes;
        }
    } else if (memcmp(line, "Rss:", 4) == 0 || memcmp(line, "Swap:", 5) == 0) {
        for (at = line; *at != '\0'; at++) {
            usage->used |= *at >= '1' && *at <= '9' ? usage->current : 0;
        }
    }
}

static void read_smaps(struct usage *usage) {
    static char text[16 * KIB];
    char line[LINE_PREFIX + 1] = {0};
    size_t length = 0;
    long descriptor = sys(SYS_open, "/proc/thread-self/smaps", O_RDONLY | O_CLOEXEC);
    for (long size; (size = sys(SYS_read, descriptor, text, sizeof text)) > 0;) {
        for (const char *at = text; at < text + size; at++) {
            if (*at == '\n') {
                line[length] = '\0';
                read_line(usage, line);
                length = 0;
            } else if (length < LINE_PREFIX) {
                line[length++] = *at;
            }
        }
    }
    sys(SYS_close, descriptor);
}

static struct usage measure_usage(uint64_t start, uint64_t end) {
    struct usage usage = {start, end, align_up((end - start) / PIECES + 1, 2 * MIB), 0, 0};
    for (uint64_t piece = start; piece < end; piece += 2 * usage.piece_bytes) {
        sys(SYS_madvise, piece, min_u64(usage.piece_bytes, end - piece), MADV_RANDOM);
    }
    read_smaps(&usage);
    sys(SYS_madvise, start, end - start, MADV_NORMAL);
    return usage;
}

/* NOLINTNEXTLINE(misc-no-recursion): each level divides the range by PIECES, so there are at most four */
static void search(uint64_t start, uint64_t end, uint64_t small_enough, sparse_search_walker *walk,
                   range_visitor *visit) {
    if (end - start <= small_enough) {
        walk(start, end, visit);
        return;
    }
    struct usage usage = measure_usage(start, end);
    for (uint64_t used = usage.used; used != 0; used &= used - 1) {
        uint64_t piece = start + (uint64_t)__builtin_ctzl(used) * usage.piece_bytes;
        search(piece, min_u64(piece + usage.piece_bytes, end), SMALL_ENOUGH / 4, walk, visit);
    }
}

void sparse_search(uint64_t start, uint64_t end, sparse_search_walker *walk, range_visitor *visit) {
    search(start, end, SMALL_ENOUGH, walk, visit);
}

uint64_t sparse_search_stack_bottom(uint64_t start, uint64_t end) {
    uint64_t mapped = end;
    while (start < mapped) {
        uint64_t middle = page_down(start + (mapped - start) / 2);
        if (sys(SYS_msync, middle, end - middle, MS_ASYNC) == 0) {
            mapped = middle;
        } else {
            start = middle + PAGE_BYTES;
        }
    }
    return mapped;
}
