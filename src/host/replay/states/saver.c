#include "host/replay/states/saver.h"

#include <sys/stat.h>

#include "host/replay/states/label.h"
#include "host/replay/states/memory_use.h"
#include "host/replay/states/state_load.h"
#include "host/replay/states/state_save.h"

/* Loading has pages to unpack and code to translate afresh, which saving has not. */
#define LOAD_PER_SAVE 2
#define LEAST_LOAD_COST (20 * MILLISECOND)

static const struct state_label *own_label(const struct saver *saver, const struct state_cache_item *item) {
    const struct state_label *label = state_label_of(item);
    return label != NULL && label->pid == saver->state->moment.pid &&
                   label->first_stream == saver->state->first_stream
               ? label
               : NULL;
}

static int compare_times(const void *left, const void *right) {
    const struct saved_state *a = left;
    const struct saved_state *b = right;
    return (a->at.time > b->at.time) - (a->at.time < b->at.time);
}

static struct saved_state describe(const struct saver *saver, const struct state_cache_item *item,
                                   const struct state_label *label) {
    const void *threads = state_places(label) + label->place_count;
    return (struct saved_state){
        .at = {label->time, label->event, label->image_start, threads, label->thread_count},
        .id = item->id,
        .depth = item->position,
        .cost = saver->every != 0 ? 0 : LEAST_LOAD_COST + LOAD_PER_SAVE * label->cost};
}

/* Called whenever the cache has changed. */
static void list_states(struct saver *saver) {
    const struct state_cache_item *item;
    saver->states.count = 0;
    for (size_t index = 0; (item = state_cache_item(saver->cache, index)) != NULL; index++) {
        const struct state_label *label = own_label(saver, item);
        if (label != NULL &&
            (label->kind == LABEL_STATE_OF_ALL ||
             (label->kind == LABEL_STATE_OF_SELECTED && saver->state->replay.is_wanted != NULL))) {
            VECTOR_PUSH(&saver->states, describe(saver, item, label));
        }
    }
    if (saver->states.count > 0) {
        qsort(saver->states.items, saver->states.count, sizeof *saver->states.items, compare_times);
    }
}

/* Saving takes up from the last state that there is. */
static void start_afresh(struct saver *saver) {
    list_states(saver);
    const struct saved_state *last =
        saver->states.count == 0 ? NULL : &saver->states.items[saver->states.count - 1];
    saver->furthest = last == NULL ? 0 : last->at.time;
    saver->pace = (struct pace){.depth = last == NULL ? 0 : last->depth};
}

/* Selecting reads every event of the process, so its answer is kept for as long as there are states. */
static void keep_selection(struct saver *saver) {
    if (!saver->has_new_selection || saver->states.count == 0) {
        return;
    }
    struct state_label label = {
        .kind = LABEL_SELECTION, .pid = saver->state->moment.pid, .first_stream = saver->state->first_stream};
    state_cache_finish(saver->cache, 0, &(struct byte_buffer){(uint8_t *)&label, sizeof label, 0},
                       &(struct byte_buffer){(uint8_t *)saver->state->replay.is_wanted,
                                             saver->state->replay.common.trace->streams.count, 0});
    saver->has_new_selection = false;
    list_states(saver);
}

bool *saver_recall_selection(const struct saver *saver) {
    const struct state_cache *cache = saver->cache;
    const size_t count = saver->state->replay.common.trace->streams.count;
    const struct state_cache_item *item;
    bool *is_wanted = NULL;
    for (size_t index = 0;
         cache != NULL && is_wanted == NULL && (item = state_cache_item(cache, index)) != NULL; index++) {
        const struct state_label *label = own_label(saver, item);
        if (label == NULL || label->kind != LABEL_SELECTION) {
            continue;
        }
        struct state_cache_reader reader;
        if (state_cache_begin_reading(cache, item->id, &reader) && reader.body.size == count) {
            is_wanted = heap_copy(reader.body.bytes, count);
        }
        state_cache_end_reading(&reader);
    }
    return is_wanted;
}

void saver_open(struct saver *saver, struct replay_state *state, const struct saving_options *options) {
    *saver = (struct saver){.state = state,
                            .cache = state_cache_open(state->replay.common.trace, options->disk_limit),
                            .every = options->every};
}

