#include "host/cli/commands.h"
#include "host/replay/autopilot.h"

int command_replay(int count, char **words, const struct global_options *global) {
    static const struct option names[] = {
        {"autopilot", no_argument, NULL, 'a'}, {"no-redirect-output", no_argument, NULL, 'q'}, {0}};
    struct echo_options echo = {.marks_output = global->marks_output};
    for (int flag; (flag = flags_next(count, words, ":aq", names)) != -1;) {
        if (flag == '?') {
            return EXIT_USAGE;
        }
        echo.is_quiet |= flag == 'q';
    }
    struct trace *trace = trace_open(words[optind]);
    if (trace == NULL) {
        return failure_report(EX_DATAERR);
    }
    bool is_exact = autopilot_run(trace, echo);
    trace_close(trace);
    return is_exact ? 0 : failure_report(EX_DATAERR);
}
