#include "host/replay/states/saver.h"

#include <sys/stat.h>

#include "host/replay/selection.h"
#include "host/replay/state_format.h"

/* Loading has pages to unpack and code to translate afresh, which saving has not. */
#define LOAD_PER_SAVE 2
#define LEAST_LOAD_COST (20 * MILLISECOND)

static const struct state_label *own_label(const struct debuggee *debuggee, const struct shelf_item *item) {
    const struct state_label *label = state_label_of(item);
    return label != NULL && label->pid == debuggee->moment.pid &&
                   label->first_stream == debuggee->first_stream
               ? label
               : NULL;
}

static int compare_times(const void *left, const void *right) {
    const struct saved_state *a = left;
    const struct saved_state *b = right;
    return (a->at.time > b->at.time) - (a->at.time < b->at.time);
}

static struct saved_state describe(const struct saver *saver, const struct shelf_item *item,
                                   const struct state_label *label) {
    const void *threads = state_places(label) + label->place_count;
    return (struct saved_state){
        .at = {label->time, label->event, label->image_start, threads, label->thread_count},
        .id = item->id,
        .depth = item->position,
        .cost = saver->every != 0 ? 0 : LEAST_LOAD_COST + LOAD_PER_SAVE * label->cost,
        .process_count = label->place_count};
}

/* Called whenever the shelf has changed. */
static void list_states(struct debuggee *debuggee) {
    struct saver *saver = &debuggee->saver;
    const struct shelf_item *item;
    saver->states.count = 0;
    for (size_t index = 0; (item = shelf_item(saver->shelf, index)) != NULL; index++) {
        const struct state_label *label = own_label(debuggee, item);
        if (label != NULL && (label->kind == LABEL_STATE_OF_ALL || (label->kind == LABEL_STATE_OF_SELECTED &&
                                                                    debuggee->replay.is_wanted != NULL))) {
            VECTOR_PUSH(&saver->states, describe(saver, item, label));
        }
    }
    if (saver->states.count > 0) {
        qsort(saver->states.items, saver->states.count, sizeof *saver->states.items, compare_times);
    }
}

/* Saving takes up from the last state that there is. */
static void start_afresh(struct debuggee *debuggee) {
    struct saver *saver = &debuggee->saver;
    list_states(debuggee);
    const struct saved_state *last =
        saver->states.count == 0 ? NULL : &saver->states.items[saver->states.count - 1];
    saver->furthest = last == NULL ? 0 : last->at.time;
    saver->pace = (struct pace){.depth = last == NULL ? 0 : last->depth};
}

/* Selecting reads every event of the process, so its answer is kept for as long as there are states. */
static void pay_selection(struct debuggee *debuggee) {
    struct saver *saver = &debuggee->saver;
    if (!saver->owes_selection || saver->states.count == 0) {
        return;
    }
    struct state_label label = {
        .kind = LABEL_SELECTION, .pid = debuggee->moment.pid, .first_stream = debuggee->first_stream};
    shelf_finish(saver->shelf, 0, &(struct byte_buffer){(uint8_t *)&label, sizeof label, 0},
                 &(struct byte_buffer){(uint8_t *)debuggee->replay.is_wanted,
                                       debuggee->replay.trace->streams.count, 0});
    saver->owes_selection = false;
    list_states(debuggee);
}

static bool *recall_selection(const struct debuggee *debuggee) {
    const struct shelf *shelf = debuggee->saver.shelf;
    const size_t count = debuggee->replay.trace->streams.count;
    const struct shelf_item *item;
    bool *is_wanted = NULL;
    for (size_t index = 0; is_wanted == NULL && (item = shelf_item(shelf, index)) != NULL; index++) {
        const struct state_label *label = own_label(debuggee, item);
        if (label == NULL || label->kind != LABEL_SELECTION) {
            continue;
        }
        struct shelf_reader reader;
        if (shelf_begin_reading(shelf, item->id, &reader) && reader.body.size == count) {
            is_wanted = heap_copy(reader.body.bytes, count);
        }
        shelf_end_reading(&reader);
    }
    return is_wanted;
}

static bool select_streams(struct debuggee *debuggee) {
    struct replay *replay = &debuggee->replay;
    replay->is_wanted = debuggee->saver.shelf == NULL ? NULL : recall_selection(debuggee);
    if (replay->is_wanted == NULL) {
        replay->is_wanted = selection_for(replay->trace, debuggee->moment.pid,
                                          trace_find_stream(replay->trace, debuggee->first_stream));
        debuggee->saver.owes_selection = replay->trace->streams.count > 1;
    }
    return replay->is_wanted != NULL;
}

