#include "host/hunt/findings.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/sys.h"
#include "host/base/io.h"
#include "host/base/json.h"
#include "host/base/names.h"
#include "host/base/text.h"
#include "host/trace/failed_process.h"
#include "host/trace/trace.h"

#define SHOWN_LINES 20
#define SHOWN_BYTES (4 * KIB)
#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./,:@%+=-"
#define FROM_THE_END UINT64_MAX

static double seconds(uint64_t nanoseconds) {
    return (double)nanoseconds / (double)SECOND;
}

/* Some of the failing run's output, and then a NUL that is not counted. */
static struct byte_buffer read_output(const struct hunt_result *result, uint64_t start) {
    struct byte_buffer text = {0};
    char *path = heap_format("%s/" KEPT_OUTPUT, result->trace);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    uint64_t size = descriptor >= 0 && fstat(descriptor, &status) == 0 ? (uint64_t)status.st_size : 0;
    start = start == FROM_THE_END ? size - min_u64(size, SHOWN_BYTES) : min_u64(start, size);
    size = min_u64(size - start, SHOWN_BYTES);
    VECTOR_RESERVE(&text, size + 1);
    text.count = io_read_at(descriptor, text.items, size, start) ? size : 0;
    text.items[text.count] = '\0';
    sys(SYS_close, descriptor);
    free(path);
    return text;
}

static char *matched_line(const struct hunt_result *result) {
    char *line = (char *)read_output(result, result->failure.line_start).items;
    line[strcspn(line, "\n")] = '\0';
    return line;
}

static void append_word(struct byte_buffer *line, const char *word) {
    bool is_plain = *word != '\0' && word[strspn(word, PLAIN_CHARACTERS)] == '\0';
    byte_buffer_append(line, " '", is_plain ? 1 : 2);
    for (; *word != '\0'; word++) {
        const char *piece = *word == '\'' ? "'\\''" : word;
        byte_buffer_append(line, piece, *word == '\'' ? strlen(piece) : 1);
    }
    byte_buffer_append(line, "'", is_plain ? 0 : 1);
}

/* A script or a test runner only passes a crash or a hang on. Returns 0 for the root. */
static uint32_t find_culprit(const struct hunt_result *result) {
    struct trace *trace = trace_open(result->trace);
    if (trace == NULL) {
        return 0;
    }
    const struct trace_process *culprit = failed_process_to_visit(trace).process;
    uint32_t pid = culprit == NULL || culprit == trace->processes.items ? 0 : culprit->pid;
    trace_close(trace);
    return pid;
}

char *findings_command(const char *start, const char *trace) {
    struct byte_buffer line = {0};
    byte_buffer_append_text(&line, start);
    if (trace != NULL) {
        char *path = heap_format("%s%s", *trace == '-' ? "./" : "", trace);
        append_word(&line, path);
        free(path);
    }
    VECTOR_PUSH(&line, '\0');
    return (char *)line.items;
}

/* The command that starts a debugger at the failure. */
static char *replay_command(const struct hunt_result *result) {
    uint32_t pid = result->failure.verdict == RUN_MATCHED ? 0 : find_culprit(result);
    char *start = pid == 0 ? heap_format("reprise replay -e") : heap_format("reprise replay -e -f %u", pid);
    char *command = findings_command(start, result->trace);
    free(start);
    return command;
}

/* A run that only printed the wrong thing has no failure that its trace shows. */
static char *explanation_of(const struct hunt_result *result, explainer *explain, bool as_json) {
    return explain != NULL && result->failure.verdict != RUN_MATCHED ? explain(result->trace, as_json) : NULL;
}

/* Its closing advice is left out, as scripts look for the hunt's one `reprise replay`. */
static void print_explanation(const struct hunt_result *result, explainer *explain) {
    char *text = explanation_of(result, explain, false);
    const char *advice = text != NULL ? strstr(text, "\nTo debug ") : NULL;
    if (advice != NULL) {
        printf("%.*s\n", (int)(advice - text), text);
    }
    free(text);
}

static void print_last_output(const struct hunt_result *result) {
    struct byte_buffer text = read_output(result, FROM_THE_END);
    size_t end = text.count - (text.count > 0 && text.items[text.count - 1] == '\n');
    size_t start = end;
    for (unsigned lines = 0; start > 0 && (text.items[start - 1] != '\n' || ++lines < SHOWN_LINES);) {
        start--;
    }
    if (end > 0) {
        printf("Its output %s:\n\n    ", start > 0 || text.count == SHOWN_BYTES ? "ends" : "was");
        for (size_t at = start; at < end; at++) {
            fputs(text.items[at] == '\n' ? "\n    " : (char[]){(char)text.items[at], '\0'}, stdout);
        }
        fputs("\n\n", stdout);
    }
    free(text.items);
}

