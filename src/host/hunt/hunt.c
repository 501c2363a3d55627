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
#include "host/library/locations.h"
#include "host/process/dying.h"
#include "host/trace/file_store.h"

#define REDRAW_INTERVAL (200 * MILLISECOND)
#define MOST_MESSAGE_BYTES (16 * KIB)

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

static bool start_runs(struct hunt *hunt) {
    for (uint32_t job = 0; job < hunt->options->jobs && hunt->started < hunt->options->runs; job++) {
        if (hunt->pids[job] != 0) {
            continue;
        }
        hunt->outcomes[job] = (struct run_outcome){.seed = hunt->options->first_seed + hunt->started++};
        char *directory = path_of(hunt, job, "");
        hunt->pids[job] = run_start(&hunt->plan, directory, &hunt->outcomes[job]);
        free(directory);
        if (hunt->pids[job] < 0) {
            return false;
        }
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
    if (run_is_failure(verdict)) {
        return keep(hunt, job);
    }
    char *directory = path_of(hunt, job, "");
    directory_remove(AT_FDCWD, directory);
    free(directory);
    return 0;
}

static int conclude_ended(struct hunt *hunt) {
    int status = 0;
    for (pid_t pid; status == 0 && hunt->result->trace == NULL && (pid = waitpid(-1, NULL, WNOHANG)) > 0;) {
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
    const struct timespec interval = sys_timespec(REDRAW_INTERVAL);
    int status = 0;
    while (status == 0 && result->trace == NULL && result->interruption == 0 &&
           result->runs < hunt->options->runs) {
        if (!start_runs(hunt)) {
            return failure_report(EX_OSERR);
        }
        progress_show("%lu of %lu runs, %.1f a second", result->runs, hunt->options->runs,
                      hunt_runs_per_second(result));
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

static void call_off(const struct hunt *hunt) {
    for (uint32_t job = 0; job < hunt->options->jobs; job++) {
        if (hunt->pids[job] > 0) {
            char *directory = path_of(hunt, job, "");
            run_await_killable(hunt->pids[job], directory);
            free(directory);
        }
    }
    dying_end_descendants();
    directory_remove(AT_FDCWD, hunt->scratch);
    file_store_prune(STORE_ALLOWANCE);
}

int hunt_run(const struct hunt_options *options, struct hunt_result *result) {
    *result = (struct hunt_result){0};
    struct hunt hunt = {.options = options, .result = result, .plan = options->plan};
    size_t shared_bytes = options->jobs * sizeof *hunt.outcomes;
    hunt.outcomes = mmap(NULL, shared_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (hunt.outcomes == MAP_FAILED) {
        report("cannot start the hunt: %s", strerror(errno));
        return EX_OSERR;
    }
    take_charge_of_signals(&hunt);
    hunt.scratch = make_scratch(options);
    int status = hunt.scratch == NULL ? failure_report(EX_CANTCREAT) : 0;
    if (status == 0) {
        prctl(PR_SET_CHILD_SUBREAPER, 1);
        hunt.pids = heap_allocate(options->jobs * sizeof *hunt.pids);
        hunt.start_time = sys_clock(CLOCK_MONOTONIC);
        status = pursue(&hunt);
        progress_finish();
        call_off(&hunt);
    }
    munmap(hunt.outcomes, shared_bytes);
    free(hunt.pids);
    free(hunt.scratch);
    return status;
}
