#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/base/names.h"
#include "host/base/progress.h"
#include "host/cli/commands.h"
#include "host/cli/describe.h"
#include "host/cli/perfetto.h"
#include "host/library/locations.h"
#include "host/trace/event_merge.h"

#define LOWEST_ADDRESS_RESULT 0x10000000

enum format { AS_TEXT, AS_JSON = FIRST_LONG_FLAG, AS_PERFETTO };

static const struct flag flags[] = {
    {AS_JSON, "json", NULL, "print a JSON array, with an event on each line"},
    {AS_PERFETTO, "perfetto", NULL, "print a timeline for the Perfetto viewer"},
    {0},
};

static const char *const stop_names[STOP_LIMIT] = {[STOP_HERE] = "here",
                                                   [STOP_START] = "start",
                                                   [STOP_SYSCALL_ENTRY] = "enter",
                                                   [STOP_SYSCALL] = "syscall",
                                                   [STOP_INSTRUCTION] = "instruction",
                                                   [STOP_FAULT] = "fault",
                                                   [STOP_FINGERPRINT] = "fingerprint"};

struct event_range {
    uint64_t first;
    uint64_t last;
};

static bool parse_range(const char *text, struct event_range *range) {
    char *end;
    if (*text < '0' || *text > '9') {
        return false;
    }
    struct event_range parsed;
    parsed.first = parsed.last = strtoul(text, &end, 10);
    if (end[0] == '-' && end[1] >= '0' && end[1] <= '9') {
        parsed.last = strtoul(end + 1, &end, 10);
    }
    if (*end == '\0') {
        *range = parsed;
    }
    return *end == '\0';
}

static void print_result(int64_t result) {
    const char *error = describe_error(result);
    if (error != NULL) {
        printf(" = %ld %s", result, error);
    } else {
        printf(result >= LOWEST_ADDRESS_RESULT ? " = %#lx" : " = %ld", result);
    }
}

static void print_stop(const struct event_record *event) {
    printf("%lu pid %u tid %u %s", event->number, event->pid, event->tid, stop_names[event->stop]);
    if (event->stop == STOP_SYSCALL || event->stop == STOP_SYSCALL_ENTRY) {
        printf(" %s", syscall_name(event->syscall));
    } else {
        printf(" pc=%#lx", event->pc);
    }
    if (event->stop == STOP_SYSCALL) {
        print_result(event->result);
    }
}

static void print_event(const struct event_record *event) {
    print_stop(event);
    FOR_EACH_RECORD(record, event) {
        const void *any = record;
        if (record->type == RECORD_SIGNAL) {
            printf(" signal %s", describe_signal(any));
        } else if (record->type == RECORD_PROCESS_EXIT) {
            printf(" exit %ld", ((const struct value_record *)any)->value);
        } else if (record->type == RECORD_THREAD_EXIT) {
            fputs(" thread-exit", stdout);
        }
    }
    putchar('\n');
}

static json_t *describe_event(const struct event_record *event) {
    json_t *object =
        json_pack("{sI sI sI sI ss so}", "event", (json_int_t)event->number, "time_ns",
                  (json_int_t)event->time, "pid", (json_int_t)event->pid, "tid", (json_int_t)event->tid,
                  "stop", stop_names[event->stop], "pc", describe_hex(event->pc));
    if (event->stop == STOP_SYSCALL || event->stop == STOP_SYSCALL_ENTRY) {
        json_object_set_new(object, "syscall", json_string(syscall_name(event->syscall)));
    }
    if (event->stop == STOP_SYSCALL) {
        json_object_update_new(object, describe_result(event->result));
    }
    FOR_EACH_RECORD(record, event) {
        const void *any = record;
        if (record->type == RECORD_SIGNAL) {
            if (json_object_get(object, "signals") == NULL) {
                json_object_set_new(object, "signals", json_array());
            }
            json_array_append_new(json_object_get(object, "signals"), json_string(describe_signal(any)));
        } else if (record->type == RECORD_PROCESS_EXIT) {
            json_object_set_new(object, "exit", json_integer(((const struct value_record *)any)->value));
        } else if (record->type == RECORD_THREAD_EXIT) {
            json_object_set_new(object, "thread_exit", json_true());
        }
    }
    return object;
}

/* A terminal shows the events themselves, and a pipe may lead to a pager that is using it. */
static bool is_output_unseen(void) {
    struct stat status;
    return fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode);
}

/* JSON is closed properly even if the trace ends early. */
static bool print_events(struct trace *trace, struct event_range range, enum format format) {
    const bool shows_progress = is_output_unseen();
    struct json_list list = {0};
    struct perfetto timeline = {0};
    struct event_merge merge = {.trace = trace};
    const struct event_record *event;
    bool is_read;
    while ((is_read = event_merge_next(&merge, &event)) && event != NULL && event->number <= range.last &&
           !ferror(stdout)) {
        if (shows_progress) {
            progress_show_share("Listing events", event->number, min_u64(range.last, trace->last_event));
        }
        if (event->number < range.first) {
            continue;
        }
        if (format == AS_TEXT) {
            print_event(event);
        } else if (format == AS_JSON) {
            json_list_add(&list, describe_event(event));
        } else {
            perfetto_add(&timeline, merge.last, event);
        }
    }
    if (format == AS_JSON) {
        json_list_finish(&list);
    } else if (format == AS_PERFETTO) {
        perfetto_finish(&timeline);
    }
    progress_finish();
    fflush(stdout);
    event_merge_close(&merge);
    return is_read && (event != NULL || trace_check_complete(trace));
}

static bool read_format(int count, char **words, enum format *format) {
    for (int flag; (flag = flags_next(count, words)) != FLAGS_END; *format = (enum format)flag) {
        if (flag == FLAG_INVALID) {
            return false;
        }
        if (*format != AS_TEXT && *format != (enum format)flag) {
            report("--json and --perfetto each choose a format; give only one");
            return false;
        }
    }
    return true;
}

static int run(int count, char **words, const struct global_options *global) {
    (void)global;
    enum format format = AS_TEXT;
    if (!read_format(count, words, &format) || !flags_limit_operands(count, words, 2)) {
        return EXIT_USAGE;
    }
    struct event_range range = {0, UINT64_MAX};
    int operands = count - optind;
    bool has_range = operands > 0 && parse_range(words[count - 1], &range);
    if ((operands == 2 && !has_range) || range.first > range.last) {
        report("'%s' is not an event number N or a rising range N-M", words[count - 1]);
        return EXIT_USAGE;
    }
    struct trace *trace = locations_open_trace(operands > (int)has_range ? words[optind] : NULL);
    if (trace == NULL) {
        return failure_report(EX_DATAERR);
    }
    int status = print_events(trace, range, format) ? 0 : failure_report(EX_DATAERR);
    trace_close(trace);
    return status;
}

static const struct example examples[] = {
    {"reprise dump 100-120", "list some events of the latest trace, to choose one for `replay -g`"},
    {"reprise dump --perfetto make-0 > timeline.json", "write a timeline to open at ui.perfetto.dev"},
    {0},
};

COMMAND("dump", .rank = 60, .operands = "[TRACE] [N | N-M]", .summary = "list the events of a trace",
        .description = "Lists the events, or those numbered N to M, one to a line.", .flags = flags,
        .examples = examples, .run = run);
