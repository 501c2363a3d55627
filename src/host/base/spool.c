#include "host/base/spool.h"

#include "core/base/bytes.h"
#include "host/base/heap.h"
#include "host/base/report.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define FIRST_BYTES (16 * KIB)
#define LARGEST_GROWTH (64 * MIB)
#define MOST_TOUCHED (2 * MIB)

static bool cannot_spool(int error) {
    return failure("cannot keep rows in a temporary file: %s; set TMPDIR to a directory with room",
                   strerror(error));
}

bool spool_open(struct spool *spool) {
    const char *directory = getenv("TMPDIR");
    char *path =
        heap_format("%s/reprise-XXXXXX", directory != NULL && *directory != '\0' ? directory : "/tmp");
    *spool = (struct spool){.descriptor = mkostemp(path, O_CLOEXEC)};
    const bool is_open = spool->descriptor >= 0 ? unlink(path) == 0 : cannot_spool(errno);
    free(path);
    return is_open;
}

void spool_close(struct spool *spool) {
    if (spool->bytes != NULL) {
        munmap(spool->bytes, spool->mapped);
    }
    if (spool->descriptor > 0) {
        close(spool->descriptor);
    }
    *spool = (struct spool){0};
}

static bool map(struct spool *spool, size_t size) {
    void *bytes = spool->bytes == NULL
                      ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, spool->descriptor, 0)
                      : mremap(spool->bytes, spool->mapped, size, MREMAP_MAYMOVE);
    if (bytes == MAP_FAILED) {
        return cannot_spool(errno);
    }
    spool->bytes = bytes;
    spool->mapped = size;
    return true;
}

void spool_note_touched(struct spool *spool, size_t size) {
    spool->touched += size;
    if (spool->touched > MOST_TOUCHED && spool->mapped > MOST_TOUCHED) {
        madvise(spool->bytes, spool->mapped, MADV_DONTNEED);
        spool->touched = 0;
    }
}

/* The disk's room is claimed first, as a store to a page that has none would be fatal. */
void *spool_extend(struct spool *spool, size_t size) {
    if (size > spool->mapped - spool->count) {
        const size_t wanted =
            page_up(spool->count + size + min_u64(spool->mapped + FIRST_BYTES, LARGEST_GROWTH));
        const int error =
            posix_fallocate(spool->descriptor, (off_t)spool->mapped, (off_t)(wanted - spool->mapped));
        if (!(error == 0 ? map(spool, wanted) : cannot_spool(error))) {
            return NULL;
        }
    }
    spool_note_touched(spool, size);
    spool->count += size;
    return spool->bytes + spool->count - size;
}

bool spool_follow(struct spool *spool, size_t count) {
    spool->count = count;
    return count <= spool->mapped || map(spool, page_up(count + LARGEST_GROWTH));
}