void saver_start(struct saver *saver, bool is_new_selection) {
    saver->has_new_selection = is_new_selection && saver->state->replay.common.trace->streams.count > 1;
    if (saver->cache != NULL) {
        start_afresh(saver);
        keep_selection(saver);
    }
}

void saver_close(struct saver *saver) {
    if (saver->cache != NULL) {
        state_cache_close(saver->cache);
    }
    free(saver->states.items);
}

void saver_resume(struct saver *saver) {
    saver->tallied_at = sys_clock(CLOCK_MONOTONIC);
}

void saver_pause(struct saver *saver) {
    const uint64_t since = saver->tallied_at;
    saver_resume(saver);
    if (saver->state->moment.time > saver->furthest) {
        pace_add(&saver->pace, saver->tallied_at - since);
    }
}

static uint64_t count_pages(const struct saver *saver) {
    uint64_t bytes = memory_use_of(&saver->state->replay).resident;
    const struct shared_object *object;
    for (size_t index = 0; (object = objects_item(saver->state->replay.common.objects, index)) != NULL;
         index++) {
        struct stat status;
        bytes += fstat(object->descriptor, &status) == 0 ? (uint64_t)status.st_blocks * S_BLKSIZE : 0;
    }
    return bytes / PAGE_BYTES;
}

static bool is_saving(const struct saver *saver) {
    return saver->cache != NULL && !saver->has_failed;
}

static void save(struct saver *saver, uint64_t pages) {
    const uint64_t started = sys_clock(CLOCK_MONOTONIC);
    saver->has_failed = !state_save(saver->state, saver->cache, saver->pace.depth);
    list_states(saver);
    keep_selection(saver);
    saver_resume(saver);
    pace_note_saved(&saver->pace, pages, saver->tallied_at - started);
}

void saver_offer(struct saver *saver, bool is_end) {
    const uint64_t time = saver->state->moment.time;
    if (!is_saving(saver) || saver->state->replay.kept == NULL) {
        return;
    }
    saver_pause(saver);
    bool is_new = time > saver->furthest || (is_end && time == saver->furthest && saver->pace.lead > 0);
    saver->furthest = max_u64(saver->furthest, time);
    if (is_new && saver->every != 0 && (is_end || time == 1 || time % saver->every == 0)) {
        save(saver, 0);
    } else if (is_new && saver->every == 0 && pace_should_look(&saver->pace, is_end)) {
        uint64_t pages = count_pages(saver);
        if (pace_allows(&saver->pace, pages, is_end)) {
            save(saver, pages);
        }
    }
}

uint64_t saver_steps_left(const struct saver *saver) {
    return is_saving(saver) && saver->every != 0 ? saver->every - saver->state->moment.time % saver->every
                                                 : TIME_NEVER;
}

bool saver_load(struct saver *saver, uint64_t id) {
    bool is_loaded = state_load(saver->state, saver->cache, id);
    if (!is_loaded) {
        state_cache_discard(saver->cache, id);
        start_afresh(saver);
    }
    return is_loaded;
}

static void begin_merge_at(struct event_merge *merge, const struct state_label *label) {
    for (size_t index = 0; index < label->place_count; index++) {
        const struct state_place *place = &state_places(label)[index];
        const struct trace_stream *stream = trace_find_stream(merge->trace, (uint32_t)place->stream);
        if (stream != NULL && place->offset % sizeof(uint64_t) == 0) {
            struct stream_reader reader = stream_reader_open(merge->trace, stream);
            reader.offset = place->offset;
            VECTOR_PUSH(&merge->readers, reader);
            merge->streams_opened =
                max_u64(merge->streams_opened, (size_t)(stream - merge->trace->streams.items) + 1);
        }
    }
}

bool saver_skip_events(struct event_merge *merge, const struct saving_options *saving, uint64_t event) {
    struct state_cache *cache = state_cache_open(merge->trace, saving->disk_limit);
    if (cache == NULL) {
        return false;
    }
    const struct state_label *best = NULL;
    const struct state_cache_item *item;
    for (size_t index = 0; (item = state_cache_item(cache, index)) != NULL; index++) {
        const struct state_label *label = state_label_of(item);
        if (label != NULL && label->event < event && (best == NULL || label->event > best->event)) {
            best = label;
        }
    }
    if (best != NULL) {
        begin_merge_at(merge, best);
    }
    state_cache_close(cache);
    return merge->readers.count > 0;
}
