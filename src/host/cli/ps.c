#include <stdio.h>

#include "host/cli/commands.h"
#include "host/cli/describe.h"
#include "host/library/locations.h"
#include "host/trace/gaps.h"

static const struct flag flags[] = {
    {FIRST_LONG_FLAG, "json", NULL, "print a JSON array"},
    {0},
};

static size_t inner_pid_count(const struct trace_process *process) {
    return process->inner_pids == NULL ? 0 : RECORD_TAIL_BYTES(process->inner_pids) / sizeof(uint32_t);
}

static void print_inner_pids(const struct trace_process *process) {
    const size_t count = inner_pid_count(process);
    for (size_t index = 0; index < count; index++) {
        printf("%s%u%s", index == 0 ? "[inside: " : "", process->inner_pids->inner[index],
               index + 1 < count ? ", " : "] ");
    }
}

static json_t *describe_inner_pids(const struct trace_process *process) {
    json_t *pids = inner_pid_count(process) == 0 ? NULL : json_array();
    for (size_t index = 0; index < inner_pid_count(process); index++) {
        json_array_append_new(pids, json_integer(process->inner_pids->inner[index]));
    }
    return pids;
}

static void print_table(const struct trace *trace) {
    puts("PID\tPPID\tEXIT\tCMD");
    VECTOR_EACH(process, &trace->processes) {
        char *command = process->first_image != NULL ? describe_command(process->first_image) : NULL;
        printf("%u\t", process->pid);
        printf(process->parent == 0 ? "--\t" : "%u\t", process->parent);
        printf(process->has_status ? "%d\t" : "none\t", process->status);
        print_inner_pids(process);
        puts(command != NULL ? command : "(forked without exec)");
        free(command);
    }
}

/* A pid can be used again, so a gap is that of the last process to be born with it. */
static const struct trace_process *owner_of(const struct trace *trace, const struct gap_record *gap) {
    const struct trace_process *owner = NULL;
    VECTOR_EACH(process, &trace->processes) {
        if (process->pid == gap->pid && (owner == NULL || process->born_after <= gap->after_event)) {
            owner = process;
        }
    }
    return owner;
}

/* NULL if it has none. */
static json_t *describe_gaps(const struct trace *trace, const struct trace_process *process) {
    json_t *gaps = NULL;
    VECTOR_EACH(gap, &trace->gaps) {
        if (gap->record->pid == process->pid && owner_of(trace, gap->record) == process) {
            gaps = gaps != NULL ? gaps : json_array();
            json_array_append_new(gaps, describe_gap(gap->record));
        }
    }
    return gaps;
}

static void print_json(const struct trace *trace) {
    struct json_list list = {0};
    VECTOR_EACH(process, &trace->processes) {
        json_t *parent = process->parent == 0 ? json_null() : json_integer(process->parent);
        json_list_add(&list,
                      json_pack("{sI so so* so so so so*}", "pid", (json_int_t)process->pid, "ppid", parent,
                                "inner_pids", describe_inner_pids(process), "exit", describe_exit(process),
                                "command", describe_arguments(process->first_image), "executable",
                                describe_executable(trace, process->first_image), "gaps",
                                describe_gaps(trace, process)));
    }
    json_list_finish(&list);
}

static int run(int count, char **words, const struct global_options *global) {
    (void)global;
    bool is_json = false;
    if (!flags_read_switch(count, words, &is_json) || !flags_limit_operands(count, words, 1)) {
        return EXIT_USAGE;
    }
    struct trace *trace = locations_open_trace(words[optind]);
    if (trace == NULL) {
        return failure_report(EX_DATAERR);
    }
    if (is_json) {
        print_json(trace);
    } else {
        print_table(trace);
    }
    fflush(stdout);
    if (!is_json) {
        gaps_report(trace, GAP_ALTERED);
    }
    int status = trace_check_complete(trace) ? 0 : failure_report(EX_DATAERR);
    trace_close(trace);
    return status;
}

static const struct example examples[] = {
    {"reprise ps", "list the processes of the latest trace, to choose one for `replay -p`"},
    {"reprise ps --json make-0 | jq '.[] | select(.exit != 0)'", "find those that failed"},
    {0},
};

COMMAND("ps", .rank = 50, .operands = "[TRACE]", .summary = "list the processes of a trace",
        .description =
            "Lists each process with its parent, its way of ending and its command. EXIT is the exit code,\n"
            "minus the signal, or `none` if the process outlived the recording. What the recorder refused,\n"
            "altered or left out follows on stderr. A process in a pid namespace has the ids that it had\n"
            "inside before its command, the innermost last.",
        .flags = flags, .examples = examples, .run = run);
