#include "host/record/supervisor/epochs.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>

#include "host/pages/page_pool.h"
#include "host/process/memory_room.h"
#include "host/process/proc_status.h"
#include "host/record/supervisor/snapshot_pace.h"
#include "host/record/supervisor/warnings.h"
#include "host/trace/segments.h"

/* More epochs within the limit waste less of it when the oldest goes, and cost more snapshots. */
#define EPOCHS_IN_SIZE 4
#define EPOCHS_IN_TIME 2
#define SMALLEST_SHARE 32 /* of the limit, for an epoch's events */
#define MARGIN_SHARE 16   /* for what arrives between two looks */

#define DROPPING_PATIENCE (50 * MILLISECOND)
#define PACED_PATIENCE (250 * MILLISECOND)

/* The most that a program is kept waiting to see copied, for a snapshot that the recording can do without. */
#define MOST_AWAITED_BYTES (16 * MIB)
#define WORK_FOR_LAST_SNAPSHOT (500 * MILLISECOND)
/* A short process has no tick, and still takes this long to replay. */
#define WORK_PER_STREAM (4 * MILLISECOND)

struct page_list {
    struct stored_page *items;
    size_t count;
    size_t capacity;
};

struct epoch {
    uint32_t number;
    uint64_t start_time;
    uint64_t added_bytes; /* by the pages that no earlier snapshot had */
    bool has_begun;       /* some program has run in it */
    bool has_lost_snapshot;
    struct page_list pages;
};

/* A snapshot whose pages are still coming. It belongs to the newest epoch. */
struct snapshot {
    uint32_t slot;
    uint32_t stream;
    struct process_description process;
    uint64_t added_bytes;
    struct page_list pages;
};

struct epochs {
    struct recorder *recorder;
    struct keep_limit limit;
    bool is_paced; /* nothing needs its next snapshots, and nobody has asked for them */
    struct snapshot_pace pace;
    uint64_t next_look;        /* the work before which the pace is not asked again */
    pthread_mutex_t lock;      /* for what follows */
    struct page_pool *pool;    /* NULL in epoch 0 */
    VECTOR(struct epoch) list; /* from the oldest */
    VECTOR(struct snapshot) snapshots;
    uint64_t expected_bytes; /* that the next epoch's snapshots will add */
    bool has_had_snapshot;
    _Atomic bool lacks_start; /* the recording begins with a snapshot, which is not in the ledger yet */
    bool is_held;
    bool has_warned;
};

static struct epoch *newest(const struct epochs *epochs) {
    return &epochs->list.items[epochs->list.count - 1];
}

static bool open_pool(struct epochs *epochs) {
    int pages = openat(epochs->recorder->directory, PAGES_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                       S_IRUSR | S_IWUSR);
    epochs->pool = pages < 0 ? NULL : page_pool_open(pages);
    return pages >= 0 || failure("cannot write the trace: %s", strerror(errno));
}

static void add_epoch(struct epochs *epochs, uint32_t number) {
    VECTOR_PUSH(&epochs->list, (struct epoch){.number = number, .start_time = sys_clock(CLOCK_MONOTONIC)});
    epochs->recorder->segments.tables->epoch = number;
}

struct epochs *epochs_open(struct recorder *recorder, const struct recording_options *options) {
    const bool is_forced = options->keep.snapshot_interval != 0;
    struct epochs *epochs = heap_allocate(sizeof *epochs);
    *epochs = (struct epochs){recorder, options->keep,
                              .is_paced = !recorder->drops_epochs && !is_forced && !options->avoids_snapshots,
                              .lock = PTHREAD_MUTEX_INITIALIZER};
    epochs->lacks_start = options->attach_to != 0;
    const bool needs_segment = recorder->drops_epochs || options->attach_to != 0;
    if (needs_segment && !open_pool(epochs)) {
        free(epochs);
        return NULL;
    }
    add_epoch(epochs, needs_segment ? trace_writer_begin_segment(recorder->writer, 0) : 0);
    if (epochs->is_paced || (is_forced && !recorder->drops_epochs)) {
        recorder->segments.tables->work_for_last_snapshot = is_forced ? 0 : WORK_FOR_LAST_SNAPSHOT;
    }
    return epochs;
}

uint64_t epochs_patience(const struct epochs *epochs) {
    const bool is_urgent = !epochs->is_paced || epochs->snapshots.count > 0 ||
                           (epochs->pool != NULL && !epochs->has_had_snapshot);
    const uint64_t patience = is_urgent ? DROPPING_PATIENCE : PACED_PATIENCE;
    return epochs->limit.snapshot_interval != 0 ? min_u64(patience, epochs->limit.snapshot_interval)
                                                : patience;
}

bool epochs_lack_start(const struct epochs *epochs) {
    return epochs->lacks_start;
}

