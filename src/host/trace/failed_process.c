#include "host/trace/failed_process.h"

#include "host/trace/stream_reader.h"

#include <stdlib.h>
#include <string.h>

struct ending {
    uint64_t event; /* 0 if it has none */
    siginfo_t signal;
};

const struct trace_stream *process_last_stream(const struct trace *trace,
                                               const struct trace_process *process) {
    uint64_t reborn = UINT64_MAX;
    for (const struct trace_process *later = process + 1;
         later < trace->processes.items + trace->processes.count; later++) {
        reborn = later->pid == process->pid ? min_u64(reborn, later->born_after) : reborn;
    }
    const struct trace_stream *last = trace_find_stream(trace, process->stream);
    VECTOR_EACH(stream, &trace->streams) {
        const bool is_own =
            stream->image != NULL && stream->image->pid == process->pid && stream->id >= process->stream;
        last = is_own && stream->first_event < reborn ? stream : last;
    }
    return last;
}

/* A segment begins with a whole event, so only the last need be read. */
static struct ending ending_of(struct trace *trace, const struct trace_process *process) {
    struct ending ending = {0};
    const struct trace_stream *stream = process_last_stream(trace, process);
    for (size_t first = stream == NULL ? 0 : stream->chunk_count; first > 0 && ending.event == 0;) {
        for (first--; first > 0 && stream->chunks[first - 1].segment == stream->chunks[first].segment;) {
            first--;
        }
        struct stream_reader reader = stream_reader_open(trace, stream);
        reader.offset = stream->chunks[first].stream_offset;
        for (const struct event_record *event; stream_reader_peek(&reader, &event) && event != NULL;
             stream_reader_advance(&reader)) {
            const struct signal_record *signal = event_find(event, RECORD_SIGNAL);
            ending.event = event->pid == process->pid ? event->number : ending.event;
            if (event->pid == process->pid && signal != NULL) {
                memcpy(&ending.signal, signal->info, sizeof ending.signal);
            }
        }
        stream_reader_rest(&reader);
    }
    return ending;
}

uint64_t failed_process_last_event(struct trace *trace, const struct trace_process *process) {
    return ending_of(trace, process).event;
}

const struct trace_process *process_parent(const struct trace *trace, const struct trace_process *process) {
    for (size_t index = (size_t)(process - trace->processes.items); index-- > 0;) {
        if (trace->processes.items[index].pid == process->parent) {
            return &trace->processes.items[index];
        }
    }
    return NULL;
}

static const struct image_record *image_of(const struct trace *trace, const struct trace_process *process) {
    const struct trace_stream *stream = process_last_stream(trace, process);
    while (stream != NULL && stream->image == NULL) {
        stream = stream->forked_from < stream->id ? trace_find_stream(trace, stream->forked_from) : NULL;
    }
    return stream != NULL ? stream->image : NULL;
}

static const char *path_of(const struct trace *trace, const struct image_record *image) {
    return image != NULL && image->executable - 1 < trace->files.count
               ? trace->files.items[image->executable - 1].record->path
               : "?";
}

const char *process_name(const struct trace *trace, const struct trace_process *process) {
    const struct image_record *image = image_of(trace, process);
    return image != NULL && RECORD_TAIL_BYTES(image) > 0 ? image->arguments : path_of(trace, image);
}

/* As shells, build tools and test runners are. */
static bool is_installed(const struct trace *trace, const struct trace_process *process) {
    const char *path = path_of(trace, image_of(trace, process));
    return strncmp(path, "/usr/", strlen("/usr/")) == 0 || strncmp(path, "/bin/", strlen("/bin/")) == 0;
}

static bool is_fault(int number) {
    return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
           number == SIGTRAP || number == SIGSYS || number == SIGXFSZ;
}

bool process_raised(const struct trace_process *process, const siginfo_t *signal) {
    const struct inner_pids_record *inner = process->inner_pids;
    const size_t depth = inner == NULL ? 0 : RECORD_TAIL_BYTES(inner) / sizeof *inner->inner;
    if (signal->si_code > 0 || signal->si_code == SI_TIMER) {
        return is_fault(signal->si_signo);
    }
    return (uint32_t)signal->si_pid == (depth > 0 ? inner->inner[depth - 1] : process->pid);
}

static bool is_sent_by_other(const struct trace *trace, const struct trace_process *process,
                             const siginfo_t *signal) {
    VECTOR_EACH(other, &trace->processes) {
        if (signal->si_code <= 0 && other->pid == (uint32_t)signal->si_pid) {
            return !process_raised(process, signal);
        }
    }
    return false;
}

struct failed_process failed_process_judge(struct trace *trace, const struct trace_process *process) {
    if (process->has_status && (process->status == 0 || (process->status > 0 && process->parent == 0))) {
        return (struct failed_process){process, process->status == 0 ? FAILED_NOT : FAILED_BY_EXITING, 0};
    }
    const struct ending ending = ending_of(trace, process);
    const int number =
        process->has_status && process->status < 0 && process->status > -NSIG ? -process->status : 0;
    enum failure_sign sign = FAILED_BY_BEING_STOPPED;
    if (ending.event == 0) {
        sign = FAILED_NOT;
    } else if (process->has_status && process->status > 0) {
        sign = FAILED_BY_EXITING;
    } else if (number == SIGPIPE) {
        sign = FAILED_BY_BROKEN_PIPE;
    } else if ((is_fault(number) || number == SIGABRT) && !is_sent_by_other(trace, process, &ending.signal)) {
        sign = FAILED_BY_CRASHING;
    }
    return (struct failed_process){process, sign, ending.event};
}

