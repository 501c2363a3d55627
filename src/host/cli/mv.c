#include "host/cli/commands.h"
#include "host/library/moving.h"

static const struct flag flags[] = {
    {'f', "force", NULL, "even if it is still being recorded, or too damaged to be known for a trace"},
    {0},
};

static int run(int count, char **words, const struct global_options *global) {
    (void)global;
    int flag;
    bool is_forced = false;
    while ((flag = flags_next(count, words)) == 'f') {
        is_forced = true;
    }
    if (flag != FLAGS_END || !flags_limit_operands(count, words, 2)) {
        return EXIT_USAGE;
    }
    if (count - optind < 2 || *words[optind + 1] == '\0') {
        report("name a trace and its new name; see `reprise mv --help`");
        return EXIT_USAGE;
    }
    char *trace = moving_find(words[optind], is_forced);
    if (trace == NULL) {
        return failure_report(EX_DATAERR);
    }
    int status = moving_move(trace, words[optind + 1]) ? 0 : failure_report(EX_CANTCREAT);
    free(trace);
    return status;
}

static const struct example examples[] = {
    {"reprise mv latest-trace login-bug", "give the latest trace a name to remember"},
    {"reprise mv make-3 /mnt/archive/", "move a trace into another directory"},
    {0},
};

COMMAND("mv", .rank = 100, .operands = "TRACE NAME|PATH|DIRECTORY/", .summary = "rename or move a trace",
        .description =
            "A plain name renames the trace where it is. A path moves it there, and a directory with a "
            "slash at its end takes it in. Nothing is ever replaced.",
        .flags = flags, .examples = examples, .run = run);
