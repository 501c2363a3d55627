#include <stdio.h>

#include "host/cli/commands.h"
#include "host/cli/saving_flags.h"
#include "host/dap/dap.h"
#include "host/gdb/server.h"
#include "host/library/locations.h"
#include "host/replay/autopilot.h"
#include "host/trace/gaps.h"

enum {
    FLAG_AT_OUTPUT = FIRST_LONG_FLAG,
    FLAG_AT,
    FLAG_DAP,
    FLAG_FULLNAME,
    FLAG_SERVE_FILES,
    FLAG_CHECKPOINT_MEMORY,
    FLAG_NO_SAVED_STATES,
    FLAG_SAVE_EVERY
};

static const struct flag flags[] = {
    {'a', "autopilot", NULL, "replay everything, with no debugger"},
    {'q', "no-redirect-output", NULL, "do not print the program's output"},
    {'M', "mark-stdio", NULL, "prefix the output with its process and event"},
    FLAG_HEADING("Where to start"),
    {'p', "onprocess", "PID|COMMAND", "in that process, after its exec"},
    {'f', "onfork", "PID", "in that process, after its fork"},
    {'g', "goto", "EVENT", "after that event"},
    {'e', "goto-exit", NULL, "just before the process ends"},
    {FLAG_AT, "at", "MOMENT", "at a moment that `ask`, `why` or `when-moment` has printed"},
    {FLAG_AT_OUTPUT, "at-output", "TEXT", "after the first write of TEXT to stdout or stderr"},
    {FLAG_NO_SAVED_STATES, "no-saved-states", NULL,
     "get there by replaying everything: use no snapshot, and save no state to disk"},
    {FLAG_SAVE_EVERY, "save-every", "N", "save a state every N instructions, whatever that costs"},
    FLAG_HEADING("The debugger"),
    {FLAG_DAP, "dap", NULL,
     "start none, and speak the Debug Adapter Protocol to an editor on stdin and stdout"},
    {'d', "debugger", "PATH", "start this one (gdb)"},
    {'o', "debugger-option", "WORD", "pass it an argument"},
    {'x', "gdb-x", "FILE", "have it run a file of commands"},
    {'i', "interpreter", "NAME", "have it speak this interface, such as mi"},
    {FLAG_FULLNAME, "fullname", NULL, "have it print source positions for Emacs"},
    {'s', "dbgport", "PORT", "start none, and wait for one on PORT; 0 picks a port"},
    {'h', "dbghost", "HOST", "listen on this address (127.0.0.1)"},
    {'k', "keep-listening", NULL, "with -s, wait for another when it leaves"},
    {FLAG_SERVE_FILES, "serve-files", NULL,
     "send it every program and library, as one on another machine needs"},
    {FLAG_CHECKPOINT_MEMORY, "checkpoint-memory", "MIB",
     "the most that going backwards may hold (a quarter of memory, up to 4096)"},
    {0},
};

struct replay_options {
    const char *trace;
    bool is_autopilot;
    bool speaks_dap;
    struct start_request request;
    struct server_options server;
};

static bool apply_debugger_flag(int flag, struct server_options *server) {
    uint64_t number = 0;
    bool is_valid = true;
    switch (flag) {
    case 'd':
        server->launch.debugger = optarg;
        break;
    case 'x':
    case 'i':
        VECTOR_PUSH(&server->launch.arguments, flag == 'x' ? "-x" : "-i");
        VECTOR_PUSH(&server->launch.arguments, optarg);
        break;
    case 'o':
    case FLAG_FULLNAME:
        VECTOR_PUSH(&server->launch.arguments, flag == 'o' ? optarg : "--fullname");
        break;
    case 's':
        is_valid = flags_parse_number("--dbgport", optarg, 0, UINT16_MAX, &number);
        server->port = (uint16_t)number;
        server->launches_debugger = false;
        break;
    case 'h':
        server->host = optarg;
        break;
    case 'k':
        server->keeps_listening = true;
        break;
    case FLAG_SERVE_FILES:
        server->serves_files = true;
        break;
    case FLAG_CHECKPOINT_MEMORY:
        is_valid = flags_parse_number("--checkpoint-memory", optarg, 1, UINT32_MAX, &number);
        server->memory_budget = number * MIB;
        break;
    default:
        is_valid = false;
    }
    return is_valid;
}

