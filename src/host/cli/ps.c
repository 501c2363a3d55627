#include <stdio.h>

#include "host/cli/commands.h"
#include "host/store/trace.h"

static const char usage[] =
    "Usage: reprise ps [TRACE]\n"
    "\n"
    "EXIT is the exit code, minus the signal, or `none` if the process outlived the recording.\n";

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

int command_ps(int count, char **words, const struct global_options *global) {
    (void)global;
    int status = flags_expect_none(count, words, usage, 1);
    if (status >= 0) {
        return status;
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
    status = trace_check_complete(trace) ? 0 : failure_report(EX_DATAERR);
    trace_close(trace);
    return status;
}
