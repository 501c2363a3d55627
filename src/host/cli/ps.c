#include <stdio.h>
#include <string.h>

#include "host/cli/commands.h"
#include "host/cli/describe.h"
#include "host/library/locations.h"
#include "host/trace/gaps.h"
#include "host/trace/thread_names.h"

enum { FLAG_JSON = FIRST_LONG_FLAG, FLAG_THREADS };

static const struct flag flags[] = {
    {FLAG_JSON, "json", NULL, "print a JSON array"},
    {FLAG_THREADS, "threads", NULL, "list each process's threads, and their names, below it"},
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

static const struct name_record *name_of(const struct thread_names *threads) {
    VECTOR_EACH(thread, threads) {
        if (thread->record->tid == thread->record->pid) {
            return thread->record;
        }
    }
    return NULL;
}

static void print_name(const char *before, const struct name_record *record, const char *after) {
    struct name_record copy = *record;
    printf("%s%s%s", before, text_make_printable(copy.name), after);
}

static void print_names(const struct trace *trace, const struct trace_process *process, bool shows_threads) {
    struct thread_names threads = thread_names_of(trace, process);
    const struct name_record *own = name_of(&threads);
    if (own != NULL && own->is_chosen &&
        strcmp(own->name, thread_names_default(trace, own->pid, own->first_event)) != 0) {
        print_name(" [name: ", own, "]");
    }
    putchar('\n');
    for (size_t index = 0; shows_threads && index < threads.count; index++) {
        printf("\t\t\t  thread %u", threads.items[index].record->tid);
        print_name(" ", threads.items[index].record, "\n");
    }
    free(threads.items);
}

static json_t *describe_names(const struct trace *trace, const struct trace_process *process) {
    struct thread_names threads = thread_names_of(trace, process);
    const struct name_record *own = name_of(&threads);
    json_t *list = threads.count > 0 ? json_array() : NULL;
    VECTOR_EACH(thread, &threads) {
        json_array_append_new(list, json_pack("{sI so}", "tid", (json_int_t)thread->record->tid, "name",
                                              json_text(thread->record->name)));
    }
    free(threads.items);
    return json_pack("{so? so?}", "name", own != NULL ? json_text(own->name) : NULL, "threads", list);
}

static void print_table(const struct trace *trace, bool shows_threads) {
    puts("PID\tPPID\tEXIT\tCMD");
    VECTOR_EACH(process, &trace->processes) {
        char *command = process->first_image != NULL ? describe_command(process->first_image) : NULL;
        printf("%u\t", process->pid);
        printf(process->parent == 0 ? "--\t" : "%u\t", process->parent);
        printf(process->has_status ? "%d\t" : "none\t", process->status);
        print_inner_pids(process);
        fputs(command != NULL ? command : "(forked without exec)", stdout);
        print_names(trace, process, shows_threads);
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
        json_t *row = json_pack("{sI so so* so so so so*}", "pid", (json_int_t)process->pid, "ppid", parent,
                                "inner_pids", describe_inner_pids(process), "exit", describe_exit(process),
                                "command", describe_arguments(process->first_image), "executable",
                                describe_executable(trace, process->first_image), "gaps",
                                describe_gaps(trace, process));
        json_object_update_new(row, describe_names(trace, process));
        json_list_add(&list, row);
    }
    json_list_finish(&list);
}

static int run(int count, char **words, const struct global_options *global) {
    (void)global;
    bool is_json = false;
    bool shows_threads = false;
    for (int flag; (flag = flags_next(count, words)) != FLAGS_END;) {
        if (flag != FLAG_JSON && flag != FLAG_THREADS) {
            return EXIT_USAGE;
        }
        *(flag == FLAG_JSON ? &is_json : &shows_threads) = true;
    }
    if (!flags_limit_operands(count, words, 1)) {
        return EXIT_USAGE;
    }
    struct trace *trace = locations_open_trace(words[optind]);
    if (trace == NULL) {
        return failure_report(EX_DATAERR);
    }
    if (is_json) {
        print_json(trace);
    } else {
        print_table(trace, shows_threads);
    }
    fflush(stdout);
    if (!is_json) {
        gaps_report(trace, GAP_ALTERED);
    }
    if (shows_threads && trace->names.count == 0) {
        report("the names of threads are not known, as this trace does not hold them; record it again");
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
            "inside before its command, the innermost last. A name that it gave itself comes after.",
        .flags = flags, .examples = examples, .run = run);
