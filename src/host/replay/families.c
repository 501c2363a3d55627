#include "host/replay/families.h"

#include "host/replay/apply/replay.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Each worker translates for itself, which it needs some programs to make up for. */
#define IMAGES_FOR_A_WORKER 8

struct families {
    struct trace *trace;
    _Atomic bool *is_claimed; /* for each stream, and shared; or MAP_FAILED, which leaves all to the leader */
    size_t *next;             /* for each stream, the index of another of its family, or 0 */
    bool keeps_output;
    bool is_worker;
};

size_t families_spare_cores(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0
               ? min_u64((size_t)CPU_COUNT(&cores) - 1, MOST_WORKERS)
               : 0;
}

size_t families_workers_wanted(const struct trace *trace) {
    size_t images = 0;
    VECTOR_EACH(stream, &trace->streams) {
        images += stream->image != NULL;
    }
    return min_u64(families_spare_cores(), images / IMAGES_FOR_A_WORKER);
}

/* Threads each fork into its parent's list, which begins at the family's image. */
static size_t *link_families(const struct trace *trace) {
    const struct trace_stream *streams = trace->streams.items;
    size_t *next = heap_allocate(trace->streams.count * sizeof *next);
    for (size_t index = 0; index < trace->streams.count; index++) {
        const struct trace_stream *parent = trace_find_stream(trace, streams[index].forked_from);
        if (parent != NULL) {
            next[index] = next[parent - streams];
            next[parent - streams] = index;
        }
    }
    return next;
}

struct families *families_open(struct trace *trace, bool keeps_output) {
    const struct families families = {
        trace, mmap(NULL, trace->streams.count, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0),
        link_families(trace), keeps_output, false};
    return heap_copy(&families, sizeof families);
}

void families_close(struct families *families) {
    munmap((void *)families->is_claimed, families->trace->streams.count);
    free(families->next);
    free(families);
}

void families_join_as_worker(struct families *families) {
    families->is_worker = true;
}

/* A stream that cannot be read is left to the leader, who will say why. */
static bool keeps_to_itself(const struct families *families, size_t index) {
    struct stream_reader reader = stream_reader_open(families->trace, &families->trace->streams.items[index]);
    const struct event_record *event;
    bool is_read;
    while ((is_read = stream_reader_peek(&reader, &event)) && event != NULL &&
           !replay_event_shares_memory(event) && !(families->keeps_output && replay_event_prints(event))) {
        stream_reader_advance(&reader);
    }
    stream_reader_rest(&reader);
    return is_read && event == NULL;
}

static bool is_independent(const struct families *families, size_t image) {
    size_t index = image;
    do {
        if (!keeps_to_itself(families, index)) {
            return false;
        }
        index = families->next[index];
    } while (index != 0);
    return true;
}

bool families_claim(void *context, const struct trace_stream *image) {
    const struct families *families = context;
    if (families->is_claimed == MAP_FAILED) {
        return !families->is_worker;
    }
    size_t index = (size_t)(image - families->trace->streams.items);
    _Atomic bool *is_claimed = &families->is_claimed[index];
    return !*is_claimed && (!families->is_worker || is_independent(families, index)) &&
           !atomic_exchange(is_claimed, true);
}