void epochs_close(struct epochs *epochs) {
    VECTOR_EACH(epoch, &epochs->list) {
        free(epoch->pages.items);
    }
    if (epochs->pool != NULL) {
        page_pool_close(epochs->pool);
    }
    free(epochs->list.items);
    free(epochs->snapshots.items);
    free(epochs);
}

static void note_loss(struct epochs *epochs) {
    newest(epochs)->has_lost_snapshot = true;
    snapshot_pace_note_loss(&epochs->pace);
}

int64_t epochs_begin_snapshot(struct epochs *epochs, struct processes *processes, uint32_t pid,
                              uint32_t space, uint64_t event_bytes, uint64_t page_bytes) {
    struct slots *slots = &epochs->recorder->slots;
    const bool is_refused =
        slots->segments->tables->is_closed || epochs->pool == NULL ||
        (epochs->is_paced && epochs->pace.epoch_count > 0 && event_bytes + page_bytes > MOST_AWAITED_BYTES);
    uint32_t slot = is_refused ? NO_SLOT : slots_add_pages(slots, slots->all[space].mailbox, pid);
    if (slot == NO_SLOT) {
        note_loss(epochs);
        return -1;
    }
    const struct snapshot snapshot = {slot, slots->all[space].stream,
                                      processes_describe(processes, slots->all[space].first_pid),
                                      .added_bytes = event_bytes};
    pthread_mutex_lock(&epochs->lock);
    VECTOR_PUSH(&epochs->snapshots, snapshot);
    newest(epochs)->has_begun = epochs->has_had_snapshot = true;
    pthread_mutex_unlock(&epochs->lock);
    return slot;
}

void epochs_take_page(struct epochs *epochs, uint32_t slot, uint64_t address, const uint8_t *bytes) {
    pthread_mutex_lock(&epochs->lock);
    VECTOR_EACH(snapshot, &epochs->snapshots) {
        if (snapshot->slot == slot) {
            struct stored_page page = {.address = page_down(address)};
            uint64_t used = page_pool_used_bytes(epochs->pool);
            page_pool_add(epochs->pool, bytes, &page);
            VECTOR_PUSH(&snapshot->pages, page);
            const uint64_t added = page_pool_used_bytes(epochs->pool) - used + sizeof page;
            newest(epochs)->added_bytes += added;
            snapshot->added_bytes += added;
        }
    }
    pthread_mutex_unlock(&epochs->lock);
}

static void flush_pages(struct epochs *epochs) {
    if (!page_pool_flush(epochs->pool)) {
        failure_note("cannot write the trace: %s", strerror(errno));
        recorder_abandon(epochs->recorder);
    }
}

static void enter_in_ledger(struct epochs *epochs, const struct snapshot *snapshot) {
    flush_pages(epochs);
    if (epochs->recorder->has_failed) {
        return;
    }
    struct trace_writer *writer = epochs->recorder->writer;
    const struct process_description *process = &snapshot->process;
    struct byte_buffer records = {0};
    struct record record;
    const size_t most = RECORD_MAX_PAYLOAD / sizeof(struct stored_page);
    for (size_t done = 0; done < snapshot->pages.count; done += most) {
        record_append(&records, RECORD_STORED_PAGES, &record, sizeof record, snapshot->pages.items + done,
                      min_u64(most, snapshot->pages.count - done) * sizeof(struct stored_page));
    }
    record_append(&records, RECORD_AUXILIARY, &record, sizeof record, process->auxiliary_vector.items,
                  process->auxiliary_vector.count);
    struct image_record image = {
        .pid = process->pid, .stream = snapshot->stream, .executable = process->executable};
    record_append(&records, RECORD_SNAPSHOT, &image, sizeof image, process->arguments.items,
                  process->arguments.count);
    if (!trace_writer_append(writer, (struct stream_place){newest(epochs)->number, LEDGER_STREAM, 0},
                             records.items, records.count, true)) {
        recorder_abandon(epochs->recorder);
    }
    free(records.items);
}