/* A process, and what its failure comes from. */
struct branch {
    struct failed_process own;
    struct failed_process origin;
    const struct trace_process *parent;
    uint64_t last_birth; /* of its children */
};

/* Whether a parent's failure can be put down to a child's. Tools are expected to fail now and then, as `grep`
 * does, and so are probes; it tells against both if the parent went on to start something else. */
static bool passes_up(const struct trace *trace, const struct branch *parent, const struct branch *child) {
    const struct trace_process *process = parent->own.process;
    const bool is_last = parent->last_birth < child->own.last_event;
    const bool is_same = process->has_status && process->status == child->own.process->status;
    if (parent->own.sign == FAILED_BY_CRASHING) {
        return is_last && is_same && child->origin.sign == FAILED_BY_CRASHING;
    }
    if (parent->own.sign != FAILED_BY_EXITING) {
        return is_last && child->origin.sign != FAILED_BY_BROKEN_PIPE &&
               (child->origin.sign != FAILED_BY_EXITING || is_same);
    }
    if (child->origin.sign == FAILED_BY_CRASHING) {
        return true;
    }
    if (child->own.sign != FAILED_BY_EXITING) {
        return is_last && child->own.process->has_status;
    }
    return is_installed(trace, child->origin.process) ? is_last && (is_same || is_installed(trace, process))
                                                      : is_last || is_same || is_installed(trace, process);
}

/* A crash explains what fails around it: the other end of its pipe, or a tool that checks its output. */
static bool explains(const struct trace *trace, const struct branch *crashed, const struct branch *other) {
    const uint64_t crash = crashed->origin.last_event;
    return crashed->origin.sign == FAILED_BY_CRASHING && crash < other->origin.last_event &&
           (crash > other->own.process->born_after ||
            (other->origin.sign == FAILED_BY_EXITING && is_installed(trace, other->origin.process)));
}

/* Of two children, the later to fail; but those that are cleared away at the end count least. */
static bool outweighs(const struct trace *trace, const struct branch *one, const struct branch *other) {
    const bool has_ended = one->own.sign <= FAILED_BY_EXITING;
    if (has_ended != (other->own.sign <= FAILED_BY_EXITING)) {
        return has_ended;
    }
    if (one->origin.sign != other->origin.sign && !has_ended) {
        return one->origin.sign < other->origin.sign;
    }
    const bool is_own = !is_installed(trace, one->origin.process);
    if (is_own == is_installed(trace, other->origin.process) &&
        (!has_ended || (one->own.last_event > other->own.process->born_after &&
                        other->own.last_event > one->own.process->born_after))) {
        return is_own;
    }
    return has_ended ? one->own.last_event > other->own.last_event : one > other;
}

static void find_origin(const struct trace *trace, struct branch *branch, const struct branch *end) {
    const struct branch *chosen = NULL;
    for (const struct branch *child = branch + 1; child < end; child++) {
        if (child->parent == branch->own.process && child->own.sign != FAILED_NOT &&
            passes_up(trace, branch, child) && (chosen == NULL || outweighs(trace, child, chosen))) {
            chosen = child;
        }
    }
    const struct branch *best = chosen;
    for (const struct branch *child = branch + 1; chosen != NULL && child < end; child++) {
        if (child->parent == branch->own.process && explains(trace, child, chosen) &&
            (best == chosen || child->origin.last_event < best->origin.last_event)) {
            best = child;
        }
    }
    branch->origin = best != NULL ? best->origin : branch->own;
}

/* The youngest come first, so that each finds its children done. */
static struct failed_process follow_down(struct trace *trace) {
    const size_t count = trace->processes.count;
    struct branch *branches = heap_allocate(count * sizeof *branches);
    for (size_t index = count; index-- > 0;) {
        const struct trace_process *process = &trace->processes.items[index];
        struct branch *branch = &branches[index];
        branch->own = branch->origin = failed_process_judge(trace, process);
        branch->parent = process_parent(trace, process);
        if (branch->parent != NULL) {
            uint64_t *last_birth = &branches[branch->parent - trace->processes.items].last_birth;
            *last_birth = max_u64(*last_birth, process->born_after);
        }
        if (branch->own.sign != FAILED_NOT) {
            find_origin(trace, branch, branches + count);
        }
    }
    const struct failed_process found = branches->origin;
    free(branches);
    return found;
}

static struct failed_process first_crash_or_process(struct trace *trace) {
    struct failed_process found = {0};
    VECTOR_EACH(process, &trace->processes) {
        const struct failed_process judged = process->has_status && process->status < 0
                                                 ? failed_process_judge(trace, process)
                                                 : (struct failed_process){0};
        if (judged.sign == FAILED_BY_CRASHING &&
            (found.process == NULL || judged.last_event < found.last_event)) {
            found = judged;
        }
    }
    VECTOR_EACH(process, &trace->processes) {
        if (found.process == NULL && process_last_stream(trace, process) != NULL) {
            found = failed_process_judge(trace, process);
        }
    }
    return found;
}

struct failed_process failed_process_find(struct trace *trace) {
    const struct trace_process *first = trace->processes.items;
    const bool has_failed = trace->processes.count > 0 && (!first->has_status || first->status != 0);
    const struct failed_process found = has_failed ? follow_down(trace) : (struct failed_process){0};
    return found.sign != FAILED_NOT ? found : first_crash_or_process(trace);
}

struct failed_process failed_process_to_visit(struct trace *trace) {
    const struct failed_process found = failed_process_find(trace);
    const bool is_cut_short = found.process != NULL && !found.process->has_status && !trace->has_seed;
    return found.sign == FAILED_BY_EXITING || is_cut_short ? first_crash_or_process(trace) : found;
}
