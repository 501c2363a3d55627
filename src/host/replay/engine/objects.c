#include "host/replay/engine/objects.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/base/sys.h"
#include "host/base/io.h"

#define OBJECT_BYTES ((1L << 62) + (1L << 47))
#define LEAST_SWEEP_GAP 64
/* A sweep visits every mapping, so sweeps get rarer as the objects grow in number. */
#define OBJECTS_PER_SWEEP_GAP 16
#define SPARE_DESCRIPTORS 256

struct objects {
    VECTOR(struct shared_object) all; /* by id and start */
    uint64_t slice_bytes;
    size_t count_after_sweep;
};

/* The bytes follow. */
struct saved_extent {
    uint64_t id;
    uint64_t offset;
    uint64_t size;
};

struct objects *objects_open(void) {
    struct objects *objects = heap_allocate(sizeof *objects);
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &limit);
    objects->slice_bytes = max_u64(page_down(min_u64(limit.rlim_cur, OBJECT_BYTES)), PAGE_BYTES);
    return objects;
}

void objects_close(struct objects *objects) {
    VECTOR_EACH(object, &objects->all) {
        close(object->descriptor);
    }
    free(objects->all.items);
    free(objects);
}

/* The index of the first slice that is not before that one. */
static size_t place_of(const struct objects *objects, uint32_t id, uint64_t start) {
    size_t low = 0;
    for (size_t high = objects->all.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const struct shared_object *slice = &objects->all.items[middle];
        if (slice->id < id || (slice->id == id && slice->start < start)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bool is_of(const struct objects *objects, size_t index, uint32_t id) {
    return index < objects->all.count && objects->all.items[index].id == id;
}

static void allow_descriptors(size_t count) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < count + SPARE_DESCRIPTORS) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static int slice_descriptor(struct objects *objects, uint32_t id, uint64_t start) {
    size_t index = place_of(objects, id, start);
    if (is_of(objects, index, id) && objects->all.items[index].start == start) {
        return objects->all.items[index].descriptor;
    }
    allow_descriptors(objects->all.count);
    int descriptor = memfd_create("reprise-object", MFD_CLOEXEC);
    if (descriptor < 0 || ftruncate(descriptor, (off_t)objects->slice_bytes) != 0) {
        failure_note(
            "cannot make shared memory for the replay, which holds %zu objects with a descriptor each: %s; "
            "raise ulimit -Hn, or -f",
            objects->all.count, strerror(errno));
        sys(SYS_close, descriptor);
        return -1;
    }
    VECTOR_RESERVE(&objects->all, objects->all.count + 1);
    struct shared_object *place = objects->all.items + index;
    memmove(place + 1, place, (objects->all.count++ - index) * sizeof *place);
    *place = (struct shared_object){.id = id, .start = start, .descriptor = descriptor};
    return descriptor;
}

struct object_extent objects_locate(struct objects *objects, uint32_t id, uint64_t offset, uint64_t size) {
    uint64_t within = offset % objects->slice_bytes;
    return (struct object_extent){slice_descriptor(objects, id, offset - within), within,
                                  min_u64(size, objects->slice_bytes - within)};
}

const struct shared_object *objects_item(const struct objects *objects, size_t index) {
    return index < objects->all.count ? &objects->all.items[index] : NULL;
}

bool objects_is_sweep_due(const struct objects *objects, uint32_t id) {
    const size_t kept = objects->count_after_sweep;
    return objects->all.count >= kept + max_u64(LEAST_SWEEP_GAP, kept / OBJECTS_PER_SWEEP_GAP) &&
           !is_of(objects, place_of(objects, id, 0), id);
}

void objects_mark(struct objects *objects, uint32_t id) {
    for (size_t index = place_of(objects, id, 0); is_of(objects, index, id); index++) {
        objects->all.items[index].is_marked = true;
    }
}

void objects_sweep(struct objects *objects) {
    size_t kept = 0;
    VECTOR_EACH(object, &objects->all) {
        if (object->is_marked) {
            object->is_marked = false;
            objects->all.items[kept++] = *object;
        } else {
            close(object->descriptor);
        }
    }
    objects->all.count = objects->count_after_sweep = kept;
}

void objects_clear(struct objects *objects) {
    VECTOR_EACH(object, &objects->all) {
        fallocate(object->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, OBJECT_BYTES);
    }
}

bool objects_save(const struct objects *objects, struct byte_buffer *saved) {
    VECTOR_EACH(object, &objects->all) {
        for (off_t start, end = 0; (start = lseek(object->descriptor, end, SEEK_DATA)) >= 0;) {
            end = lseek(object->descriptor, start, SEEK_HOLE);
            const struct saved_extent extent = {object->id, object->start + (uint64_t)start,
                                                (uint64_t)(end - start)};
            byte_buffer_append(saved, &extent, sizeof extent);
            VECTOR_RESERVE(saved, saved->count + extent.size);
            if (!io_read_at(object->descriptor, saved->items + saved->count, extent.size, (uint64_t)start)) {
                return failure("cannot copy shared memory: %s", strerror(errno));
            }
            saved->count += extent.size;
        }
    }
    return true;
}

bool objects_restore(struct objects *objects, const struct byte_buffer *saved) {
    objects_clear(objects);
    for (size_t at = 0; at < saved->count;) {
        const struct saved_extent *extent = (const void *)(saved->items + at);
        struct object_extent place =
            objects_locate(objects, (uint32_t)extent->id, extent->offset, extent->size);
        if (lseek(place.descriptor, (off_t)place.offset, SEEK_SET) < 0 ||
            !io_write_all(place.descriptor, extent + 1, extent->size)) {
            return failure("cannot restore shared memory: %s", strerror(errno));
        }
        at += sizeof *extent + extent->size;
    }
    return true;
}
