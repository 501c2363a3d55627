#include "host/session/lookback.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/sys.h"
#include "host/replay/families.h"
#include "host/session/leaps.h"
#include "host/session/opening.h"
#include "host/trace/trace.h"
#include "host/trace/views.h"

/* With more, the timeline finds the last one sooner by going back from the end. */
#define MOST_HITS 1000
#define POLL_INTERVAL (2 * MILLISECOND)

enum finding { FOUND_UNCLEAR, FOUND_NOTHING, FOUND_LAST_HIT };

/* One worker's share, in memory that it shares with us. A worker that fails leaves it unclear, and the
 * timeline then meets the same trouble and reports it. */
struct piece {
    const struct own_snapshot *first; /* NULL for the start of the process */
    const struct own_snapshot *end;
    bool is_earliest; /* it holds the start of the program */
    pid_t worker;     /* 0 once that has ended */

    enum finding finding;
    struct moment_name ceiling;
    bool has_run;
};

struct search {
    struct session *session;
    const struct traps *traps;
    uint64_t first_event; /* of the program */
    size_t cores;
    struct piece *pieces; /* from the latest */
    size_t count;
    size_t started;
};

static enum finding scan(struct debuggee *debuggee, const struct traps *traps, struct piece *piece) {
    struct run_request request = traps_request(traps);
    request.until_event = piece->end->event;
    enum finding finding = FOUND_NOTHING;
    bool is_at_breakpoint = false;
    for (unsigned stops = 0; stops < 2 * MOST_HITS; stops++) {
        /* The ceiling for a breakpoint is one step on. */
        request.limit = is_at_breakpoint ? debuggee_moment(debuggee).time + 1 : TIME_NEVER;
        request.checks_start = !is_at_breakpoint;
        const enum stop_reason reason = debuggee_run(debuggee, &request).reason;
        if (reason == STOPPED_BY_WATCHPOINT || (reason == STOPPED_AT_GOAL && is_at_breakpoint)) {
            finding = FOUND_LAST_HIT;
            piece->ceiling = moment_name_of(debuggee_moment(debuggee));
        } else if (reason != STOPPED_AT_BREAKPOINT) {
            /* Whether a signal counts depends on what follows it, so that is left to the timeline. */
            return reason == STOPPED_AT_GOAL ? finding : FOUND_UNCLEAR;
        }
        is_at_breakpoint = reason == STOPPED_AT_BREAKPOINT;
    }
    return FOUND_UNCLEAR;
}

/* Other processes run as far as they can before a moment, which may be into the epoch of the next snapshot.
 */
static size_t end_of_view(const struct session *session, const struct own_snapshot *end) {
    const struct own_snapshots *snapshots = &session->snapshots;
    for (const struct own_snapshot *later = end + 2; later < snapshots->items + snapshots->count; later++) {
        if (later->can_begin) {
            return later->segment;
        }
    }
    return TRACE_TO_ITS_END;
}

static bool run_to_program(struct debuggee *debuggee, uint64_t first_event) {
    const struct run_request request = {.limit = TIME_NEVER, .until_event = first_event};
    enum stop_reason reason;
    do {
        reason = debuggee_run(debuggee, &request).reason;
    } while (reason == STOPPED_AFTER_EXEC);
    return reason == STOPPED_AT_GOAL;
}

static void work(const struct search *search, struct piece *piece) {
    const struct session *session = search->session;
    const struct debuggee_options options = {.process = session->options.start.debuggee.process,
                                             .starts_at_fork = session->options.start.debuggee.starts_at_fork,
                                             .has_company = true,
                                             .echo.is_quiet = true};
    struct trace *view = trace_open_view(session->trace, piece->first == NULL ? 0 : piece->first->segment,
                                         end_of_view(session, piece->end));
    if (view == NULL) {
        return;
    }
    struct debuggee *debuggee = piece->first == NULL ? debuggee_open(view, &options)
                                                     : snapshots_open_debuggee(view, piece->first, options);
    if (debuggee == NULL) {
        return;
    }
    if (!piece->is_earliest || run_to_program(debuggee, search->first_event)) {
        const enum finding finding = scan(debuggee, search->traps, piece);
        piece->has_run = timeline_after_last_instruction(debuggee) != 0;
        piece->finding = finding;
    }
    debuggee_close(debuggee);
}

