#include "host/record/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>

#include "host/pages/page_pool.h"
#include "host/trace/segments.h"

/* More epochs in a window waste less of it when the oldest goes, and cost more snapshots. */
#define EPOCHS_IN_SIZE 4
#define EPOCHS_IN_TIME 2
#define SMALLEST_SHARE 32 /* of the window, for an epoch's events */
#define MARGIN_SHARE 16   /* for what arrives between two looks */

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
    uint32_t carrier;
    uint32_t stream;
    struct process_description process;
    struct page_list pages;
};

struct keeper {
    struct session *session;
    struct window_limit limit;
    pthread_mutex_t lock; /* for what follows */
    struct page_pool *pool;
    VECTOR(struct epoch) epochs; /* from the oldest */
    VECTOR(struct snapshot) snapshots;
    uint64_t expected_bytes; /* that the next epoch's snapshots will add */
    bool is_held;
    bool has_warned;
};

static struct epoch *newest(const struct keeper *keeper) {
    return &keeper->epochs.items[keeper->epochs.count - 1];
}

static void begin_epoch(struct keeper *keeper) {
    uint32_t number = trace_writer_begin_segment(keeper->session->writer);
    VECTOR_PUSH(&keeper->epochs, (struct epoch){.number = number, .start_time = sys_clock(CLOCK_MONOTONIC)});
    keeper->session->arena->epoch = number;
}

