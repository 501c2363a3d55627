#include "host/hunt/hunt.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

#include "core/base/sys.h"
#include "host/base/directory.h"
#include "host/base/io.h"
#include "host/base/path.h"
#include "host/base/progress.h"
#include "host/hunt/minimize.h"
#include "host/hunt/studies.h"
#include "host/library/locations.h"
#include "host/process/dying.h"
#include "host/trace/file_store.h"

#define REDRAW_INTERVAL (200 * MILLISECOND)
#define MOST_MESSAGE_BYTES (16 * KIB)
#define EXIT_BAD_AIM 2 /* as for any bad flag */

struct hunt {
    const struct hunt_options *options;
    struct hunt_result *result;
    struct run_plan plan;
    sigset_t awaited;
    char *scratch; /* beside where the trace is to go, so that it can be renamed */
    uint64_t start_time;
    uint64_t started;
    /* These have an entry for each job. */
    pid_t *pids;
    struct run_outcome *outcomes;
    struct aimed_run *aimed;
    uint32_t failed_job;
    struct studies studies;
    bool has_warned;
};

/* Finds out before the first run whether a trace could be kept. */
static char *make_scratch(const struct hunt_options *options) {
    char *trace = locations_create_trace(options->output, options->plan.recording.command[0]);
    if (trace == NULL) {
        return NULL;
    }
    rmdir(trace);
    char *tidy = path_tidy(trace);
    char *parent = path_parent(tidy);
    char *pattern = heap_format("%s/.hunt-XXXXXX", parent);
    char *scratch = mkdtemp(pattern) == NULL ? NULL : realpath(pattern, NULL);
    if (scratch == NULL) {
        failure_note("cannot make a directory in %s: %s; give -o another place", parent, strerror(errno));
    }
    free(pattern);
    free(parent);
    free(tidy);
    free(trace);
    return scratch;
}

/* They are taken one at a time between runs, so there is no moment at which one could leave a mess. */
static void take_charge_of_signals(struct hunt *hunt) {
    struct sigaction hangup;
    sigaction(SIGHUP, NULL, &hangup);
    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&hunt->awaited);
    sigaddset(&hunt->awaited, SIGCHLD);
    sigaddset(&hunt->awaited, SIGINT);
    sigaddset(&hunt->awaited, SIGQUIT);
    sigaddset(&hunt->awaited, SIGTERM);
    sigaddset(&hunt->awaited, SIGPIPE);
    if (hangup.sa_handler != SIG_IGN) {
        sigaddset(&hunt->awaited, SIGHUP);
    }
    sigprocmask(SIG_BLOCK, &hunt->awaited, &hunt->plan.signal_mask);
}

static char *path_of(const struct hunt *hunt, uint32_t job, const char *name) {
    return heap_format("%s/%lu/%s", hunt->scratch, hunt->outcomes[job].seed, name);
}

/* It follows the job's plan, unless that leaves it to chaos. */
static bool start_run(struct hunt *hunt, uint32_t job, uint64_t seed) {
    struct aimed_run *aimed = &hunt->aimed[job];
    const bool is_aimed = aimed->plan.order != AIM_NOT;
    hunt->outcomes[job] = (struct run_outcome){.seed = seed, .is_aimed = is_aimed};
    hunt->plan.recording.aims = is_aimed ? &aimed->plan : NULL;
    hunt->plan.recording.aim_log = is_aimed ? &aimed->log : NULL;
    char *directory = path_of(hunt, job, "");
    hunt->pids[job] = run_start(&hunt->plan, directory, &hunt->outcomes[job]);
    free(directory);
    return hunt->pids[job] > 0;
}

static bool start_runs(struct hunt *hunt) {
    const struct guide *guide = hunt->options->guide;
    for (uint32_t job = 0; job < hunt->options->jobs && hunt->started < hunt->options->runs; job++) {
        if (hunt->pids[job] != 0 || studies_delay(&hunt->studies) > 0) {
            continue;
        }
        const uint64_t seed = hunt->options->first_seed + hunt->started++;
        if (guide == NULL || !guide->plan(guide->context, seed, &hunt->aimed[job].plan)) {
            hunt->aimed[job].plan.order = AIM_NOT;
        }
        if (!start_run(hunt, job, seed)) {
            return false;
        }
        studies_note_start(&hunt->studies);
    }
    return true;
}

/* Copies one of a run's files to stderr. Returns whether it held anything. */
static bool pass_on(const struct hunt *hunt, uint32_t job, const char *name) {
    char *path = path_of(hunt, job, name);
    struct byte_buffer text = {0};
    bool has_text = io_read_file(AT_FDCWD, path, MOST_MESSAGE_BYTES, &text) && text.count > 0;
    if (has_text) {
        progress_hide();
        io_write_all(STDERR_FILENO, text.items, text.count);
    }
    free(text.items);
    free(path);
    return has_text;
}

