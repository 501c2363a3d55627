#include "host/hunt/studies.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/base/sys.h"
#include "host/hunt/run.h"

#define WAIT_FOR_FIRST_RUN (250 * MILLISECOND)
/* Runs wait for a study this long, or for as long as one of them takes. */
#define WAIT_FOR_STUDY (5 * SECOND)
/* The first study may take the least time, and so many times as long as its run. Each later one may take that
 * much longer than the last. */
#define LEAST_STUDY_TIME (5 * SECOND)
#define STUDY_TIME_FACTOR 10
#define MOST_STUDY_TIME (120 * SECOND)
/* Each of the first few runs is studied, as an aimed one may take the program somewhere new. */
#define EAGER_STUDIES 2
/* Past those, studies take a small share of the time. */
#define REST_FACTOR 2

void studies_note_start(struct studies *studies) {
    if (studies->guide != NULL && studies->start_time == 0) {
        studies->start_time = sys_clock(CLOCK_MONOTONIC);
        studies->wait_end = studies->start_time + WAIT_FOR_FIRST_RUN;
        studies->is_worth_waiting = true;
    }
}

uint64_t studies_delay(const struct studies *studies) {
    return studies->wait_end - min_u64(studies->wait_end, sys_clock(CLOCK_MONOTONIC));
}

/* The alarm is for a replay that does not heed the deadline. */
static _Noreturn void study(const struct studies *studies, const char *trace, const char *directory,
                            uint64_t limit) {
    const pid_t hunt = getppid();
    const int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    sigprocmask(SIG_SETMASK, studies->signal_mask, NULL);
    alarm((unsigned)(4 * limit / SECOND));
    const bool is_done = studies->guide->study(studies->guide->context, trace, studies->start_time + limit);
    if (directory != NULL) {
        run_remove(directory, hunt);
    }
    _exit(!is_done);
}

static bool start(struct studies *studies, const char *trace, const char *directory, uint64_t duration) {
    studies->start_time = sys_clock(CLOCK_MONOTONIC);
    const uint64_t limit = (LEAST_STUDY_TIME + STUDY_TIME_FACTOR * duration) * max_u64(studies->count, 1);
    const pid_t pid = fork();
    if (pid == 0) {
        study(studies, trace, directory, min_u64(limit, MOST_STUDY_TIME));
    }
    studies->pid = pid < 0 ? 0 : pid;
    studies->wait_end =
        pid > 0 && studies->is_worth_waiting ? studies->start_time + max_u64(WAIT_FOR_STUDY, duration) : 0;
    return pid > 0;
}

bool studies_offer(struct studies *studies, uint64_t run, const char *directory, uint64_t duration) {
    if (studies->guide == NULL || studies->pid != 0 || run < studies->next_run ||
        sys_clock(CLOCK_MONOTONIC) < studies->rest_end) {
        return false;
    }
    studies->next_run = ++studies->count < EAGER_STUDIES ? 0 : 2 * run + 1;
    char *trace = heap_format("%s/" RUN_TRACE, directory);
    const bool is_started = start(studies, trace, directory, duration);
    free(trace);
    return is_started;
}

void studies_start(struct studies *studies, const char *trace, uint64_t duration) {
    start(studies, trace, NULL, duration);
}

bool studies_conclude(struct studies *studies, int wait_status) {
    const uint64_t now = sys_clock(CLOCK_MONOTONIC);
    bool has_news = false;
    const bool is_sound = wait_status != 0 || studies->guide->adopt(studies->guide->context, &has_news);
    studies->is_worth_waiting = (has_news || studies->count < EAGER_STUDIES) && now < studies->wait_end;
    studies->rest_end = studies->is_worth_waiting ? 0 : now + REST_FACTOR * (now - studies->start_time);
    studies->wait_end = 0;
    studies->pid = 0;
    return is_sound;
}