struct keeper *keeper_open(struct session *session, int directory, struct window_limit limit) {
    int pages = openat(directory, PAGES_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (pages < 0) {
        failure_note("cannot write the trace: %s", strerror(errno));
        return NULL;
    }
    struct keeper *keeper = heap_allocate(sizeof *keeper);
    *keeper = (struct keeper){session, limit, PTHREAD_MUTEX_INITIALIZER, .pool = page_pool_open(pages)};
    begin_epoch(keeper);
    return keeper;
}

void keeper_close(struct keeper *keeper) {
    VECTOR_EACH(epoch, &keeper->epochs) {
        free(epoch->pages.items);
    }
    page_pool_close(keeper->pool);
    free(keeper->epochs.items);
    free(keeper->snapshots.items);
    free(keeper);
}

int64_t keeper_begin_snapshot(struct keeper *keeper, struct processes *processes,
                              const struct message *request) {
    struct arena *arena = keeper->session->arena;
    uint32_t carrier = arena->closed ? NO_SLOT : arena_add_carrier(arena, request->pid);
    if (carrier == NO_SLOT) {
        return -1;
    }
    const struct space *space = &arena->spaces[request->space % MAX_SPACES];
    const struct snapshot snapshot = {carrier, space->stream, processes_describe(processes, space->pid), {0}};
    pthread_mutex_lock(&keeper->lock);
    VECTOR_PUSH(&keeper->snapshots, snapshot);
    newest(keeper)->has_begun = true;
    pthread_mutex_unlock(&keeper->lock);
    return carrier;
}

void keeper_take_page(struct keeper *keeper, uint32_t carrier, uint64_t address, const uint8_t *bytes) {
    pthread_mutex_lock(&keeper->lock);
    VECTOR_EACH(snapshot, &keeper->snapshots) {
        if (snapshot->carrier == carrier) {
            struct stored_page page = {.address = page_down(address)};
            uint64_t used = page_pool_used_bytes(keeper->pool);
            page_pool_add(keeper->pool, bytes, &page);
            VECTOR_PUSH(&snapshot->pages, page);
            newest(keeper)->added_bytes += page_pool_used_bytes(keeper->pool) - used + sizeof page;
        }
    }
    pthread_mutex_unlock(&keeper->lock);
}

static void flush_pages(struct keeper *keeper) {
    if (!page_pool_flush(keeper->pool)) {
        failure_note("cannot write the trace: %s", strerror(errno));
        session_abandon(keeper->session);
    }
}

static void enter_in_ledger(struct keeper *keeper, const struct snapshot *snapshot) {
    flush_pages(keeper);
    if (keeper->session->has_failed) {
        return;
    }
    struct trace_writer *writer = keeper->session->writer;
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
    if (!trace_writer_append(writer, (struct stream_place){newest(keeper)->number, LEDGER_STREAM, 0},
                             records.items, records.count, true)) {
        session_abandon(keeper->session);
    }
    free(records.items);
}

static bool has_ended(uint32_t pid) {
    struct pollfd process = {.fd = (int)sys(SYS_pidfd_open, pid, 0), .events = POLLIN};
    bool is_gone = process.fd == -ESRCH || poll(&process, 1, 0) == 1;
    sys(SYS_close, process.fd);
    return is_gone;
}

/* Returns false if it is still under way. */
static bool settle(struct keeper *keeper, struct snapshot *snapshot) {
    struct arena *arena = keeper->session->arena;
    struct space *carrier = &arena->spaces[snapshot->carrier];
    uint32_t pid = carrier->pid;
    bool is_lost = has_ended(pid) && carrier->pid == pid;
    bool is_whole = carrier->has_sent_all;
    if (!(is_whole || is_lost) || carrier->drained != carrier->written) {
        return false;
    }
    if (is_whole) {
        enter_in_ledger(keeper, snapshot);
    }
    struct epoch *epoch = newest(keeper);
    epoch->has_lost_snapshot |= !is_whole;
    VECTOR_EACH(page, &snapshot->pages) {
        VECTOR_PUSH(&epoch->pages, *page);
    }
    free(snapshot->pages.items);
    process_description_free(&snapshot->process);
    drain_retire(keeper->session->drain, snapshot->carrier);
    return true;
}

static struct segment_size size_of(const struct keeper *keeper, const struct epoch *epoch) {
    return trace_writer_segment_size(keeper->session->writer, epoch->number);
}

static uint64_t segment_bytes(const struct keeper *keeper) {
    uint64_t bytes = 0;
    VECTOR_EACH(epoch, &keeper->epochs) {
        bytes += size_of(keeper, epoch).all;
    }
    return bytes;
}

/* What the pages will take when one more epoch has its snapshots, or the newest has the rest of its own. */
static uint64_t page_bytes_to_come(const struct keeper *keeper) {
    uint64_t still_expected =
        keeper->expected_bytes - min_u64(keeper->expected_bytes, newest(keeper)->added_bytes);
    return max_u64(page_pool_file_bytes(keeper->pool), page_pool_used_bytes(keeper->pool) + still_expected);
}

static bool is_epoch_over(const struct keeper *keeper) {
    const struct window_limit *limit = &keeper->limit;
    uint64_t events = size_of(keeper, newest(keeper)).events;
    uint64_t room = limit->bytes - min_u64(limit->bytes, page_pool_used_bytes(keeper->pool));
    if (limit->bytes != 0 && events >= max_u64(room / EPOCHS_IN_SIZE, limit->bytes / SMALLEST_SHARE)) {
        return true;
    }
    /* An idle program keeps the last thing that it did. */
    uint64_t interval =
        limit->snapshot_interval != 0 ? limit->snapshot_interval : limit->time / EPOCHS_IN_TIME;
    return interval != 0 && sys_clock(CLOCK_MONOTONIC) - newest(keeper)->start_time >= interval &&
           newest(keeper)->has_begun;
}

/* The epoch before the newest always stays, or a crash could come with no past. */
static bool is_oldest_outside(const struct keeper *keeper) {
    const struct window_limit *limit = &keeper->limit;
    if (keeper->epochs.count <= 2 || keeper->epochs.count >= MOST_SEGMENTS / 2) {
        return keeper->epochs.count > 2;
    }
    if (limit->bytes != 0) {
        return segment_bytes(keeper) + page_bytes_to_come(keeper) + limit->bytes / MARGIN_SHARE >
               limit->bytes;
    }
    return sys_clock(CLOCK_MONOTONIC) - keeper->epochs.items[1].start_time >= limit->time;
}

static void drop_oldest(struct keeper *keeper) {
    struct epoch oldest = keeper->epochs.items[0];
    memmove(keeper->epochs.items, keeper->epochs.items + 1, --keeper->epochs.count * sizeof oldest);
    trace_writer_drop_segment(keeper->session->writer, oldest.number);
    VECTOR_EACH(page, &oldest.pages) {
        page_pool_release(keeper->pool, page);
    }
    free(oldest.pages.items);
    flush_pages(keeper);
}

/* An epoch that has lost a snapshot cannot be the first, and goes together with those before it. */
static void drop_old_epochs(struct keeper *keeper) {
    while (is_oldest_outside(keeper)) {
        size_t count = 1;
        while (count < keeper->epochs.count - 1 && keeper->epochs.items[count].has_lost_snapshot) {
            count++;
        }
        if (count == keeper->epochs.count - 1 && keeper->epochs.count < MOST_SEGMENTS / 2) {
            return;
        }
        while (count-- > 0) {
            drop_oldest(keeper);
        }
    }
}

static void warn_if_outgrown(struct keeper *keeper) {
    uint64_t least = page_pool_used_bytes(keeper->pool) + 2 * keeper->limit.bytes / SMALLEST_SHARE;
    if (keeper->limit.bytes != 0 && least > keeper->limit.bytes && keeper->epochs.count <= 2 &&
        !keeper->has_warned) {
        keeper->has_warned = true;
        report("the program's snapshots have outgrown --keep-last, so the trace will take about %lu MiB; "
               "give it more, for a longer past",
               least / MIB + 1);
    }
}

void keeper_tend(struct keeper *keeper, struct processes *processes) {
    pthread_mutex_lock(&keeper->lock);
    for (size_t index = keeper->snapshots.count; index-- > 0;) {
        if (settle(keeper, &keeper->snapshots.items[index])) {
            VECTOR_REMOVE(&keeper->snapshots, index);
        }
    }
    /* A program that starts in an epoch takes no snapshot. */
    newest(keeper)->has_begun |= size_of(keeper, newest(keeper)).events > 0;
    if (!keeper->is_held && !keeper->session->arena->closed) {
        if (keeper->snapshots.count == 0 && processes_count(processes) > 0 && is_epoch_over(keeper)) {
            warn_if_outgrown(keeper);
            keeper->expected_bytes = newest(keeper)->added_bytes;
            begin_epoch(keeper);
            processes_restate(processes);
        }
        drop_old_epochs(keeper);
    }
    pthread_mutex_unlock(&keeper->lock);
}

bool keeper_is_settled(struct keeper *keeper) {
    pthread_mutex_lock(&keeper->lock);
    bool is_settled = keeper->snapshots.count == 0;
    pthread_mutex_unlock(&keeper->lock);
    return is_settled;
}

void keeper_hold(struct keeper *keeper, bool is_held) {
    pthread_mutex_lock(&keeper->lock);
    keeper->is_held = is_held;
    pthread_mutex_unlock(&keeper->lock);
}