/* Returns false if it is still under way. */
static bool settle(struct epochs *epochs, struct snapshot *snapshot) {
    struct slots *slots = &epochs->recorder->slots;
    struct slot *slot = &slots->all[snapshot->slot];
    const struct ring *ring = slots_ring(slots, snapshot->slot);
    /* The child that sends the pages is no process of the recording's, so nothing else sees it end. */
    uint32_t sender = (uint32_t)ring->sender;
    slot->owner = sender != 0 && slot->owner != 0 ? sender : slot->owner;
    if (slot->owner != 0 && !ring->has_sent_all && proc_status_has_ended((pid_t)slot->owner)) {
        slots_disown(slots, snapshot->slot);
    }
    bool is_whole = ring->has_sent_all;
    if (!(is_whole || slot->owner == 0) || slot->drained != ring->written) {
        return false;
    }
    if (is_whole) {
        enter_in_ledger(epochs, snapshot);
        epochs->lacks_start = false;
    } else {
        note_loss(epochs);
    }
    snapshot_pace_note_snapshot(&epochs->pace, snapshot->pages.count * PAGE_BYTES, snapshot->added_bytes);
    for (size_t index = 0; epochs->recorder->drops_epochs && index < snapshot->pages.count; index++) {
        VECTOR_PUSH(&newest(epochs)->pages, snapshot->pages.items[index]);
    }
    free(snapshot->pages.items);
    process_description_free(&snapshot->process);
    slot->owner = 0;
    slot->is_retired = true;
    return true;
}

static struct segment_size size_of(const struct epochs *epochs, const struct epoch *epoch) {
    return trace_writer_segment_size(epochs->recorder->writer, epoch->number);
}

static uint64_t segment_bytes(const struct epochs *epochs) {
    uint64_t bytes = 0;
    VECTOR_EACH(epoch, &epochs->list) {
        bytes += size_of(epochs, epoch).all;
    }
    return bytes;
}

/* What the pages will take when one more epoch has its snapshots, or the newest has the rest of its own. */
static uint64_t page_bytes_to_come(const struct epochs *epochs) {
    uint64_t still_expected =
        epochs->expected_bytes - min_u64(epochs->expected_bytes, newest(epochs)->added_bytes);
    return max_u64(page_pool_file_bytes(epochs->pool), page_pool_used_bytes(epochs->pool) + still_expected);
}

static bool is_epoch_over(const struct epochs *epochs) {
    const struct keep_limit *limit = &epochs->limit;
    uint64_t events = size_of(epochs, newest(epochs)).events;
    uint64_t room =
        limit->bytes == 0 ? 0 : limit->bytes - min_u64(limit->bytes, page_pool_used_bytes(epochs->pool));
    if (limit->bytes != 0 && events >= max_u64(room / EPOCHS_IN_SIZE, limit->bytes / SMALLEST_SHARE)) {
        return true;
    }
    /* An idle program keeps the last thing that it did. */
    uint64_t interval =
        limit->snapshot_interval != 0 ? limit->snapshot_interval : limit->time / EPOCHS_IN_TIME;
    return interval != 0 && sys_clock(CLOCK_MONOTONIC) - newest(epochs)->start_time >= interval &&
           newest(epochs)->has_begun;
}

/* The epoch before the newest always stays, or a crash could come with no past. */
static bool is_oldest_outside(const struct epochs *epochs) {
    const struct keep_limit *limit = &epochs->limit;
    if (epochs->list.count <= 2 || epochs->list.count >= MOST_SEGMENTS / 2) {
        return epochs->list.count > 2;
    }
    if (limit->bytes != 0) {
        return segment_bytes(epochs) + page_bytes_to_come(epochs) + limit->bytes / MARGIN_SHARE >
               limit->bytes;
    }
    return sys_clock(CLOCK_MONOTONIC) - epochs->list.items[1].start_time >= limit->time;
}

static void drop_oldest(struct epochs *epochs) {
    struct epoch oldest = epochs->list.items[0];
    memmove(epochs->list.items, epochs->list.items + 1, --epochs->list.count * sizeof oldest);
    trace_writer_drop_segment(epochs->recorder->writer, oldest.number);
    VECTOR_EACH(page, &oldest.pages) {
        page_pool_release(epochs->pool, page);
    }
    free(oldest.pages.items);
    flush_pages(epochs);
}

/* An epoch that has lost a snapshot cannot be the first, and goes together with those before it. */
static void drop_old_epochs(struct epochs *epochs) {
    while (is_oldest_outside(epochs)) {
        size_t count = 1;
        while (count < epochs->list.count - 1 && epochs->list.items[count].has_lost_snapshot) {
            count++;
        }
        if (count == epochs->list.count - 1 && epochs->list.count < MOST_SEGMENTS / 2) {
            return;
        }
        while (count-- > 0) {
            drop_oldest(epochs);
        }
    }
}

static void warn_if_outgrown(struct epochs *epochs) {
    uint64_t least = page_pool_used_bytes(epochs->pool) + 2 * epochs->limit.bytes / SMALLEST_SHARE;
    if (epochs->limit.bytes != 0 && least > epochs->limit.bytes && epochs->list.count <= 2 &&
        !epochs->has_warned) {
        epochs->has_warned = true;
        warnings_add(0, WARNING_OUTGROWN, least / MIB + 1);
    }
}

static uint64_t work_so_far(const struct epochs *epochs) {
    return epochs->recorder->segments.arena->work + epochs->recorder->slots.last_stream * WORK_PER_STREAM;
}

