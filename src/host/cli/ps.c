#include <stdio.h>

#include "host/cli/commands.h"
#include "host/store/trace.h"

static void print_arguments(const struct image_record *image) {
    for (size_t index = 0; index + 1 < RECORD_TAIL_BYTES(image); index++) {
        unsigned char character = (unsigned char)image->arguments[index];
        putchar(character < ' ' || character == 0x7f ? ' ' : character);
    }
}

static void print_process(const struct trace_process *process) {
    printf("%u\t", process->pid);
    printf(process->parent == 0 ? "--\t" : "%u\t", process->parent);
    printf(process->has_status ? "%d\t" : "none\t", process->status);
    if (process->first_image != NULL) {
        print_arguments(process->first_image);
    } else {
        fputs("(forked without exec)", stdout);
    }
    putchar('\n');
}

static int run(int count, char **words, const struct global_options *global) {
    (void)global;
    if (flags_next(count, words) != FLAGS_END || !flags_limit_operands(count, words, 1)) {
        return EXIT_USAGE;
    }
    struct trace *trace = trace_open(words[optind]);
    if (trace == NULL) {
        return failure_report(EX_DATAERR);
    }
    puts("PID\tPPID\tEXIT\tCMD");
    VECTOR_EACH(process, &trace->processes) {
        print_process(process);
    }
    fflush(stdout);
    int status = trace_check_complete(trace) ? 0 : failure_report(EX_DATAERR);
    trace_close(trace);
    return status;
}

COMMAND("ps", .rank = 50, .operands = "[TRACE]", .summary = "list the processes of a trace",
        .description =
            "EXIT is the exit code, minus the signal, or `none` if the process outlived the recording.",
        .run = run);
