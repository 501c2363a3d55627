#include "host/replay/objects.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "host/base/io.h"
#include "host/replay/replay.h"

#define OBJECT_BYTES ((1L << 62) + (1L << 47))
#define SWEEP_EVERY 64

/* The bytes follow. */
struct saved_extent {
    uint64_t id;
    uint64_t offset;
    uint64_t size;
};

static bool is_mapped(const struct replay *replay, uint32_t id) {
    VECTOR_EACH(replica, &replay->replicas) {
        FOR_EACH_MAPPING(entry, &(*replica)->map, 0, UINT64_MAX) {
            if (entry->kind == MAPPING_OBJECT && entry->id == id) {
                return true;
            }
        }
    }
    return false;
}

/* The trace gives an object's contents anew whenever it is mapped, so one that nobody maps can go. */
static void make_room(struct replay *replay) {
    for (size_t index = replay->objects.count; !replay->can_go_back && index-- > 0;) {
        if (!is_mapped(replay, replay->objects.items[index].id)) {
            close(replay->objects.items[index].descriptor);
            VECTOR_REMOVE(&replay->objects, index);
        }
    }
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < replay->objects.count + 4UL * SWEEP_EVERY) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

int objects_descriptor(struct replay *replay, uint32_t id) {
    VECTOR_EACH(object, &replay->objects) {
        if (object->id == id) {
            return object->descriptor;
        }
    }
    if (replay->objects.count % SWEEP_EVERY == SWEEP_EVERY - 1) {
        make_room(replay);
    }
    int descriptor = memfd_create("reprise-object", MFD_CLOEXEC);
    if (descriptor < 0 || ftruncate(descriptor, OBJECT_BYTES) != 0) {
        failure_note("cannot make shared memory for the replay: %s; check ulimit -n", strerror(errno));
        sys(SYS_close, descriptor);
        return -1;
    }
    VECTOR_PUSH(&replay->objects, (struct shared_object){id, descriptor});
    return descriptor;
}

void objects_close_all(struct replay *replay) {
    VECTOR_EACH(object, &replay->objects) {
        close(object->descriptor);
    }
    free(replay->objects.items);
}

bool objects_save(const struct replay *replay, struct byte_buffer *saved) {
    VECTOR_EACH(object, &replay->objects) {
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

bool objects_restore(struct replay *replay, const struct byte_buffer *saved) {
    VECTOR_EACH(object, &replay->objects) {
        fallocate(object->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, OBJECT_BYTES);
    }
    for (size_t at = 0; at < saved->count;) {
        const struct saved_extent *extent = (const void *)(saved->items + at);
        int descriptor = objects_descriptor(replay, (uint32_t)extent->id);
        if (lseek(descriptor, (off_t)extent->offset, SEEK_SET) < 0 ||
            !io_write_all(descriptor, extent + 1, extent->size)) {
            return failure("cannot restore shared memory: %s", strerror(errno));
        }
        at += sizeof *extent + extent->size;
    }
    return true;
}
