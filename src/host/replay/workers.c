#include "host/replay/workers.h"
#include "host/replay/families.h"

#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define FAILURE_BYTES 2048
/* What the leader and the workers share. */
struct shared {
    char failures[MOST_WORKERS][FAILURE_BYTES];
};

struct workers {
    struct trace *trace;
    struct shared *shared;
    struct families *families;
    size_t count;
    pid_t pids[MOST_WORKERS];
};

static _Noreturn void run_worker(struct workers *workers, pid_t leader, workers_job *work, void *context) {
    families_join_as_worker(workers->families);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == leader && work(workers->trace, workers, context)) {
        _exit(0);
    }
    snprintf(workers->shared->failures[workers->count], sizeof *workers->shared->failures, "%s",
             failure_text());
    _exit(1);
}

struct workers *workers_start(struct trace *trace, workers_job *work, void *context) {
    size_t wanted = families_workers_wanted(trace);
    struct shared *shared =
        wanted == 0 ? MAP_FAILED
                    : mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) {
        return NULL;
    }
    struct workers *workers = heap_allocate(sizeof *workers);
    *workers = (struct workers){.trace = trace, .shared = shared, .families = families_open(trace, true)};
    signal(SIGCHLD, SIG_DFL); /* or the workers' statuses would be lost */
    const pid_t leader = getpid();
    for (pid_t pid; workers->count < wanted && (pid = fork()) >= 0;) {
        if (pid == 0) {
            run_worker(workers, leader, work, context);
        }
        workers->pids[workers->count++] = pid;
    }
    return workers;
}

bool workers_claim(void *context, const struct trace_stream *image) {
    return families_claim(((struct workers *)context)->families, image);
}

bool workers_finish(struct workers *workers, bool has_leader_succeeded) {
    bool is_exact = has_leader_succeeded;
    for (size_t index = 0; index < workers->count; index++) {
        if (!is_exact) {
            kill(workers->pids[index], SIGKILL);
        }
        int status = -1;
        waitpid(workers->pids[index], &status, 0);
        const char *text = workers->shared->failures[index];
        if (is_exact && status != 0) {
            is_exact = failure(
                "%s", *text != '\0' ? text : "a replay process has died; it may have run out of memory");
        }
    }
    munmap(workers->shared, sizeof *workers->shared);
    families_close(workers->families);
    free(workers);
    return is_exact;
}
