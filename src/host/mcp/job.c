#include "host/mcp/job.h"

#include "core/base/sys.h"
#include "host/base/progress.h"
#include "host/base/report.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

#define TIME_TO_END (2 * SECOND)

/* A command that prints without end must not keep the server from its other work. */
#define MOST_READS_AT_A_TIME 32

static _Noreturn void become_command(struct job *job, int ends[STREAM_COUNT][2]) {
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    signal(SIGPIPE, SIG_DFL);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        ends[stream][1] = fcntl(ends[stream][1], F_DUPFD_CLOEXEC, SIDE_DESCRIPTOR + 1);
    }
    for (int stream = 0;
         stream < (job->call.output == OUTPUT_OBJECT && job->call.runs_program ? STREAM_SIDE : STREAM_COUNT);
         stream++) {
        dup2(ends[stream][1], STDOUT_FILENO + stream);
    }
    if (!job->call.runs_program) {
        setenv(PROGRESS_VARIABLE, "3", true);
    }
    struct name_list words = {0};
    VECTOR_PUSH(&words, "reprise");
    VECTOR_EACH(word, &job->call.words) {
        VECTOR_PUSH(&words, *word);
    }
    VECTOR_PUSH(&words, NULL);
    if (job->call.directory != NULL && chdir(job->call.directory) != 0) {
        report("cannot enter %s: %s; give a directory that exists", job->call.directory, strerror(errno));
    } else {
        execv("/proc/self/exe", words.items);
        report("cannot run the command: %s", strerror(errno));
    }
    _exit(EX_UNAVAILABLE);
}

bool job_start(struct job *job) {
    int ends[STREAM_COUNT][2];
    int made = 0;
    while (made < STREAM_COUNT && pipe2(ends[made], O_CLOEXEC) == 0) {
        made++;
    }
    const pid_t pid = made == STREAM_COUNT ? fork() : -1;
    if (pid == 0) {
        become_command(job, ends);
    }
    failure_note("cannot start a command: %s; check ulimit -u and -n", strerror(errno));
    for (int stream = 0; stream < made; stream++) {
        close(ends[stream][1]);
        job->pipes[stream] = ends[stream][0];
        pid > 0 ? fcntl(job->pipes[stream], F_SETFL, O_NONBLOCK) : close(job->pipes[stream]);
    }
    job->pid = pid > 0 ? pid : 0;
    job->started_at = job->reported_at = sys_clock(CLOCK_MONOTONIC);
    return pid > 0;
}

void job_list_pipes(const struct job *job, struct pollfd *pipes) {
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        pipes[stream] = (struct pollfd){.fd = job->pid != 0 ? job->pipes[stream] : -1, .events = POLLIN};
    }
}

static void read_pipe(struct job *job, enum transcript_stream stream) {
    static uint8_t bytes[64 * KIB];
    ssize_t size = -1;
    for (int left = MOST_READS_AT_A_TIME;
         left > 0 && job->pipes[stream] >= 0 && (size = read(job->pipes[stream], bytes, sizeof bytes)) > 0;
         left--) {
        transcript_add(&job->transcript, &job->call, stream, bytes, (size_t)size);
    }
    if (size == 0) {
        close(job->pipes[stream]);
        job->pipes[stream] = -1;
    }
}

void job_stop(struct job *job) {
    if (job->pid != 0 && job->asked_to_end_at == 0) {
        kill(job->pid, SIGTERM);
        job->asked_to_end_at = sys_clock(CLOCK_MONOTONIC);
    }
}

/* A recorded program may leave children that keep the pipes open, so it is the exit that counts. */
bool job_tend(struct job *job, int *status) {
    const uint64_t now = sys_clock(CLOCK_MONOTONIC);
    if (job->call.seconds != 0 && now - job->started_at >= job->call.seconds * SECOND) {
        job_stop(job);
    }
    siginfo_t ending = {0};
    waitid(P_PID, (id_t)job->pid, &ending, WEXITED | WNOHANG | WNOWAIT);
    if (job->asked_to_end_at != 0 && (ending.si_pid != 0 || now > job->asked_to_end_at + TIME_TO_END)) {
        kill(-job->pid, SIGKILL);
    }
    for (enum transcript_stream stream = 0; stream < STREAM_COUNT; stream++) {
        read_pipe(job, stream);
    }
    return ending.si_pid != 0 && waitpid(job->pid, status, 0) == job->pid;
}

json_t *job_progress(const struct job *job) {
    const struct byte_buffer *side = &job->transcript.side;
    if (job->call.runs_program || side->count == 0) {
        return NULL;
    }
    const uint8_t *before = memrchr(side->items, '\n', side->count - 1);
    const uint8_t *line = before != NULL ? before + 1 : side->items;
    return json_stringn((const char *)line, (size_t)(side->items + side->count - 1 - line));
}

void job_free(struct job *job) {
    for (int stream = 0; job->pid != 0 && stream < STREAM_COUNT; stream++) {
        sys(SYS_close, job->pipes[stream]);
    }
    json_decref(job->id);
    json_decref(job->progress_token);
    tool_call_free(&job->call);
    transcript_free(&job->transcript);
}