bool saver_open(struct debuggee *debuggee, const struct debuggee_options *options) {
    debuggee->saver = (struct saver){.shelf = shelf_open(debuggee->replay.trace, options->saving.disk_limit),
                                     .every = options->saving.every};
    if (!options->replays_others && !select_streams(debuggee)) {
        return false;
    }
    if (debuggee->saver.shelf != NULL) {
        start_afresh(debuggee);
        pay_selection(debuggee);
    }
    return true;
}

void saver_close(struct saver *saver) {
    if (saver->shelf != NULL) {
        shelf_close(saver->shelf);
    }
    free(saver->states.items);
}

void saver_resume(struct saver *saver) {
    saver->tallied_at = sys_clock(CLOCK_MONOTONIC);
}

void saver_pause(struct debuggee *debuggee) {
    struct saver *saver = &debuggee->saver;
    const uint64_t since = saver->tallied_at;
    saver_resume(saver);
    if (debuggee->moment.time > saver->furthest) {
        pace_add(&saver->pace, saver->tallied_at - since);
    }
}

static uint64_t count_pages(const struct debuggee *debuggee) {
    uint64_t bytes = debuggee_memory_use(debuggee).resident;
    VECTOR_EACH(object, &debuggee->replay.objects) {
        struct stat status;
        bytes += fstat(object->descriptor, &status) == 0 ? (uint64_t)status.st_blocks * S_BLKSIZE : 0;
    }
    return bytes / PAGE_BYTES;
}

static bool is_saving(const struct saver *saver) {
    return saver->shelf != NULL && !saver->has_failed;
}

static void save(struct debuggee *debuggee, uint64_t pages) {
    struct saver *saver = &debuggee->saver;
    const uint64_t started = sys_clock(CLOCK_MONOTONIC);
    saver->has_failed = !state_save(debuggee, saver->shelf, saver->pace.depth);
    list_states(debuggee);
    pay_selection(debuggee);
    saver_resume(saver);
    pace_note_saved(&saver->pace, pages, saver->tallied_at - started);
}

void saver_offer(struct debuggee *debuggee, bool is_end) {
    struct saver *saver = &debuggee->saver;
    const uint64_t time = debuggee->moment.time;
    if (!is_saving(saver) || debuggee->replay.kept == NULL) {
        return;
    }
    saver_pause(debuggee);
    bool is_new = time > saver->furthest || (is_end && time == saver->furthest && saver->pace.lead > 0);
    saver->furthest = max_u64(saver->furthest, time);
    if (is_new && saver->every != 0 && (is_end || time == 1 || time % saver->every == 0)) {
        save(debuggee, 0);
    } else if (is_new && saver->every == 0 && pace_should_look(&saver->pace, is_end)) {
        uint64_t pages = count_pages(debuggee);
        if (pace_allows(&saver->pace, pages, is_end)) {
            save(debuggee, pages);
        }
    }
}

uint64_t saver_steps_left(const struct debuggee *debuggee) {
    const struct saver *saver = &debuggee->saver;
    return is_saving(saver) && saver->every != 0 ? saver->every - debuggee->moment.time % saver->every
                                                 : TIME_NEVER;
}

const struct saved_state *debuggee_saved_state(const struct debuggee *debuggee, size_t index) {
    return index < debuggee->saver.states.count ? &debuggee->saver.states.items[index] : NULL;
}

bool debuggee_load(struct debuggee *debuggee, const struct saved_state *state, bool echoes) {
    struct shelf *shelf = debuggee->saver.shelf;
    struct shelf_reader reader;
    bool is_loaded =
        shelf_begin_reading(shelf, state->id, &reader) && state_load(debuggee, &reader, state->process_count);
    shelf_end_reading(&reader);
    if (!is_loaded) {
        shelf_discard(shelf, state->id);
        start_afresh(debuggee);
    } else if (echoes && !debuggee->echo.is_quiet && !debuggee->saver.has_told) {
        debuggee->saver.has_told = true;
        report("starting from a saved state, without the output before it; --no-saved-states replays it all");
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
    struct shelf *shelf = shelf_open(merge->trace, saving->disk_limit);
    if (shelf == NULL) {
        return false;
    }
    const struct state_label *best = NULL;
    const struct shelf_item *item;
    for (size_t index = 0; (item = shelf_item(shelf, index)) != NULL; index++) {
        const struct state_label *label = state_label_of(item);
        if (label != NULL && label->event < event && (best == NULL || label->event > best->event)) {
            best = label;
        }
    }
    if (best != NULL) {
        begin_merge_at(merge, best);
    }
    shelf_close(shelf);
    return merge->readers.count > 0;
}