static bool apply_flag(int flag, struct replay_options *options) {
    uint64_t pid;
    switch (flag) {
    case FLAG_OPERAND:
        if (options->trace != NULL) {
            report("unexpected argument '%s'; the debugger's go after --", optarg);
            return false;
        }
        options->trace = optarg;
        return true;
    case 'a':
        options->is_autopilot = true;
        return true;
    case FLAG_DAP:
        options->speaks_dap = true;
        return true;
    case 'q':
        options->request.echo.is_quiet = true;
        return true;
    case 'M':
        options->request.echo.marks_output = true;
        return true;
    case 'p':
    case 'f':
        options->request.process = optarg;
        options->request.starts_at_fork = flag == 'f';
        return flag == 'p' || flags_parse_number("--onfork", optarg, 1, INT32_MAX, &pid);
    case 'g':
        return flags_parse_number("--goto", optarg, 0, INT64_MAX, &options->request.event);
    case 'e':
        options->request.is_end = true;
        return true;
    case FLAG_AT:
        return moment_name_parse(optarg, &options->request.at) || failure_report(0);
    case FLAG_AT_OUTPUT:
        options->request.output = optarg;
        return true;
    case FLAG_NO_SAVED_STATES:
        options->request.saving.disk_limit = 0;
        options->request.avoids_snapshots = true;
        return true;
    case FLAG_SAVE_EVERY:
        return flags_parse_number("--save-every", optarg, 1, INT64_MAX, &options->request.saving.every);
    default:
        return apply_debugger_flag(flag, &options->server);
    }
}

static bool check_combination(const struct replay_options *options) {
    const struct start_request *request = &options->request;
    if ((request->event != 0) + request->is_end + (request->output != NULL) > 1) {
        return failure("-g, -e and --at-output each say where to start; give only one");
    }
    if (request->at.pid != 0 &&
        (request->event != 0 || request->is_end || request->output != NULL || request->process != NULL)) {
        return failure(
            "--at names the process and where to start in it; give no -p, -f, -g, -e or --at-output");
    }
    if (request->output != NULL && (*request->output == '\0' || request->process != NULL)) {
        return failure("--at-output takes some text, and finds the process by itself; give it no -p or -f");
    }
    if (options->speaks_dap && (options->is_autopilot || !options->server.launches_debugger ||
                                options->server.launch.arguments.count > 0)) {
        return failure("--dap serves an editor, with no gdb; give no -a, -s or argument for a debugger");
    }
    return !options->is_autopilot || options->server.launches_debugger ||
           failure("-a replays with no debugger, and -s waits for one; give only one");
}

static int replay_trace(struct trace *trace, struct replay_options *options) {
    enum start_outcome outcome = start_find(trace, &options->request, &options->server.start);
    if (outcome != START_FOUND) {
        return failure_report(outcome == START_NOT_FOUND ? EXIT_USAGE : EX_DATAERR);
    }
    gaps_report(trace, GAP_ALTERED);
    if (options->is_autopilot) {
        bool is_replayed = autopilot_run_and_save(trace, options->request.echo, options->request.saving);
        int status = is_replayed ? 0 : failure_report(EX_DATAERR);
        return echo_check() ? status : failure_report(is_replayed ? EX_IOERR : status);
    }
    if (options->server.launches_debugger && !launch_check(&options->server.launch)) {
        return failure_report(EX_UNAVAILABLE);
    }
    if (!trace_check_complete(trace)) {
        report("%s; debugging what there is", failure_text());
    }
    return server_run(trace, &options->server);
}

static int parse_and_replay(int count, char **words, struct replay_options *options) {
    for (int flag; (flag = flags_next(count, words)) != FLAGS_END;) {
        if (!apply_flag(flag, options)) {
            return EXIT_USAGE;
        }
    }
    for (int index = optind; index < count; index++) {
        VECTOR_PUSH(&options->server.launch.arguments, words[index]);
    }
    if (!check_combination(options)) {
        return failure_report(EXIT_USAGE);
    }
    options->request.echo.speaks_mi = !options->is_autopilot && options->server.launches_debugger &&
                                      launch_speaks_mi(&options->server.launch);
    if (options->speaks_dap) {
        return dap_serve(
            &(struct dap_options){options->trace, options->request, options->server.memory_budget});
    }
    struct trace *trace = locations_open_trace(options->trace);
    if (trace == NULL) {
        return failure_report(EX_DATAERR);
    }
    int status = replay_trace(trace, options);
    trace_close(trace);
    return status;
}

static int run(int count, char **words, const struct global_options *global) {
    struct replay_options options = {
        .request = {.echo.marks_output = global->marks_output},
        .server = {.host = "127.0.0.1", .launches_debugger = true, .launch.debugger = "gdb"}};
    int status =
        saving_flags_default(&options.request.saving) ? parse_and_replay(count, words, &options) : EXIT_USAGE;
    free(options.server.launch.arguments.items);
    return status;
}

static const struct example examples[] = {
    {"reprise replay -e", "debug the latest trace, starting from its end"},
    {"reprise replay -a trace", "run a trace again, with the same output"},
    {0},
};

COMMAND("replay", .rank = 20, .operands = "[TRACE] [-- DEBUGGER-ARGUMENT...]",
        .summary = "replay a trace, in gdb or with -a by itself",
        .description = "Opens gdb on a trace, by default the latest.", .flags = flags, .examples = examples,
        .order = OPERANDS_IN_PLACE, .run = run);
