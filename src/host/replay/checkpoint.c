/* Saves and restores a whole replay. */
#include <fcntl.h>
#include <stdio.h>

#include "host/base/io.h"
#include "host/replay/debuggee_state.h"

struct checkpoint {
    VECTOR(struct replica *) replicas;
    size_t kept; /* an index */
    size_t streams_passed;
    struct byte_buffer objects;
    struct moment moment;
};

static void destroy_all(struct replica **replicas, size_t count) {
    for (size_t index = 0; index < count; index++) {
        replica_destroy(replicas[index]);
    }
    free(replicas);
}

static struct replica **copy_all(struct replica *const *originals, size_t count) {
    struct replica **copies = heap_allocate(count * sizeof(struct replica *));
    for (size_t index = 0; index < count; index++) {
        copies[index] = replica_copy(originals[index]);
        if (copies[index] == NULL) {
            destroy_all(copies, index);
            return NULL;
        }
    }
    return copies;
}

struct checkpoint *debuggee_save(struct debuggee *debuggee) {
    const struct replay *replay = &debuggee->replay;
    struct checkpoint *checkpoint = heap_allocate(sizeof *checkpoint);
    checkpoint->replicas.items = copy_all(replay->replicas.items, replay->replicas.count);
    checkpoint->replicas.count = checkpoint->replicas.items == NULL ? 0 : replay->replicas.count;
    if (checkpoint->replicas.items == NULL || !objects_save(replay, &checkpoint->objects)) {
        checkpoint_drop(checkpoint);
        return NULL;
    }
    while (replay->replicas.items[checkpoint->kept] != replay->kept) {
        checkpoint->kept++;
    }
    checkpoint->streams_passed = replay->streams_passed;
    checkpoint->moment = debuggee->moment;
    return checkpoint;
}

/* A reader's buffer often holds the place that the restored one needs. */
static void pass_on_readers(const struct replay *replay, struct replica *const *copies, size_t count) {
    VECTOR_EACH(old, &replay->replicas) {
        for (size_t index = 0; index < count; index++) {
            struct stream_reader fresh = copies[index]->reader;
            if (fresh.stream == (*old)->reader.stream) {
                copies[index]->reader = (*old)->reader;
                copies[index]->reader.offset = fresh.offset;
                (*old)->reader = fresh;
            }
        }
    }
}

bool debuggee_restore(struct debuggee *debuggee, const struct checkpoint *checkpoint) {
    struct replay *replay = &debuggee->replay;
    size_t count = checkpoint->replicas.count;
    struct replica **copies = copy_all(checkpoint->replicas.items, count);
    if (copies == NULL) {
        return false;
    }
    pass_on_readers(replay, copies, count);
    destroy_all(replay->replicas.items, replay->replicas.count);
    replay->replicas.items = copies;
    replay->replicas.count = replay->replicas.capacity = count;
    replay->kept = copies[checkpoint->kept];
    replay->last = NULL;
    replay->streams_passed = checkpoint->streams_passed;
    debuggee->moment = checkpoint->moment;
    debuggee->is_diverted = false;
    debuggee->breakpoint_time = TIME_NEVER;
    return objects_restore(replay, &checkpoint->objects);
}

void checkpoint_drop(struct checkpoint *checkpoint) {
    destroy_all(checkpoint->replicas.items, checkpoint->replicas.count);
    free(checkpoint->objects.items);
    free(checkpoint);
}

static uint64_t field_of(const char *text, const char *name) {
    const char *line = strstr(text, name);
    return line == NULL ? 0 : strtoul(line + strlen(name), NULL, 10) * KIB;
}

static void add_use(const struct replica *replica, struct memory_use *use) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/smaps_rollup", replica->machine.pid);
    struct byte_buffer text = {0};
    if (io_read_file(AT_FDCWD, path, PAGE_BYTES, &text)) {
        use->resident += field_of((const char *)text.items, "\nAnonymous:");
        use->share += field_of((const char *)text.items, "\nPss_Anon:");
        use->unshared += field_of((const char *)text.items, "\nPrivate_Dirty:");
    }
    free(text.items);
}

uint64_t checkpoint_cost(const struct checkpoint *checkpoint) {
    struct memory_use use = {.share = checkpoint->objects.count};
    VECTOR_EACH(item, &checkpoint->replicas) {
        const struct replica *replica = *item;
        add_use(replica, &use);
        use.share +=
            replica->pages.count * sizeof *replica->pages.items + replica->tasks.count * sizeof(struct task);
    }
    /* Page tables are never shared. */
    return use.share + use.resident / (PAGE_BYTES / sizeof(uint64_t));
}

struct memory_use debuggee_memory_use(const struct debuggee *debuggee) {
    struct memory_use use = {0};
    VECTOR_EACH(replica, &debuggee->replay.replicas) {
        add_use(*replica, &use);
    }
    return use;
}
