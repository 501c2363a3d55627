#include <stdio.h>

#include "core/base/sys.h"
#include "host/base/names.h"
#include "host/cli/commands.h"
#include "host/store/event_merge.h"

#define LOWEST_ADDRESS_RESULT 0x10000000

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
    const char *error = sys_failed(result) ? strerrorname_np((int)-result) : NULL;
    if (error != NULL) {
        printf(" = %ld %s", result, error);
    } else {
        printf(result >= LOWEST_ADDRESS_RESULT ? " = %#lx" : " = %ld", result);
    }
}

static void print_stop(const struct event_record *event) {
    static const char *const names[STOP_LIMIT] = {[STOP_HERE] = "here",
                                                  [STOP_START] = "start",
                                                  [STOP_SYSCALL_ENTRY] = "enter",
                                                  [STOP_SYSCALL] = "syscall",
                                                  [STOP_INSTRUCTION] = "instruction",
                                                  [STOP_FAULT] = "fault",
                                                  [STOP_FINGERPRINT] = "fingerprint"};
    printf("%lu pid %u tid %u %s", event->number, event->pid, event->tid, names[event->stop]);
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
            printf(" signal %s", signal_name((int)load_u32(((const struct signal_record *)any)->info)));
        } else if (record->type == RECORD_PROCESS_EXIT) {
            printf(" exit %ld", ((const struct value_record *)any)->value);
        } else if (record->type == RECORD_THREAD_EXIT) {
            fputs(" thread-exit", stdout);
        }
    }
    putchar('\n');
}

static bool print_events(struct trace *trace, struct event_range range) {
    struct event_merge merge = {.trace = trace};
    const struct event_record *event;
    bool is_read;
    while ((is_read = event_merge_next(&merge, &event)) && event != NULL && event->number <= range.last) {
        if (event->number >= range.first) {
            print_event(event);
        }
    }
    fflush(stdout);
    event_merge_close(&merge);
    return is_read && (event != NULL || trace_check_complete(trace));
}

static int run(int count, char **words, const struct global_options *global) {
    (void)global;
    if (flags_next(count, words) != FLAGS_END || !flags_limit_operands(count, words, 2)) {
        return EXIT_USAGE;
    }
    struct event_range range = {0, UINT64_MAX};
    int operands = count - optind;
    bool has_range = operands > 0 && parse_range(words[count - 1], &range);
    if ((operands == 2 && !has_range) || range.first > range.last) {
        report("'%s' is not an event number N or a rising range N-M", words[count - 1]);
        return EXIT_USAGE;
    }
    struct trace *trace = trace_open(operands > (int)has_range ? words[optind] : NULL);
    if (trace == NULL) {
        return failure_report(EX_DATAERR);
    }
    int status = print_events(trace, range) ? 0 : failure_report(EX_DATAERR);
    trace_close(trace);
    return status;
}

COMMAND("dump", .rank = 60, .operands = "[TRACE] [N | N-M]", .summary = "list the events of a trace",
        .description = "Lists the events, or those numbered N to M, one to a line.", .run = run);