static void print_cause(const struct hunt_options *options, const struct hunt_result *result) {
    const struct run_outcome *failure = &result->failure;
    printf("Run %lu, with seed %lu, failed: ", failure->seed - options->first_seed + 1, failure->seed);
    if (failure->verdict == RUN_EXITED) {
        printf("it exited with status %d.\n", failure->status);
    } else if (failure->verdict == RUN_SIGNALLED) {
        printf("it died of %s.\n", signal_name(-failure->status));
    } else if (failure->is_deadlocked) {
        puts("it deadlocked.");
    } else if (failure->verdict == RUN_TIMED_OUT) {
        printf("it timed out after %g s.\n", seconds(options->plan.recording.time_limit));
    } else {
        char *line = matched_line(result);
        printf("it printed \"%s\".\n", text_make_printable(line));
        free(line);
    }
}

/* The command that holds threads at the same lines again. */
static void print_check(const struct hunt_options *options, const struct schedule *schedule) {
    struct byte_buffer line = {0};
    char **lines = schedule_held_lines(schedule);
    for (char **place = lines; *place != NULL; place++) {
        append_word(&line, "--aim");
        append_word(&line, *place);
    }
    for (char **word = options->plan.recording.command; *word != NULL; word++) {
        append_word(&line, *word);
    }
    VECTOR_PUSH(&line, '\0');
    if (*lines != NULL) {
        printf("To check a fix, aim at where those lines are then:\n\n    reprise hunt%s\n\n",
               text_make_printable((char *)line.items));
    }
    free(lines);
    free(line.items);
}

void findings_print(const struct hunt_options *options, const struct hunt_result *result,
                    explainer *explain) {
    if (result->trace != NULL) {
        print_cause(options, result);
        if (result->failure.is_aimed) {
            printf("It was aimed by the runs before it, so repeat it with --seeds %lu..%lu.\n",
                   options->first_seed, result->failure.seed);
        }
        print_last_output(result);
        if (options->minimizes) {
            schedule_print(&result->schedule);
            print_check(options, &result->schedule);
        }
        print_explanation(result, explain);
    } else if (result->interruption != 0) {
        puts("Interrupted before any run failed.");
    } else {
        printf("No run failed, with seeds %lu..%lu.\n", options->first_seed,
               options->first_seed + options->runs - 1);
        printf("%lu of them %s aimed.\n", result->aimed_runs, result->aimed_runs == 1 ? "was" : "were");
    }
    printf("%lu run%s in %.2f s, %.1f runs per second.\n", result->runs, result->runs == 1 ? "" : "s",
           seconds(result->nanoseconds), hunt_runs_per_second(result));
    if (result->trace != NULL) {
        char *command = replay_command(result);
        printf("Its trace is kept. To debug it from the end:\n\n    %s\n", command);
        free(command);
    }
}

static json_t *describe_failure(const struct hunt_result *result, explainer *explain) {
    static const char *const reasons[] = {[RUN_EXITED] = "exit",
                                          [RUN_SIGNALLED] = "signal",
                                          [RUN_TIMED_OUT] = "timeout",
                                          [RUN_MATCHED] = "output"};
    const struct run_outcome *outcome = &result->failure;
    char *command = replay_command(result);
    char *output = heap_format("%s/" KEPT_OUTPUT, result->trace);
    char *line = outcome->verdict == RUN_MATCHED ? matched_line(result) : NULL;
    json_t *failure =
        json_pack("{sI ss so? ss? so? so so so}", "seed", (json_int_t)outcome->seed, "reason",
                  reasons[outcome->verdict], "status",
                  outcome->verdict == RUN_EXITED ? json_integer(outcome->status) : NULL, "signal",
                  outcome->verdict == RUN_SIGNALLED ? signal_name(-outcome->status) : NULL, "line",
                  line == NULL ? NULL : json_text(line), "trace", json_text(result->trace), "output",
                  json_text(output), "replay", json_text(command));
    char *why = explanation_of(result, explain, true);
    json_t *explanation = why != NULL ? json_loads(why, 0, NULL) : NULL;
    json_object_set_new(failure, "why", explanation != NULL ? explanation : json_null());
    free(why);
    json_object_update_new(failure,
                           json_pack("{sb sb so?}", "aimed", outcome->is_aimed, "deadlocked",
                                     outcome->is_deadlocked, "switches", schedule_json(&result->schedule)));
    free(line);
    free(output);
    free(command);
    return failure;
}

void findings_print_json(const struct hunt_options *options, const struct hunt_result *result,
                         explainer *explain) {
    json_print_document(
        json_pack("{sI sI sf sf sI sI sb so?}", "runs", (json_int_t)result->runs, "aimed_runs",
                  (json_int_t)result->aimed_runs, "seconds", seconds(result->nanoseconds), "runs_per_second",
                  hunt_runs_per_second(result), "jobs", (json_int_t)options->jobs, "first_seed",
                  (json_int_t)options->first_seed, "interrupted", result->interruption != 0, "failure",
                  result->trace == NULL ? NULL : describe_failure(result, explain)));
}
