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
    VECTOR(struct shared_object) all; /* by id */
    size_t count_after_sweep;
};

/* The bytes follow. */
struct saved_extent {
    uint64_t id;
    uint64_t offset;
    uint64_t size;
};

struct objects *objects_open(void) {
    return heap_allocate(sizeof(struct objects));
}

void objects_close(struct objects *objects) {
    VECTOR_EACH(object, &objects->all) {
        close(object->descriptor);
    }
    free(objects->all.items);
    free(objects);
}

static int compare_id(const void *id, const void *object) {
    uint32_t a = *(const uint32_t *)id;
    uint32_t b = ((const struct shared_object *)object)->id;
    return (a > b) - (a < b);
}

static struct shared_object *find(const struct objects *objects, uint32_t id) {
    return objects->all.count == 0
               ? NULL
               : bsearch(&id, objects->all.items, objects->all.count, sizeof *objects->all.items, compare_id);
}

static void allow_descriptors(size_t count) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < count + SPARE_DESCRIPTORS) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

int objects_descriptor(struct objects *objects, uint32_t id) {
    const struct shared_object *known = find(objects, id);
    if (known != NULL) {
        return known->descriptor;
    }
    allow_descriptors(objects->all.count);
    int descriptor = memfd_create("reprise-object", MFD_CLOEXEC);
    if (descriptor < 0 || ftruncate(descriptor, OBJECT_BYTES) != 0) {
        failure_note(
            "cannot make shared memory for the replay, which holds %zu objects with a descriptor each: %s; "
            "raise ulimit -Hn",
            objects->all.count, strerror(errno));
        sys(SYS_close, descriptor);
        return -1;
    }
    VECTOR_RESERVE(&objects->all, objects->all.count + 1);
    struct shared_object *place = objects->all.items + objects->all.count++;
    for (; place > objects->all.items && place[-1].id > id; place--) {
        *place = place[-1];
    }
    *place = (struct shared_object){.id = id, .descriptor = descriptor};
    return descriptor;
}

const struct shared_object *objects_item(const struct objects *objects, size_t index) {
    return index < objects->all.count ? &objects->all.items[index] : NULL;
}

bool objects_is_sweep_due(const struct objects *objects, uint32_t id) {
    const size_t kept = objects->count_after_sweep;
    return objects->all.count >= kept + max_u64(LEAST_SWEEP_GAP, kept / OBJECTS_PER_SWEEP_GAP) &&
           find(objects, id) == NULL;
}

void objects_mark(struct objects *objects, uint32_t id) {
    struct shared_object *object = find(objects, id);
    if (object != NULL) {
        object->is_marked = true;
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
            const struct saved_extent extent = {object->id, (uint64_t)start, (uint64_t)(end - start)};
            byte_buffer_append(saved, &extent, sizeof extent);
            VECTOR_RESERVE(saved, saved->count + extent.size);
            if (!io_read_at(object->descriptor, saved->items + saved->count, extent.size, extent.offset)) {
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
        int descriptor = objects_descriptor(objects, (uint32_t)extent->id);
        if (lseek(descriptor, (off_t)extent->offset, SEEK_SET) < 0 ||
            !io_write_all(descriptor, extent + 1, extent->size)) {
            return failure("cannot restore shared memory: %s", strerror(errno));
        }
        at += sizeof *extent + extent->size;
    }
    return true;
}
