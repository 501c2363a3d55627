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

static const char usage[] =
    "Usage: reprise record [FLAG...] COMMAND [ARGUMENT...]\n"
    "\n"
    "  -o, --output-trace-dir=DIR   put the trace in DIR, which must not exist\n"
    "  -p, --print-trace-dir=FD     write the trace's path to a descriptor\n"
    "  -v, --env=NAME=VALUE         add to the program's environment\n"
    "  -w, --wait                   record until every descendant has ended\n"
    "  -n, --no-syscall-buffer      patch no syscall sites, so that every call traps\n"
    "      --num-cores=N            tell the program that it may use N cores\n"
    "      --disable-avx-512        hide AVX-512 from the program\n"
    "      --audit                  hash all writable memory at every event, for replay to check\n"
    "      --time-slice=MICROSECONDS   how long a thread runs while others wait (4000)\n"
    "      --without=pagemap-scan   behave as on a kernel before Linux 6.7\n";

enum {
    FLAG_AUDIT = 256,
    FLAG_CORES,
    FLAG_NO_AVX_512,
    FLAG_TIME_SLICE,
    FLAG_WITHOUT,
    FLAG_NO_EFFECT,
    FLAG_HELP
};

static const struct option names[] = {
    {"output-trace-dir", required_argument, NULL, 'o'},
    {"print-trace-dir", required_argument, NULL, 'p'},
    {"env", required_argument, NULL, 'v'},
    {"wait", no_argument, NULL, 'w'},
    {"no-syscall-buffer", no_argument, NULL, 'n'},
    {"num-cores", required_argument, NULL, FLAG_CORES},
    {"disable-avx-512", no_argument, NULL, FLAG_NO_AVX_512},
    {"audit", no_argument, NULL, FLAG_AUDIT},
    {"time-slice", required_argument, NULL, FLAG_TIME_SLICE},
    {"without", required_argument, NULL, FLAG_WITHOUT},
    /* A trace never depends on a file outside it, which is all that these ask of rr. */
    {"no-file-cloning", no_argument, NULL, FLAG_NO_EFFECT},
    {"no-read-cloning", no_argument, NULL, FLAG_NO_EFFECT},
    {"help", no_argument, NULL, FLAG_HELP},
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
    for (int flag; (flag = flags_next(count, words, "+:o:p:v:wn", names)) != -1;) {
        if (flag == FLAG_HELP) {
            fputs(usage, stdout);
            return 0;
        }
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

int command_record(int count, char **words, const struct global_options *global) {
    (void)global;
    struct recording_options options = {.print_descriptor = -1, .time_slice = DEFAULT_TIME_SLICE};
    int status = parse_and_record(count, words, &options);
    free(options.environment.items);
    return status;
}
