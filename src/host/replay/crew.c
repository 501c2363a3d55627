#include "host/replay/crew.h"

#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOST_HELPERS 15
/* Each helper translates for itself, which it needs some programs to make up for. */
#define IMAGES_FOR_A_HELPER 8

/* What the members share. */
struct board {
    char failures[MOST_HELPERS][1024];
    _Atomic bool is_claimed[]; /* for each stream */
};

struct crew {
    struct trace *trace;
    struct board *board;
    size_t *next_of_family; /* for each stream, the index of another, or 0 */
    bool is_helper;
    size_t helper_count;
    pid_t helpers[MOST_HELPERS];
};

static size_t board_bytes(const struct trace *trace) {
    return sizeof(struct board) + trace->streams.count;
}

static size_t helpers_wanted(const struct trace *trace) {
    size_t images = 0;
    VECTOR_EACH(stream, &trace->streams) {
        images += stream->image != NULL;
    }
    cpu_set_t cores;
    size_t spare_cores = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) - 1 : 0;
    return min_u64(min_u64(spare_cores, MOST_HELPERS), images / IMAGES_FOR_A_HELPER);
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

static _Noreturn void help(struct crew *crew, pid_t leader, crew_work *work, void *context) {
    crew->is_helper = true;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == leader && work(crew->trace, crew, context)) {
        _exit(0);
    }
    snprintf(crew->board->failures[crew->helper_count], sizeof *crew->board->failures, "%s", failure_text());
    _exit(1);
}

struct crew *crew_start(struct trace *trace, crew_work *work, void *context) {
    size_t wanted = helpers_wanted(trace);
    struct board *board = wanted == 0 ? MAP_FAILED
                                      : mmap(NULL, board_bytes(trace), PROT_READ | PROT_WRITE,
                                             MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (board == MAP_FAILED) {
        return NULL;
    }
    struct crew *crew = heap_allocate(sizeof *crew);
    *crew = (struct crew){.trace = trace, .board = board, .next_of_family = link_families(trace)};
    signal(SIGCHLD, SIG_DFL); /* or the helpers' statuses would be lost */
    const pid_t leader = getpid();
    for (pid_t pid; crew->helper_count < wanted && (pid = fork()) >= 0;) {
        if (pid == 0) {
            help(crew, leader, work, context);
        }
        crew->helpers[crew->helper_count++] = pid;
    }
    return crew;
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

static bool is_independent(const struct crew *crew, size_t image) {
    size_t index = image;
    do {
        if (!keeps_to_itself(crew->trace, &crew->trace->streams.items[index])) {
            return false;
        }
        index = crew->next_of_family[index];
    } while (index != 0);
    return true;
}

bool crew_claim(struct crew *crew, const struct trace_stream *image) {
    size_t index = (size_t)(image - crew->trace->streams.items);
    _Atomic bool *is_claimed = &crew->board->is_claimed[index];
    return !*is_claimed && (!crew->is_helper || is_independent(crew, index)) &&
           !atomic_exchange(is_claimed, true);
}

bool crew_finish(struct crew *crew, bool has_leader_succeeded) {
    bool is_exact = has_leader_succeeded;
    for (size_t index = 0; index < crew->helper_count; index++) {
        if (!is_exact) {
            kill(crew->helpers[index], SIGKILL);
        }
        int status = -1;
        waitpid(crew->helpers[index], &status, 0);
        const char *text = crew->board->failures[index];
        if (is_exact && status != 0) {
            is_exact = failure(
                "%s", *text != '\0' ? text : "a replay process has died; it may have run out of memory");
        }
    }
    munmap(crew->board, board_bytes(crew->trace));
    free(crew->next_of_family);
    free(crew);
    return is_exact;
}
