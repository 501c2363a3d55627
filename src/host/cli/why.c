#include "host/why/why.h"

#include "host/cli/asking.h"
#include "host/cli/commands.h"
#include "host/cli/flags.h"

#include <getopt.h>

enum { FLAG_HTML = FIRST_OWN_ASKING_FLAG };

static const struct flag flags[] = {
    {ASKING_JSON, "json", NULL, "print one JSON object"},
    {FLAG_HTML, "html", "FILE", "also write one page, with the source and values at each step"},
    {'p', "onprocess", "PID|COMMAND", "explain the end of that process (the one that failed)"},
    {'j', "jobs", "N", "use this many cores (all)"},
    {ASKING_NO_SAVED_STATES, "no-saved-states", NULL, "use no saved state or earlier answer, and keep none"},
    FLAG_HEADING("Where an expression is meant"),
    {ASKING_AT, "at", "MOMENT", "at that moment (the failure, or else the end)"},
    {ASKING_THREAD, "thread", "TID", "in that thread (the one that runs)"},
    {ASKING_FRAME, "frame", "N", "in that frame (the innermost that has its names)"},
    {0},
};

static int run(int count, char **words, const struct global_options *global) {
    (void)global;
    struct asking asking;
    bool is_valid = asking_begin(&asking);
    for (int flag; is_valid && (flag = flags_next(count, words)) != FLAGS_END;) {
        asking.question.page = flag == FLAG_HTML ? optarg : asking.question.page;
        is_valid = flag == FLAG_HTML || asking_take_flag(&asking, flag);
    }
    return is_valid ? asking_ask(&asking, &why_verb, words + optind) : EXIT_USAGE;
}

static const struct example examples[] = {
    {"reprise why", "from the latest trace's crash, hang or exit status to its cause"},
    {"reprise why 'conn->peer'", "where that value came from"},
    {"reprise why --at 4711:1432.7235", "explain the Python exception of a row of `ask exceptions`"},
    {"reprise why --html crash.html", "write a page to attach to a bug report"},
    {0},
};

COMMAND(
    "why", .rank = 21, .operands = "[EXPRESSION] [TRACE]", .summary = "trace a failure back to its cause",
    .description =
        "Finds the process that failed in a trace, by default the latest, and follows the failure back.\n"
        "Each step is a fact that replay showed, with a moment at which `reprise replay --at` opens gdb.\n"
        "If the facts prove no cause, it is `unknown`. With an expression, it follows that value instead.",
    .flags = flags, .examples = examples, .run = run);
