/* `reprise races` */
#include "host/races/races.h"

#include "host/base/report.h"
#include "host/cli/asking.h"
#include "host/cli/commands.h"
#include "host/cli/flags.h"
#include "host/races/suppressions.h"

#include <getopt.h>
#include <stdlib.h>

enum { SUPPRESSIONS = FIRST_OWN_ASKING_FLAG };

static const struct flag flags[] = {
    {SUPPRESSIONS, "suppressions", "FILE", "leave out the races that it matches, as ThreadSanitizer would"},
    {ASKING_JSON, "json", NULL, "print JSON: an array with a race on each line"},
    {ASKING_NO_SAVED_STATES, "no-saved-states", NULL, "use no saved state or earlier answer, and keep none"},
    FLAG_HEADING("Which races"),
    {'p', "onprocess", "PID|COMMAND", "only those with an access by that process"},
    {ASKING_FROM, "from", "MOMENT", "none whose later access is before that moment"},
    {ASKING_TO, "to", "MOMENT", "none whose later access is after it"},
    {ASKING_LIMIT, "limit", "N", "only the first N"},
    {0},
};

static bool take_suppressions(char **text) {
    if (*text != NULL) {
        report("--suppressions is given twice; put them all in one file");
        return false;
    }
    return (*text = suppressions_read(optarg)) != NULL || failure_report(false);
}

static int run(int count, char **words, const struct global_options *global) {
    (void)global;
    struct asking asking;
    char *suppressions = NULL;
    bool is_valid = asking_begin(&asking);
    for (int flag; is_valid && (flag = flags_next(count, words)) != FLAGS_END;) {
        is_valid = flag == SUPPRESSIONS ? take_suppressions(&suppressions) : asking_take_flag(&asking, flag);
    }
    asking.question.suppressions = suppressions;
    const int status = is_valid ? asking_ask(&asking, &races_verb, words + optind) : EXIT_USAGE;
    free(suppressions);
    return status;
}

static const struct example examples[] = {
    {"reprise record ./tests && reprise races", "the data races of a run, even one that passed"},
    {"reprise races --suppressions tsan.supp --json", "all but the known ones, for a script"},
    {0},
};

COMMAND(
    "races", .rank = 24, .operands = "[TRACE]", .summary = "find the data races in a run",
    .description =
        "Replays a trace, by default the latest, and reports each pair of accesses to the same bytes that\n"
        "nothing orders, with both stacks and the variable. The program needs no special build, although -g\n"
        "and its source make the answer sharper. It exits 1 if it found any.",
    .flags = flags, .examples = examples, .run = run);