/* Should the place have been taken meanwhile, the trace is still worth having. */
static char *make_place(const struct hunt *hunt) {
    const struct hunt_options *options = hunt->options;
    char *place = locations_create_trace(options->output, options->plan.recording.command[0]);
    if (place == NULL) {
        failure_report(0);
        char *parent = path_parent(hunt->scratch);
        place = heap_format("%s/%s", parent, strrchr(hunt->scratch, '/') + strlen("/."));
        free(parent);
    }
    return place;
}

static int keep(struct hunt *hunt, uint32_t job) {
    char *trace = path_of(hunt, job, RUN_TRACE);
    char *output = path_of(hunt, job, RUN_OUTPUT);
    char *kept_output = path_of(hunt, job, RUN_TRACE "/" KEPT_OUTPUT);
    char *place = make_place(hunt);
    bool is_kept = rename(output, kept_output) == 0 && rename(trace, place) == 0;
    if (is_kept) {
        hunt->result->trace = place;
        hunt->result->failure = hunt->outcomes[job];
    } else {
        report("seed %lu failed, but its trace cannot be moved to %s: %s", hunt->outcomes[job].seed, place,
               strerror(errno));
        rmdir(place);
        free(place);
    }
    if (is_kept && hunt->options->output == NULL) {
        locations_mark_latest(hunt->result->trace);
    }
    free(kept_output);
    free(output);
    free(trace);
    return is_kept ? 0 : EX_CANTCREAT;
}

static int explain_trouble(const struct hunt *hunt, uint32_t job) {
    const struct run_outcome *outcome = &hunt->outcomes[job];
    if (outcome->verdict == RUN_REFUSED) {
        pass_on(hunt, job, RUN_OUTPUT);
        return outcome->status;
    }
    if (outcome->verdict == RUN_UNRECORDED) {
        report("the hunt stops, since the run with seed %lu could not be recorded to its end", outcome->seed);
        return EX_IOERR;
    }
    report("the recorder of the run with seed %lu was killed; does the command kill its process group?",
           outcome->seed);
    return EX_SOFTWARE;
}

/* The recorder says the same of every run, so it is heard once, and again if there is more to it. */
static int conclude(struct hunt *hunt, uint32_t job) {
    enum run_verdict verdict = hunt->outcomes[job].verdict;
    hunt->pids[job] = 0;
    if (!hunt->has_warned || verdict < RUN_PASSED) {
        hunt->has_warned = pass_on(hunt, job, RUN_MESSAGES);
    }
    if (verdict < RUN_PASSED) {
        return explain_trouble(hunt, job);
    }
    hunt->result->runs++;
    hunt->result->aimed_runs += hunt->outcomes[job].is_aimed;
    if (run_is_failure(verdict)) {
        hunt->failed_job = job;
        return keep(hunt, job);
    }
    char *directory = path_of(hunt, job, "");
    if (hunt->started == hunt->options->runs ||
        !studies_offer(&hunt->studies, hunt->result->runs, directory, hunt->outcomes[job].duration)) {
        directory_remove(AT_FDCWD, directory);
    }
    free(directory);
    return 0;
}

static int conclude_ended(struct hunt *hunt) {
    int status = 0;
    int ending;
    for (pid_t pid;
         status == 0 && hunt->result->trace == NULL && (pid = waitpid(-1, &ending, WNOHANG)) > 0;) {
        if (pid == hunt->studies.pid && !studies_conclude(&hunt->studies, ending)) {
            progress_hide();
            status = failure_report(EXIT_BAD_AIM);
        }
        for (uint32_t job = 0; job < hunt->options->jobs; job++) {
            if (hunt->pids[job] == pid) {
                status = conclude(hunt, job);
            }
        }
    }
    return status;
}

static int pursue(struct hunt *hunt) {
    struct hunt_result *result = hunt->result;
    int status = 0;
    while (status == 0 && result->trace == NULL && result->interruption == 0 &&
           result->runs < hunt->options->runs) {
        if (!start_runs(hunt)) {
            return failure_report(EX_OSERR);
        }
        progress_show("%lu of %lu runs, %.1f a second", result->runs, hunt->options->runs,
                      hunt_runs_per_second(result));
        const uint64_t delay = studies_delay(&hunt->studies);
        const struct timespec interval =
            sys_timespec(delay == 0 ? REDRAW_INTERVAL : min_u64(delay, REDRAW_INTERVAL));
        int number = sigtimedwait(&hunt->awaited, NULL, &interval);
        if (number > 0 && number != SIGCHLD) {
            result->interruption = number;
        } else {
            status = conclude_ended(hunt);
        }
        result->nanoseconds = sys_clock(CLOCK_MONOTONIC) - hunt->start_time;
    }
    return status;
}

static void end_runs(struct hunt *hunt) {
    for (uint32_t job = 0; job < hunt->options->jobs; job++) {
        if (hunt->pids[job] > 0) {
            char *directory = path_of(hunt, job, "");
            run_await_killable(hunt->pids[job], directory);
            free(directory);
        }
        hunt->pids[job] = 0;
    }
    dying_end_descendants();
}