/* `more_bytes` are to be covered besides the private memory of all processes. */
static bool pace_allows(struct epochs *epochs, const struct processes *processes, enum pace_occasion occasion,
                        uint64_t more_bytes) {
    struct pace_facts facts = {.work = work_so_far(epochs), .process_count = processes_count(processes)};
    const bool may_fork = !epochs->recorder->segments.arena->has_reaper ||
                          (occasion != PACE_REGULAR && facts.process_count == 1);
    if (!may_fork || !snapshot_pace_is_due(&epochs->pace, facts.work, occasion) ||
        (occasion == PACE_REGULAR && facts.work < epochs->next_look)) {
        return false;
    }
    epochs->next_look = facts.work + PACED_PATIENCE;
    VECTOR_EACH(epoch, &epochs->list) {
        facts.event_bytes += size_of(epochs, epoch).events;
    }
    facts.resident_bytes = processes_resident_bytes(processes) + more_bytes;
    /* The room may be what a limit on each file's size leaves. */
    const uint64_t room = trace_writer_review_room(epochs->recorder->writer);
    facts.disk_room = room - min_u64(room, epochs->pool == NULL ? 0 : page_pool_file_bytes(epochs->pool));
    facts.memory_room = memory_room_left();
    return snapshot_pace_can_afford(&epochs->pace, &facts, occasion);
}

static bool wants_epoch(struct epochs *epochs, const struct processes *processes, enum pace_occasion occasion,
                        uint64_t more_bytes) {
    if (epochs->is_held || epochs->recorder->segments.tables->is_closed || epochs->snapshots.count > 0 ||
        processes_count(processes) == 0) {
        return false;
    }
    if (epochs->is_paced) {
        return pace_allows(epochs, processes, occasion, more_bytes);
    }
    if (epochs->recorder->drops_epochs) {
        return occasion == PACE_REGULAR && is_epoch_over(epochs);
    }
    return epochs->limit.snapshot_interval != 0 && snapshot_pace_has_segments(&epochs->pace, occasion) &&
           (occasion != PACE_REGULAR || is_epoch_over(epochs));
}

static bool begin_epoch(struct epochs *epochs, struct processes *processes, enum pace_occasion occasion) {
    if (epochs->pool == NULL && !open_pool(epochs)) {
        return false;
    }
    warn_if_outgrown(epochs);
    epochs->expected_bytes = newest(epochs)->added_bytes;
    snapshot_pace_note_epoch(&epochs->pace, work_so_far(epochs), occasion);
    add_epoch(epochs, trace_writer_begin_segment(epochs->recorder->writer,
                                                 epochs->recorder->segments.arena->last_event));
    processes_restate(processes);
    return true;
}

bool epochs_begin_for_end(struct epochs *epochs, struct processes *processes, uint32_t pid,
                          uint64_t event_bytes) {
    const enum pace_occasion occasion =
        processes_is_first(processes, pid) ? PACE_END_OF_FIRST : PACE_END_OF_OTHER;
    pthread_mutex_lock(&epochs->lock);
    const bool has_begun =
        wants_epoch(epochs, processes, occasion, event_bytes) && begin_epoch(epochs, processes, occasion);
    pthread_mutex_unlock(&epochs->lock);
    return has_begun;
}

void epochs_tend(struct epochs *epochs, struct processes *processes) {
    pthread_mutex_lock(&epochs->lock);
    for (size_t index = epochs->snapshots.count; index-- > 0;) {
        if (settle(epochs, &epochs->snapshots.items[index])) {
            VECTOR_REMOVE(&epochs->snapshots, index);
        }
    }
    /* A program that starts in an epoch takes no snapshot. */
    newest(epochs)->has_begun |= size_of(epochs, newest(epochs)).events > 0;
    if (wants_epoch(epochs, processes, PACE_REGULAR, 0)) {
        begin_epoch(epochs, processes, PACE_REGULAR);
    }
    if (epochs->recorder->drops_epochs && !epochs->is_held && !epochs->recorder->segments.tables->is_closed) {
        drop_old_epochs(epochs);
    }
    pthread_mutex_unlock(&epochs->lock);
}

bool epochs_have_begun(const struct epochs *epochs) {
    return epochs->has_had_snapshot;
}

bool epochs_are_settled(struct epochs *epochs) {
    pthread_mutex_lock(&epochs->lock);
    bool is_settled = epochs->snapshots.count == 0;
    pthread_mutex_unlock(&epochs->lock);
    return is_settled;
}

void epochs_hold(struct epochs *epochs, bool is_held) {
    pthread_mutex_lock(&epochs->lock);
    epochs->is_held = is_held;
    pthread_mutex_unlock(&epochs->lock);
}
