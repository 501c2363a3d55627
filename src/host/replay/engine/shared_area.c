#include "host/replay/engine/shared_area.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/base/report.h"

#define MEMFD_EXECUTABLE 0x10U

int shared_area_create_file(const char *name) {
    int descriptor = memfd_create(name, MFD_CLOEXEC | MEMFD_EXECUTABLE);
    return descriptor >= 0 ? descriptor : memfd_create(name, MFD_CLOEXEC);
}

static bool map_file(uint8_t *place, size_t size, int descriptor) {
    return mmap(place, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, descriptor, 0) != MAP_FAILED;
}

/* Linux lets the stub attach a segment that has been removed, for as long as we have it. */
static bool add_segment(uint8_t *place, size_t size, int32_t *id) {
    *id = shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | S_IRWXU);
    bool is_attached = *id >= 0 && shmat(*id, place, SHM_REMAP) == place;
    int error = errno;
    shmctl(*id, IPC_RMID, NULL);
    return is_attached ||
           failure("under this ulimit -f, replay needs a System V segment of %zu MiB: %s; raise "
                   "ulimit -f, or kernel.shmmax and kernel.shmall",
                   size / MIB, strerror(error));
}

static bool fill_with_segments(uint8_t *area, int descriptor) {
    struct shared_segments segments;
    if (!add_segment(area, CHANNEL_BYTES, &segments.channel) ||
        !add_segment(area + (CODE_CACHE_START - CHANNEL_START), CODE_CACHE_BYTES, &segments.code_cache)) {
        return false;
    }
    bool is_filled = pwrite(descriptor, &segments, sizeof segments, BRANCH_PIECE_BYTES) == sizeof segments;
    for (size_t done = 0; is_filled && done < BRANCH_TABLE_BYTES; done += BRANCH_PIECE_BYTES) {
        is_filled =
            map_file(area + (BRANCH_TABLE_START - CHANNEL_START) + done, BRANCH_PIECE_BYTES, descriptor);
    }
    return is_filled ||
           failure("cannot make the replay's branch table: %s; raise ulimit -f to at least %lu KiB",
                   strerror(errno), 2 * BRANCH_PIECE_BYTES / KIB);
}

static bool cannot_map(void) {
    return failure("cannot map the code cache: %s; check ulimit -v and -n", strerror(errno));
}

static bool fill(uint8_t *area, int descriptor) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < SHARED_BYTES) {
        return fill_with_segments(area, descriptor);
    }
    return (ftruncate(descriptor, SHARED_BYTES) == 0 && map_file(area, SHARED_BYTES, descriptor)) ||
           cannot_map();
}

uint8_t *shared_area_open(int *descriptor) {
    *descriptor = shared_area_create_file("reprise-channel");
    uint8_t *area = *descriptor < 0 ? MAP_FAILED
                                    : mmap(NULL, SHARED_BYTES, PROT_NONE,
                                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (area == MAP_FAILED) {
        cannot_map();
        return NULL;
    }
    if (!fill(area, *descriptor)) {
        munmap(area, SHARED_BYTES);
        return NULL;
    }
    return area;
}
