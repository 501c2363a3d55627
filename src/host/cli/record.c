#include "core/channel/tables.h"
#include "host/cli/explaining.h"
#include "host/cli/quantities.h"
#include "host/cli/recording_flags.h"
#include "host/process/dying.h"
#include "host/record/supervisor/chaos.h"

#define SHORTEST_SLICE_MICROSECONDS 20
#define LONGEST_SLICE_MICROSECONDS 60000000
#define NO_SEED UINT64_MAX

enum {
    FLAG_KEEP_ON_FAILURE = FIRST_OWN_FLAG,
    FLAG_SEED,
    FLAG_KEEP_LAST,
    FLAG_SNAPSHOT_INTERVAL,
    FLAG_NO_SNAPSHOTS,
    FLAG_ATTACH,
    FLAG_DURATION,
    FLAG_AUDIT,
    FLAG_TIME_SLICE,
    FLAG_COPY_FILES,
    FLAG_COPY_READS,
    FLAG_SYSCALL_BUFFER_SIZE
};

static const struct flag flags[] = {
    {'o', "output-trace-dir", "DIR", "put the trace in DIR, which must not exist"},
    {'p', "print-trace-dir", "FD", "write the trace's path to a descriptor"},
    {FLAG_KEEP_ON_FAILURE, "keep-on-failure", NULL, "remove the trace if the command succeeds"},
    {FLAG_ATTACH, "attach", "PID", "record a running process, until Ctrl-C or SIGTERM"},
    {FLAG_DURATION, "duration", "SECONDS", "with --attach, detach after this long"},
    {FLAG_KEEP_LAST, "keep-last", "SIZE|TIME", "keep only the last stretch, such as 64M, 2G or 30s"},
    {FLAG_SNAPSHOT_INTERVAL, "snapshot-interval", "TIME",
     "take snapshots, for a replay to begin at, this often"},
    {FLAG_NO_SNAPSHOTS, "no-snapshots", NULL, "take no snapshots, however long the run"},
    {'h', "chaos", NULL, "vary the schedule at random, to bring out races"},
    {FLAG_SEED, "seed", "N", "with --chaos, take the random choices from N"},
    RECORDING_FLAGS,
    {FLAG_AUDIT, "audit", NULL, "hash all writable memory at every event, for replay to check"},
    {FLAG_TIME_SLICE, "time-slice", "MICROSECONDS", "how long a thread runs while others wait (4000)"},
    {FLAG_COPY_FILES, "no-file-cloning", NULL, "copy mapped files, even where their blocks could be shared"},
    {FLAG_COPY_READS, "no-read-cloning", NULL, "copy large reads likewise"},
    {'c', "num-cpu-ticks", "N", "accepted for rr's sake, and has no effect; see --time-slice"},
    {FLAG_SYSCALL_BUFFER_SIZE, "syscall-buffer-size", "KIB", "accepted for rr's sake, and has no effect"},
    {0},
};

static bool ignore_number(const char *flag, const char *reason) {
    if (!flags_parse_number(flag, optarg, 1, INT64_MAX, &(uint64_t){0})) {
        return false;
    }
    report("%s has no effect: %s", flag, reason);
    return true;
}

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
    case FLAG_KEEP_ON_FAILURE:
        options->keeps_only_failure = true;
        break;
    case FLAG_KEEP_LAST:
        is_valid = quantities_parse_keep(optarg, &options->keep);
        break;
    case FLAG_ATTACH:
        is_valid = flags_parse_number("--attach", optarg, 1, INT32_MAX, &number);
        options->attach_to = (pid_t)number;
        break;
    case FLAG_DURATION:
        is_valid = quantities_parse_time("--duration", optarg, &options->duration);
        break;
    case FLAG_SNAPSHOT_INTERVAL:
        is_valid = quantities_parse_time("--snapshot-interval", optarg, &options->keep.snapshot_interval);
        break;
    case FLAG_NO_SNAPSHOTS:
        options->avoids_snapshots = true;
        break;
    case 'h':
        options->runtime_options |= OPTION_CHAOS;
        break;
    case FLAG_SEED:
        is_valid = flags_parse_number("--seed", optarg, 0, LARGEST_SEED, &options->seed);
        break;
    case FLAG_AUDIT:
        options->runtime_options |= OPTION_AUDIT;
        break;
    case FLAG_TIME_SLICE:
        is_valid = flags_parse_number("--time-slice", optarg, SHORTEST_SLICE_MICROSECONDS,
                                      LONGEST_SLICE_MICROSECONDS, &number);
        options->time_slice = number * MICROSECOND;
        break;
    case FLAG_COPY_FILES:
        options->copies_files = true;
        break;
    case FLAG_COPY_READS:
        options->copies_reads = true;
        break;
    case 'c':
        is_valid =
            ignore_number("-c", "nothing counts ticks while recording; --time-slice sets a thread's turn");
        break;
    case FLAG_SYSCALL_BUFFER_SIZE:
        is_valid = ignore_number("--syscall-buffer-size", "syscalls go straight into a ring of fixed size");
        break;
    default:
        is_valid = recording_flags_apply(flag, options);
    }
    return is_valid;
}

