#include "host/ask/engine/parallel.h"

#include "host/base/report.h"
#include "host/replay/families.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define FAILURE_BYTES 2048
#define POLL_MICROSECONDS 2000

/* What a worker shares with the leader, besides its spool. */
struct report_board {
    _Alignas(CACHE_LINE_BYTES) _Atomic uint64_t written;
    _Atomic uint64_t progress; /* no item that is yet to be written has a lower key */
    bool may_change;
    char failure[FAILURE_BYTES];
};

/* Its bytes follow. */
struct item {
    uint64_t key;
    uint64_t size;
    enum inquiry_item kind;
};

struct worker {
    struct inquiry *inquiry;
    struct report_board *board;
    struct spool spool;
    size_t taken;
    uint64_t floor; /* no item beyond those in the spool has a lower key */
    pid_t pid;      /* while it runs */
    bool has_ended;
    int status;
};

struct team {
    struct inquiry *inquiry;
    const struct walk_plan *plan;
    const struct walk_focus *focus;
    const struct work_list *pieces;
    struct worker *workers;
    size_t started;
    size_t running;
};

static size_t span_of(uint64_t size) {
    return sizeof(struct item) + align_up(size, _Alignof(struct item));
}

static void forward(void *context, enum inquiry_item kind, uint64_t key, const void *bytes, size_t size) {
    struct worker *worker = context;
    struct item *item = spool_extend(&worker->spool, span_of(size));
    if (item == NULL) {
        inquiry_fail(worker->inquiry, INQUIRY_NO_RESOURCES);
        return;
    }
    *item = (struct item){key, size, kind};
    if (size > 0) {
        memcpy(item + 1, bytes, size);
    }
    atomic_store_explicit(&worker->board->written, worker->spool.count, memory_order_release);
}

static _Noreturn void be_worker(const struct team *team, struct worker *worker, pid_t leader) {
    struct inquiry *inquiry = team->inquiry;
    struct walk_piece piece = team->pieces->items[team->started].piece;
    piece.progress = &worker->board->progress;
    inquiry->forward = forward;
    inquiry->forward_context = worker;
    inquiry->row_count = 0;
    if (piece.families != NULL && team->started > 0) {
        families_join_as_worker(piece.families);
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == leader) {
        walk_run(inquiry, team->plan, team->focus, piece);
    }
    const char *complaint;
    for (size_t index = 0; (complaint = modules_complaint(inquiry->modules, index)) != NULL; index++) {
        inquiry_note(inquiry, "%s", complaint);
        inquiry->may_change = true;
    }
    worker->board->may_change = inquiry->may_change;
    snprintf(worker->board->failure, FAILURE_BYTES, "%s", inquiry_has_failed(inquiry) ? inquiry->error : "");
    _exit((int)inquiry->status);
}

static void start_worker(struct team *team) {
    struct worker *worker = &team->workers[team->started];
    const pid_t leader = getpid();
    if (!spool_open(&worker->spool)) {
        inquiry_fail(team->inquiry, INQUIRY_NO_RESOURCES);
        return;
    }
    worker->pid = fork();
    if (worker->pid == 0) {
        be_worker(team, worker, leader);
    }
    if (worker->pid < 0) {
        failure_note("cannot start a worker: %s; check ulimit -u, or give --jobs 1", strerror(errno));
        inquiry_fail(team->inquiry, INQUIRY_NO_RESOURCES);
    }
    team->started++;
    team->running++;
}

/* The order matters: what it has written is read last. */
static void look_in_on(struct team *team, struct worker *worker) {
    if (worker->pid > 0 && waitpid(worker->pid, &worker->status, WNOHANG) != 0) {
        worker->pid = 0;
        worker->has_ended = true;
        team->running--;
        team->inquiry->may_change |= worker->board->may_change;
    }
    worker->floor = worker->has_ended && worker->status == 0
                        ? UINT64_MAX
                        : max_u64(worker->floor, worker->board->progress);
    if (!spool_follow(&worker->spool, worker->board->written)) {
        inquiry_fail(team->inquiry, INQUIRY_NO_RESOURCES);
    }
}

static const struct item *next_item(const struct worker *worker) {
    return worker->taken < worker->spool.count ? (const void *)(worker->spool.bytes + worker->taken) : NULL;
}

static uint64_t next_key(const struct worker *worker) {
    return next_item(worker) != NULL ? next_item(worker)->key : worker->floor;
}

/* Passes on all that nothing can still come before. Returns the worker that is being waited for. */
static struct worker *merge(const struct team *team) {
    for (;;) {
        struct worker *first = team->workers;
        for (size_t index = 1; index < team->pieces->count; index++) {
            first = next_key(&team->workers[index]) < next_key(first) ? &team->workers[index] : first;
        }
        const struct item *item = next_item(first);
        if (item == NULL || team->inquiry->is_over) {
            return first;
        }
        inquiry_add(team->inquiry, item->kind, item->key, item + 1, item->size);
        first->taken += span_of(item->size);
        spool_note_touched(&first->spool, span_of(item->size));
    }
}

static void pass_on_failure(struct inquiry *inquiry, const struct worker *worker) {
    const bool has_said = WIFEXITED(worker->status) && *worker->board->failure != '\0';
    failure_note("%s",
                 has_said ? worker->board->failure : "a worker has died; it may have run out of memory");
    inquiry_fail(inquiry, has_said ? (enum inquiry_status)WEXITSTATUS(worker->status) : INQUIRY_NO_RESOURCES);
}

static void lead(struct team *team, size_t cores) {
    struct inquiry *inquiry = team->inquiry;
    while (!inquiry->is_over) {
        while (team->started < team->pieces->count && team->running < cores && !inquiry->is_over) {
            start_worker(team);
        }
        for (size_t index = 0; index < team->started; index++) {
            look_in_on(team, &team->workers[index]);
        }
        const struct worker *awaited = merge(team);
        if (awaited->has_ended && awaited->status != 0 && !inquiry->is_over) {
            pass_on_failure(inquiry, awaited);
        }
        if (awaited->floor == UINT64_MAX && team->running == 0 && team->started == team->pieces->count) {
            return;
        }
        inquiry_tend(inquiry, awaited->floor);
        usleep(POLL_MICROSECONDS);
    }
}

void work_in_parallel(struct inquiry *inquiry, const struct walk_plan *plan, const struct walk_focus *focus,
                      const struct work_list *pieces, size_t cores) {
    const size_t board_bytes = pieces->count * sizeof(struct report_board);
    struct report_board *boards =
        mmap(NULL, board_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (boards == MAP_FAILED) {
        failure_note("cannot share memory with workers: %s; give --jobs 1", strerror(errno));
        inquiry_fail(inquiry, INQUIRY_NO_RESOURCES);
        return;
    }
    struct team team = {inquiry, plan, focus, pieces,
                        .workers = heap_allocate(pieces->count * sizeof(struct worker))};
    for (size_t index = 0; index < pieces->count; index++) {
        team.workers[index] =
            (struct worker){inquiry, &boards[index], .floor = pieces->items[index].first_key};
    }
    signal(SIGCHLD, SIG_DFL); /* or the workers' statuses would be lost */
    lead(&team, cores);
    for (struct worker *worker = team.workers; worker < team.workers + pieces->count; worker++) {
        if (worker->pid > 0) {
            kill(worker->pid, SIGKILL);
            waitpid(worker->pid, NULL, 0);
        }
        spool_close(&worker->spool);
    }
    free(team.workers);
    munmap(boards, board_bytes);
}