/* Returns false if the hunt is interrupted first. */
static bool await_child(struct hunt *hunt, pid_t pid, int *ending) {
    while (hunt->result->interruption == 0 && waitpid(pid, ending, WNOHANG) == 0) {
        const int number = sigwaitinfo(&hunt->awaited, NULL);
        hunt->result->interruption = number > 0 && number != SIGCHLD ? number : 0;
    }
    return hunt->result->interruption == 0;
}

/* The kept trace changes places with the first job's, so there is never a moment without one. */
static bool replace_failure(struct hunt *hunt) {
    char *trace = path_of(hunt, 0, RUN_TRACE);
    char *output = path_of(hunt, 0, RUN_OUTPUT);
    char *kept_output = path_of(hunt, 0, RUN_TRACE "/" KEPT_OUTPUT);
    const bool is_replaced = rename(output, kept_output) == 0 &&
                             renameat2(AT_FDCWD, trace, AT_FDCWD, hunt->result->trace, RENAME_EXCHANGE) == 0;
    if (is_replaced) {
        hunt->result->failure.line_start = hunt->outcomes[0].line_start;
    } else {
        report("cannot replace %s, so its schedule is reduced no further: %s", hunt->result->trace,
               strerror(errno));
    }
    free(kept_output);
    free(output);
    free(trace);
    return is_replaced;
}

static enum attempt attempt(void *context, struct aimed_run *run) {
    struct hunt *hunt = context;
    const struct run_outcome *wanted = &hunt->result->failure;
    const struct run_outcome *outcome = &hunt->outcomes[0];
    progress_show("reducing the failure's schedule; trying %u steps", run->plan.step_count);
    hunt->aimed[0].plan = run->plan;
    char *directory = heap_format("%s/%lu", hunt->scratch, wanted->seed);
    directory_remove(AT_FDCWD, directory);
    free(directory);
    if (hunt->result->interruption != 0 || !start_run(hunt, 0, wanted->seed) ||
        !await_child(hunt, hunt->pids[0], NULL)) {
        return ATTEMPT_IS_LAST;
    }
    hunt->pids[0] = 0;
    if (outcome->verdict != wanted->verdict || outcome->status != wanted->status ||
        outcome->is_deadlocked != wanted->is_deadlocked) {
        return ATTEMPT_DIFFERS;
    }
    run->log = hunt->aimed[0].log;
    return replace_failure(hunt) ? ATTEMPT_FAILS_ALIKE : ATTEMPT_IS_LAST;
}

/* A failure that chaos found has no log, but it shows where to aim. */
static void minimize_failure(struct hunt *hunt) {
    struct hunt_result *result = hunt->result;
    struct aimed_run *best = heap_copy(&hunt->aimed[hunt->failed_job], sizeof *best);
    struct minimizer minimizer = {hunt->options->guide, attempt, .context = hunt};
    int ending = 0;
    if (!result->failure.is_aimed) {
        studies_start(&hunt->studies, result->trace, result->failure.duration);
        if (hunt->studies.pid != 0 && await_child(hunt, hunt->studies.pid, &ending)) {
            studies_conclude(&hunt->studies, ending);
        }
    }
    if (minimize(&minimizer, best)) {
        schedule_describe(&result->schedule, &best->plan, &best->log, minimizer.guide, result->trace);
    }
    result->schedule.runs = minimizer.runs;
    free(best);
}

static int pursue_and_clear_up(struct hunt *hunt) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    hunt->pids = heap_allocate(hunt->options->jobs * sizeof *hunt->pids);
    hunt->studies = (struct studies){hunt->options->guide, .signal_mask = &hunt->plan.signal_mask};
    hunt->start_time = sys_clock(CLOCK_MONOTONIC);
    const int status = pursue(hunt);
    end_runs(hunt);
    if (hunt->result->trace != NULL && hunt->options->minimizes) {
        minimize_failure(hunt);
        end_runs(hunt);
    }
    progress_finish();
    directory_remove(AT_FDCWD, hunt->scratch);
    file_store_prune(STORE_ALLOWANCE);
    free(hunt->pids);
    return status;
}

int hunt_run(const struct hunt_options *options, struct hunt_result *result) {
    *result = (struct hunt_result){0};
    struct hunt hunt = {.options = options, .result = result, .plan = options->plan};
    size_t shared_bytes = options->jobs * (sizeof *hunt.outcomes + sizeof *hunt.aimed);
    hunt.outcomes = mmap(NULL, shared_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (hunt.outcomes == MAP_FAILED) {
        report("cannot start the hunt: %s", strerror(errno));
        return EX_OSERR;
    }
    hunt.aimed = (struct aimed_run *)(hunt.outcomes + options->jobs);
    take_charge_of_signals(&hunt);
    hunt.scratch = make_scratch(options);
    const int status = hunt.scratch == NULL ? failure_report(EX_CANTCREAT) : pursue_and_clear_up(&hunt);
    munmap(hunt.outcomes, shared_bytes);
    free(hunt.scratch);
    return status;
}
