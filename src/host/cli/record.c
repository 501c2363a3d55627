#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/channel/arena.h"
#include "host/cli/commands.h"
#include "host/record/recording.h"

#define DEFAULT_TIME_SLICE (4 * MILLISECOND)
#define MOST_CORES 64 /* what the kernel's smallest affinity mask holds */
#define SHORTEST_SLICE_MICROSECONDS 20
#define LONGEST_SLICE_MICROSECONDS 60000000

enum {
    FLAG_AUDIT = FIRST_LONG_FLAG,
    FLAG_CORES,
    FLAG_NO_AVX_512,
    FLAG_TIME_SLICE,
    FLAG_WITHOUT,
    FLAG_NO_EFFECT
};

static const struct flag flags[] = {
    {'o', "output-trace-dir", "DIR", "put the trace in DIR, which must not exist"},
    {'p', "print-trace-dir", "FD", "write the trace's path to a descriptor"},
    {'v', "env", "NAME=VALUE", "add to the program's environment"},
    {'w', "wait", NULL, "record until every descendant has ended"},
    FLAG_HEADING("The machine that the program sees"),
    {FLAG_CORES, "num-cores", "N", "tell the program that it may use N cores"},
    {FLAG_NO_AVX_512, "disable-avx-512", NULL, "hide AVX-512 from the program"},
    FLAG_HEADING("How it is recorded"),
    {'n', "no-syscall-buffer", NULL, "patch no syscall sites, so that every call traps"},
    {FLAG_AUDIT, "audit", NULL, "hash all writable memory at every event, for replay to check"},
    {FLAG_TIME_SLICE, "time-slice", "MICROSECONDS", "how long a thread runs while others wait (4000)"},
    {FLAG_WITHOUT, "without", "pagemap-scan", "behave as on a kernel before Linux 6.7"},
    {FLAG_NO_EFFECT, "no-file-cloning", NULL, "accepted for rr's sake"},
    {FLAG_NO_EFFECT, "no-read-cloning", NULL, "likewise"},
    {0},
};

static bool apply_flag(int flag, struct recording_options *options) {
    uint64_t number = 0;
    bool is_valid = true;
    switch (flag) {
    case 'o':
        options->output = optarg;
        break;
    case 'p':
        is_valid = flags_parse_number("--print-trace-dir", optarg, 0, INT32_MAX, &number);
        options->print_descriptor = (int)number;
        break;
    case 'v':
        VECTOR_PUSH(&options->environment, optarg);
        if (strchr(optarg, '=') == NULL || *optarg == '=') {
            report("--env takes NAME=VALUE, not '%s'", optarg);
            is_valid = false;
        }
        break;
    case 'w':
        options->waits_for_all = true;
        break;
    case 'n':
        options->runtime_options |= OPTION_NO_PATCHING;
        break;
    case FLAG_CORES:
        is_valid = flags_parse_number("--num-cores", optarg, 1, MOST_CORES, &number);
        options->shown_cores = (uint32_t)number;
        break;
    case FLAG_NO_AVX_512:
        options->runtime_options |= OPTION_NO_AVX_512;
        break;
    case FLAG_AUDIT:
        options->runtime_options |= OPTION_AUDIT;
        break;
    case FLAG_TIME_SLICE:
        is_valid = flags_parse_number("--time-slice", optarg, SHORTEST_SLICE_MICROSECONDS,
                                      LONGEST_SLICE_MICROSECONDS, &number);
        options->time_slice = number * MICROSECOND;
        break;
    case FLAG_WITHOUT:
        options->runtime_options |= OPTION_NO_PAGEMAP_SCAN;
        if (strcmp(optarg, "pagemap-scan") != 0) {
            report("--without takes pagemap-scan, not '%s'", optarg);
            is_valid = false;
        }
        break;
    default:
        is_valid = flag == FLAG_NO_EFFECT;
    }
    return is_valid;
}

/* Ends as the program did. Its core dump is the one that matters, and ours must not replace it. */
static int die_of(int number) {
    const struct kernel_sigaction by_default = {0};
    const uint64_t set = SIGNAL_BIT(number);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    sys(SYS_rt_sigaction, number, &by_default, NULL, sizeof set);
    sys(SYS_rt_sigprocmask, SIG_UNBLOCK, &set, NULL, sizeof set);
    kill(getpid(), number);
    return 128 + number;
}

static int parse_and_record(int count, char **words, struct recording_options *options) {
    for (int flag; (flag = flags_next(count, words)) != FLAGS_END;) {
        if (!apply_flag(flag, options)) {
            return EXIT_USAGE;
        }
    }
    if (optind == count) {
        report("record needs a command to run; see `reprise record --help`");
        return EXIT_USAGE;
    }
    options->command = words + optind;
    int status = recording_run(options);
    return status >= 0 ? status : die_of(-status);
}

static int run(int count, char **words, const struct global_options *global) {
    (void)global;
    struct recording_options options = {.print_descriptor = -1, .time_slice = DEFAULT_TIME_SLICE};
    int status = parse_and_record(count, words, &options);
    free(options.environment.items);
    return status;
}

static const struct example examples[] = {
    {"reprise record ./server --port 8080", "record a command, into the usual place"},
    {"reprise record -o trace make check", "record a command and all that it starts, into ./trace"},
    {0},
};

COMMAND("record", .rank = 10, .operands = "COMMAND [ARGUMENT...]", .summary = "run a command and record it",
        .description = "Runs a command, records it and its descendants, and ends as the command did.",
        .flags = flags, .examples = examples, .order = OPERANDS_END_FLAGS, .run = run);
