#include "host/ask/verbs.h"
#include "host/base/report.h"
#include "host/base/suggest.h"
#include "host/cli/asking.h"
#include "host/cli/commands.h"
#include "host/cli/flags.h"
#include "host/mcp/server.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

enum { FLAG_MCP = FIRST_OWN_ASKING_FLAG, FLAG_ALLOW_RUN };

static const struct flag flags[] = {
    {ASKING_JSON, "json", NULL, "print JSON: an array with a row on each line, or one object"},
    {'j', "jobs", "N", "use this many cores (all)"},
    {ASKING_NO_SAVED_STATES, "no-saved-states", NULL, "use no saved state or earlier answer, and keep none"},
    {ASKING_SYSTEM, "system", NULL, "look into the distribution's libraries too"},
    {ASKING_NATIVE, "native", NULL, "ask about a Python interpreter's C, and not the Python that it runs"},
    FLAG_HEADING("Which rows"),
    {'p', "onprocess", "PID|COMMAND", "only those of that process"},
    {ASKING_FROM, "from", "MOMENT", "none before that moment"},
    {ASKING_TO, "to", "MOMENT", "none after it"},
    {ASKING_LIMIT, "limit", "N", "only the first N rows or frames; of a profile, the heaviest"},
    {ASKING_IF, "if", "EXPRESSION", "only where that is true"},
    {'e', "expression", "EXPRESSION", "with log or calls: a value to show; give as many as you like"},
    {ASKING_NAME, "name", "NAME", "with syscalls or exceptions: only that one, or those of a list"},
    {ASKING_PATH, "path", "FILE", "with syscalls or coverage: only what concerns that file"},
    FLAG_HEADING("Where an expression is meant"),
    {ASKING_AT, "at", "MOMENT", "at that moment (the failure, or else the end)"},
    {ASKING_THREAD, "thread", "TID", "in that thread (the one that runs)"},
    {ASKING_FRAME, "frame", "N", "in that frame (the innermost that has its names)"},
    FLAG_HEADING("Other answers"),
    {ASKING_LEAKS, "leaks", NULL, "with heap: the blocks that nothing points to at exit"},
    {ASKING_CALLGRIND, "callgrind", NULL, "with profile: for KCachegrind and callgrind_annotate"},
    {ASKING_PERFETTO, "perfetto", NULL, "with profile: for the Perfetto viewer"},
    FLAG_HEADING("For coding agents"),
    {FLAG_MCP, "mcp", NULL, "serve every question by the Model Context Protocol, on stdin and stdout"},
    {FLAG_ALLOW_RUN, "allow-run", NULL, "with --mcp: offer `record` and `hunt` too, which run any program"},
    {0},
};

static const struct verb *find_verb(const char *word) {
    if (word == NULL) {
        report("say what to ask, as in `reprise ask calls FUNCTION`; see `reprise ask --help`");
        return NULL;
    }
    struct suggestion suggestion = {.typed = word};
    for (const struct verb *const *verb = ask_verbs; *verb != NULL; verb++) {
        if (strcmp((*verb)->name, word) == 0) {
            return *verb;
        }
        suggestion_consider(&suggestion, (*verb)->name);
    }
    if (registry_find(word) != NULL) {
        report("`%s` is a command of its own; run `reprise %s`", word, word);
    } else if (suggestion.best != NULL) {
        report("there is no question '%s'; did you mean `%s`?", word, suggestion.best);
    } else {
        report("there is no question '%s'; see `reprise ask --help`", word);
    }
    return NULL;
}

static int run(int count, char **words, const struct global_options *global) {
    (void)global;
    struct asking asking;
    bool serves = false;
    bool allows_run = false;
    bool is_valid = asking_begin(&asking);
    for (int flag; is_valid && (flag = flags_next(count, words)) != FLAGS_END;) {
        serves |= flag == FLAG_MCP;
        allows_run |= flag == FLAG_ALLOW_RUN;
        is_valid = flag == FLAG_MCP || flag == FLAG_ALLOW_RUN || asking_take_flag(&asking, flag);
    }
    if (is_valid && serves && count == 2 + allows_run) {
        return mcp_serve(allows_run);
    }
    if (is_valid && (serves || allows_run)) {
        report("--mcp takes its questions from stdin, and goes with no flag but --allow-run; see `reprise "
               "ask --help`");
        is_valid = false;
    }
    const struct verb *verb = is_valid ? find_verb(words[optind]) : NULL;
    if (verb == NULL) {
        free(asking.question.expressions.items);
        return EXIT_USAGE;
    }
    return asking_ask(&asking, verb, words + optind + 1);
}

static const struct example examples[] = {
    {"reprise ask calls 'parse_*' --if 'size > 100'",
     "every call of those functions, with arguments and results"},
    {"reprise ask log server.c:88 -e fd -e 'conn->state'", "a print statement, added after the fact"},
    {"reprise ask writes 'conn->peer'", "every change to those bytes, and who made it"},
    {"reprise ask stack", "all threads and their variables, at the failure"},
    {"reprise ask print '*conn' --at 4711:83.1204", "a value, at a moment that another answer gave"},
    {"reprise ask syscalls --path /etc/hosts", "what strace would have shown"},
    {"reprise ask heap conn", "where the block at that address was allocated and freed"},
    {"reprise ask heap --leaks", "the blocks that were lost, by the stack that made them"},
    {"reprise ask exceptions", "every exception that Python raised, and where it was caught"},
    {"reprise ask coverage > run.info", "how often each line ran, as an lcov file"},
    {"reprise ask profile | flamegraph.pl > run.svg", "exact instruction counts, as folded stacks"},
    {0},
};

COMMAND("ask", .rank = 22, .operands = "VERB [QUESTION] [TRACE]",
        .summary = "answer a question about a whole run",
        .description =
            "Replays a trace, by default the latest, and answers for all of it. VERB is `calls`, `log`, "
            "`writes`,\n"
            "`stack`, `print`, `syscalls`, `heap`, `coverage`, `profile` or, for Python, `exceptions`. Each "
            "row has a\n"
            "moment, at which `reprise replay --at` opens gdb. What an answer lacks is said on stderr.",
        .flags = flags, .examples = examples, .run = run);