static bool settle_seed(struct recording_options *options) {
    if (options->seed == NO_SEED) {
        options->seed = chaos_pick_seed();
    } else if (!(options->runtime_options & OPTION_CHAOS)) {
        report("--seed has a meaning only under chaos scheduling; add --chaos");
        return false;
    }
    return true;
}

static bool check_combination(const struct recording_options *options, bool has_command) {
    bool drops = keep_is_limited(options->keep);
    bool needs_snapshots = drops || options->keep.snapshot_interval != 0;
    if (options->avoids_snapshots && needs_snapshots) {
        return failure("--keep-last and --snapshot-interval need snapshots; give them no --no-snapshots");
    }
    if ((options->runtime_options & OPTION_CHAOS) && (options->attach_to != 0 || needs_snapshots)) {
        return failure("--chaos is for whole runs of tests; give it no --attach or --keep-last, nor "
                       "--snapshot-interval");
    }
    if (options->attach_to == 0) {
        return options->duration == 0 ||
               failure("--duration says when to detach; add --attach, or end the command with `timeout`");
    }
    if (has_command) {
        return failure("--attach records a process that is running already; give it no command");
    }
    return (options->environment.count == 0 && options->shown_cores == 0 &&
            options->cpu_level == LEVEL_OF_THIS_CPU && !(options->runtime_options & OPTION_NO_AVX_512)) ||
           failure("a running process has seen its environment and its machine; give --attach no --env, "
                   "--num-cores, --cpu or --disable-avx-512");
}

static int parse_and_record(int count, char **words, struct recording_options *options) {
    for (int flag; (flag = flags_next(count, words)) != FLAGS_END;) {
        if (!apply_flag(flag, options)) {
            return EXIT_USAGE;
        }
    }
    if (!check_combination(options, optind < count)) {
        return failure_report(EXIT_USAGE);
    }
    if ((options->attach_to == 0 && !recording_flags_take_command(count, words, options)) ||
        !settle_seed(options)) {
        return EXIT_USAGE;
    }
    int status = recording_run(options).status;
    return status >= 0 ? status : dying_of_signal(-status);
}

static int run(int count, char **words, const struct global_options *global) {
    (void)global;
    struct recording_options options = recording_defaults();
    options.seed = NO_SEED;
    options.tell_of_failure = explaining_suggest;
    int status = parse_and_record(count, words, &options);
    free(options.environment.items);
    return status;
}

static const struct example examples[] = {
    {"reprise record ./server --port 8080", "record a command, into the usual place"},
    {"reprise record -o trace make check", "record a command and all that it starts, into ./trace"},
    {"reprise record --chaos --keep-on-failure ./test",
     "shake a test's threads, and keep the trace if it fails"},
    {"reprise record --attach 4321 --duration 10", "record ten seconds of a running process"},
    {"reprise record --keep-last 256M ./server",
     "run a service for ever, and keep the stretch before it ends"},
    {0},
};

COMMAND("record", .rank = 10, .operands = "COMMAND [ARGUMENT...]", .summary = "run a command and record it",
        .description = "Runs a command, records it and its descendants, and ends as the command did. With "
                       "--attach it\nrecords a running process instead, and leaves it running.",
        .flags = flags, .examples = examples, .order = OPERANDS_END_FLAGS, .run = run);