static void start_worker(const struct search *search, struct piece *piece) {
    const pid_t parent = getpid();
    const pid_t worker = fork();
    if (worker == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() == parent) {
            work(search, piece);
        }
        _exit(0);
    }
    piece->worker = worker > 0 ? worker : 0;
}

/* Each worker translates the program afresh, so pieces grow while the hit is not found, and shrink towards
 * the end so that the cores finish together. */
static void divide(struct search *search, const struct own_snapshot *top) {
    const struct own_snapshots *snapshots = &search->session->snapshots;
    const struct own_snapshot *earliest = snapshots_before(snapshots, search->first_event);
    for (const struct own_snapshot *end = top;;) {
        const size_t left = (size_t)(end - (earliest == NULL ? snapshots->items : earliest));
        const size_t stride = min_u64((size_t)(top - end) / search->cores, left / (2 * search->cores));
        const uint64_t latest = min_u64(stride <= 1 ? end->event : (end - stride)->event, end->event - 1);
        const struct own_snapshot *first = end->event == 0 ? NULL : snapshots_before(snapshots, latest);
        const bool is_earliest = first == NULL || first->event <= search->first_event;
        search->pieces[search->count++] = (struct piece){first, end, is_earliest, .finding = FOUND_UNCLEAR};
        if (is_earliest) {
            return;
        }
        end = first;
    }
}

/* Starts no worker beyond a piece that has something. */
static void tend_workers(struct search *search) {
    size_t running = 0;
    bool has_something = false;
    for (struct piece *piece = search->pieces; piece < search->pieces + search->started; piece++) {
        if (piece->worker != 0 && waitpid(piece->worker, NULL, WNOHANG) != 0) {
            piece->worker = 0;
        }
        running += piece->worker != 0;
        has_something |= piece->worker == 0 && piece->finding != FOUND_NOTHING;
    }
    for (; !has_something && running < search->cores && search->started < search->count; running++) {
        start_worker(search, &search->pieces[search->started++]);
    }
}

static struct lookback gather(struct search *search) {
    struct session *session = search->session;
    struct lookback found = {.outcome = LOOKBACK_NOTHING};
    for (size_t index = 0; index < search->count; index++) {
        const struct piece *piece = &search->pieces[index];
        found.ceiling = found.cleared =
            (struct moment_name){debuggee_moment(session->debuggee).pid, piece->end->event, 0};
        for (tend_workers(search); piece->worker != 0; tend_workers(search)) {
            if (session_should_stop(session, piece->end->event)) {
                found.outcome = LOOKBACK_INTERRUPTED;
                return found;
            }
            usleep(POLL_INTERVAL / MICROSECOND);
        }
        if (piece->finding != FOUND_NOTHING) {
            found.outcome = LOOKBACK_NEAR;
            found.ceiling = piece->finding == FOUND_LAST_HIT ? piece->ceiling : found.ceiling;
            return found;
        }
        found.has_run_since |= piece->has_run;
    }
    return found;
}

/* Each worker holds a copy of the process, which comes out of the budget for going backwards. */
static size_t count_cores(const struct session *session) {
    const uint64_t copies = session_budget(session) / (debuggee_memory_use(session->debuggee).resident + 1);
    return max_u64(min_u64(families_spare_cores() + 1, copies), 1);
}

struct lookback lookback_run(struct session *session, const struct traps *traps,
                             const struct own_snapshot *top) {
    const size_t bytes = (session->snapshots.count + 1) * sizeof(struct piece);
    struct search search = {session, traps, leaps_first_event_of(session, top), count_cores(session),
                            .pieces =
                                mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)};
    if (search.pieces == MAP_FAILED) {
        const struct moment_name name = {debuggee_moment(session->debuggee).pid, top->event, 0};
        return (struct lookback){LOOKBACK_NEAR, name, name, false};
    }
    divide(&search, top);
    const struct lookback found = gather(&search);
    for (const struct piece *piece = search.pieces; piece < search.pieces + search.started; piece++) {
        if (piece->worker != 0) {
            kill(piece->worker, SIGKILL);
            waitpid(piece->worker, NULL, 0);
        }
    }
    munmap(search.pieces, bytes);
    return found;
}
