#include "host/replay/workers.h"

#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOST_WORKERS 15
#define FAILURE_BYTES 2048
/* Each worker translates for itself, which it needs some programs to make up for. */
#define IMAGES_FOR_A_WORKER 8

/* What the leader and the workers share. */
struct shared {
    char failures[MOST_WORKERS][FAILURE_BYTES];
    _Atomic bool is_claimed[]; /* for each stream */
};

struct workers {
    struct trace *trace;
    struct shared *shared;
    size_t *next_of_family; /* for each stream, the index of another, or 0 */
    bool is_worker;
    size_t count;
    pid_t pids[MOST_WORKERS];
};

static size_t shared_bytes(const struct trace *trace) {
    return sizeof(struct shared) + trace->streams.count;
}

static size_t workers_wanted(const struct trace *trace) {
    size_t images = 0;
    VECTOR_EACH(stream, &trace->streams) {
        images += stream->image != NULL;
    }
    cpu_set_t cores;
    size_t spare_cores = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) - 1 : 0;
    return min_u64(min_u64(spare_cores, MOST_WORKERS), images / IMAGES_FOR_A_WORKER);
}

/* Threads each fork into its parent's list, which begins at the family's image. */
static size_t *link_families(const struct trace *trace) {
    const struct trace_stream *streams = trace->streams.items;
    size_t *next = heap_allocate(trace->streams.count * sizeof *next);
    for (size_t index = 0; index < trace->streams.count; index++) {
        const struct trace_stream *parent = trace_find_stream(trace, streams[index].forked_from);
        if (parent != NULL) {
            next[index] = next[parent - streams];
            next[parent - streams] = index;
        }
    }
    return next;
}

static _Noreturn void run_worker(struct workers *workers, pid_t leader, workers_job *work, void *context) {
    workers->is_worker = true;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == leader && work(workers->trace, workers, context)) {
        _exit(0);
    }
    snprintf(workers->shared->failures[workers->count], sizeof *workers->shared->failures, "%s",
             failure_text());
    _exit(1);
}

struct workers *workers_start(struct trace *trace, workers_job *work, void *context) {
    size_t wanted = workers_wanted(trace);
    struct shared *shared = wanted == 0 ? MAP_FAILED
                                        : mmap(NULL, shared_bytes(trace), PROT_READ | PROT_WRITE,
                                               MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) {
        return NULL;
    }
    struct workers *workers = heap_allocate(sizeof *workers);
    *workers = (struct workers){.trace = trace, .shared = shared, .next_of_family = link_families(trace)};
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

/* A stream that cannot be read is left to the leader, who will say why. */
static bool keeps_to_itself(struct trace *trace, const struct trace_stream *stream) {
    struct stream_reader reader = stream_reader_open(trace, stream);
    const struct event_record *event;
    bool is_read;
    while ((is_read = stream_reader_peek(&reader, &event)) && event != NULL &&
           !replay_event_reaches_out(event)) {
        stream_reader_advance(&reader);
    }
    stream_reader_rest(&reader);
    return is_read && event == NULL;
}

static bool is_independent(const struct workers *workers, size_t image) {
    size_t index = image;
    do {
        if (!keeps_to_itself(workers->trace, &workers->trace->streams.items[index])) {
            return false;
        }
        index = workers->next_of_family[index];
    } while (index != 0);
    return true;
}

bool workers_claim(void *context, const struct trace_stream *image) {
    const struct workers *workers = context;
    size_t index = (size_t)(image - workers->trace->streams.items);
    _Atomic bool *is_claimed = &workers->shared->is_claimed[index];
    return !*is_claimed && (!workers->is_worker || is_independent(workers, index)) &&
           !atomic_exchange(is_claimed, true);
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
    munmap(workers->shared, shared_bytes(workers->trace));
    free(workers->next_of_family);
    free(workers);
    return is_exact;
}
