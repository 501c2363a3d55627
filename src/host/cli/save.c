#include <unistd.h>

#include "host/cli/commands.h"
#include "host/library/locations.h"
#include "host/library/saving.h"

static int save(pid_t recorder, const char *output) {
    int recording = saving_find_recording(recorder);
    if (recording < 0) {
        return failure_report(EX_UNAVAILABLE);
    }
    char *path = locations_create_trace(output, "saved");
    int status = path != NULL && saving_copy(recording, path) ? 0 : failure_report(EX_CANTCREAT);
    if (status != 0 && path != NULL) {
        locations_remove_trace(path);
    } else if (status == 0 && output == NULL) {
        locations_mark_latest(path);
        puts(path);
    }
    free(path);
    close(recording);
    return status;
}

static int run(int count, char **words, const struct global_options *global) {
    (void)global;
    const char *output = NULL;
    for (int flag; (flag = flags_next(count, words)) != FLAGS_END; output = optarg) {
        if (flag != 'o') {
            return EXIT_USAGE;
        }
    }
    if (optind == count) {
        report("save needs the pid of a running `reprise record`; see `reprise save --help`");
        return EXIT_USAGE;
    }
    uint64_t pid;
    if (!flags_limit_operands(count, words, 1) ||
        !flags_parse_number("RECORDER-PID", words[optind], 1, INT32_MAX, &pid)) {
        return EXIT_USAGE;
    }
    return save((pid_t)pid, output);
}

static const struct flag flags[] = {
    {'o', "output-trace-dir", "DIR", "put the trace in DIR, which must not exist"},
    {0},
};

static const struct example examples[] = {
    {"reprise save 4321 -o incident", "keep what the flight recorder with pid 4321 holds"},
    {0},
};

COMMAND("save", .rank = 35, .operands = "RECORDER-PID", .summary = "keep what a running recording holds now",
        .description = "Copies a recording, up to this moment, into a complete trace. The recording goes on. "
                       "Without -o\nthe trace goes to the usual place, and its path is printed.",
        .flags = flags, .examples = examples, .run = run);
