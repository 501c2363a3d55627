#include <errno.h>
#include <sched.h>
#include <sysexits.h>

#include "core/channel/tables.h"
#include "host/aim/aimer.h"
#include "host/cli/explaining.h"
#include "host/cli/recording_flags.h"
#include "host/hunt/findings.h"
#include "host/process/dying.h"
#include "host/record/supervisor/chaos.h"

#define EXIT_RUN_FAILED 1
#define DEFAULT_RUNS 1000
#define DEFAULT_TIME_LIMIT (60 * SECOND)
#define MOST_RUNS 1000000000000
#define MOST_JOBS 1024
#define SHORTEST_TIME_LIMIT_SECONDS 0.001
#define LONGEST_TIME_LIMIT_SECONDS 1e7

enum {
    FLAG_RUNS = FIRST_OWN_FLAG,
    FLAG_SEEDS,
    FLAG_TIMEOUT,
    FLAG_FAIL_ON,
    FLAG_MINIMIZE,
    FLAG_AIM,
    FLAG_NO_AIM,
    FLAG_NO_WHY,
    FLAG_JSON
};

static const struct flag flags[] = {
    {FLAG_RUNS, "runs", "N", "give up after N runs (1000, or one for each of --seeds)"},
    {FLAG_SEEDS, "seeds", "A..B", "use the seeds from A to B, and not random ones"},
    {'j', "jobs", "J", "have J runs going at once (one for each core)"},
    {FLAG_TIMEOUT, "timeout", "SECONDS", "a run that lasts so long has failed (60)"},
    {FLAG_FAIL_ON, "fail-on", "REGEX", "a run that prints a matching line has failed; may be repeated"},
    {FLAG_MINIMIZE, "minimize", NULL, "reduce the failure to its fewest forced switches, and print them"},
    {FLAG_AIM, "aim", "FILE:LINE", "hold threads at this line before all others; may be repeated"},
    {FLAG_NO_AIM, "no-aim", NULL, "learn nothing from earlier runs, and leave each to chaos"},
    {'o', "output-trace-dir", "DIR", "put the failing run's trace in DIR, which must not exist"},
    {FLAG_NO_WHY, "no-why", NULL, "do not trace the failure to its cause, as `reprise why` does"},
    {FLAG_JSON, "json", NULL, "print the result as JSON"},
    RECORDING_FLAGS,
    {0},
};

struct request {
    struct hunt_options hunt;
    uint64_t seed_count; /* 0 without --seeds */
    bool prints_json;
    bool omits_why;
    bool is_unaimed;
    struct asked_lines asked;
};

static bool parse_digits(const char *text, const char *stop, uint64_t *number) {
    char *end;
    errno = 0;
    *number = strtoul(text, &end, 10);
    return *text >= '0' && *text <= '9' && end == stop && errno == 0 && *number <= LARGEST_SEED;
}

static bool parse_seeds(const char *text, struct request *request) {
    const char *dots = strstr(text, "..");
    uint64_t last = 0;
    if (dots == NULL || !parse_digits(text, dots, &request->hunt.first_seed) ||
        !parse_digits(dots + strlen(".."), text + strlen(text), &last) || last < request->hunt.first_seed) {
        report("--seeds takes a range such as 1..500, which does not run backwards or beyond %lu, not '%s'",
               LARGEST_SEED, text);
        return false;
    }
    request->seed_count = last - request->hunt.first_seed + 1;
    return true;
}

static bool parse_time_limit(const char *text, uint64_t *limit) {
    char *end;
    double seconds = strtod(text, &end);
    if (*end != '\0' || !(seconds >= SHORTEST_TIME_LIMIT_SECONDS && seconds <= LONGEST_TIME_LIMIT_SECONDS)) {
        report("--timeout takes a number of seconds from %g to %.0f, not '%s'", SHORTEST_TIME_LIMIT_SECONDS,
               LONGEST_TIME_LIMIT_SECONDS, text);
        return false;
    }
    *limit = (uint64_t)(seconds * (double)SECOND);
    return true;
}

static bool add_pattern(const char *text, struct run_plan *plan) {
    regex_t pattern;
    int error = regcomp(&pattern, text, REG_EXTENDED | REG_NOSUB);
    if (error != 0) {
        char reason[128];
        regerror(error, &pattern, reason, sizeof reason);
        report("--fail-on takes an extended regular expression, not '%s': %s", text, reason);
        return false;
    }
    VECTOR_PUSH(&plan->patterns, pattern);
    if (*text == '\0') {
        report("--fail-on was given an empty pattern, which every line would match");
    }
    return *text != '\0';
}

static bool add_line(const char *text, struct asked_lines *asked) {
    const char *colon = strrchr(text, ':');
    uint64_t line = 0;
    if (colon == NULL || colon == text || !parse_digits(colon + 1, text + strlen(text), &line) || line == 0 ||
        line > UINT32_MAX) {
        report("--aim takes a place such as queue.c:42, not '%s'", text);
        return false;
    }
    if (asked->count == MAX_ASKED_LINES) {
        report("--aim can be given %d times at most", MAX_ASKED_LINES);
        return false;
    }
    asked->items[asked->count++] =
        (struct source_line){heap_format("%.*s", (int)(colon - text), text), (uint32_t)line};
    return true;
}

static bool apply_flag(int flag, struct request *request) {
    struct hunt_options *hunt = &request->hunt;
    uint64_t number = 0;
    bool is_valid = true;
    switch (flag) {
    case FLAG_RUNS:
        return flags_parse_number("--runs", optarg, 1, MOST_RUNS, &hunt->runs);
    case FLAG_SEEDS:
        return parse_seeds(optarg, request);
    case 'j':
        is_valid = flags_parse_number("--jobs", optarg, 1, MOST_JOBS, &number);
        hunt->jobs = (uint32_t)number;
        return is_valid;
    case FLAG_TIMEOUT:
        return parse_time_limit(optarg, &hunt->plan.recording.time_limit);
    case FLAG_FAIL_ON:
        return add_pattern(optarg, &hunt->plan);
    case 'o':
        hunt->output = optarg;
        return true;
    case FLAG_NO_WHY:
        request->omits_why = true;
        return true;
    case FLAG_MINIMIZE:
        hunt->minimizes = true;
        return true;
    case FLAG_AIM:
        return add_line(optarg, &request->asked);
    case FLAG_NO_AIM:
        request->is_unaimed = true;
        return true;
    case FLAG_JSON:
        request->prints_json = true;
        return true;
    default:
        return recording_flags_apply(flag, &hunt->plan.recording);
    }
}

static uint32_t count_cores(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint32_t)CPU_COUNT(&cores) : 1;
}

static void fill_in_defaults(struct request *request) {
    struct hunt_options *hunt = &request->hunt;
    if (request->seed_count == 0) {
        hunt->first_seed = chaos_pick_seed();
        hunt->runs = hunt->runs == 0 ? DEFAULT_RUNS : hunt->runs;
    } else {
        hunt->runs = hunt->runs == 0 ? request->seed_count : min_u64(hunt->runs, request->seed_count);
    }
    hunt->jobs = hunt->jobs == 0 ? count_cores() : hunt->jobs;
}

static bool check_aiming(struct request *request) {
    request->is_unaimed |= (request->hunt.plan.recording.runtime_options & OPTION_NO_BREAKPOINTS) != 0;
    if (request->is_unaimed && (request->hunt.minimizes || request->asked.count > 0)) {
        report("--minimize and --aim need aimed runs; leave out --no-aim and --without breakpoints");
        return false;
    }
    return true;
}

static int hunt_with_guide(const struct request *request, struct hunt_result *result) {
    struct aimer *aimer = aimer_open(&request->asked);
    if (aimer == NULL) {
        return failure_report(EX_OSERR);
    }
    const struct guide guide = {aimer, aimer_study, aimer_adopt, aimer_plan, aimer_locate};
    struct hunt_options options = request->hunt;
    options.guide = request->is_unaimed ? NULL : &guide;
    const int status = hunt_run(&options, result);
    aimer_close(aimer);
    return status;
}

static int parse_and_hunt(int count, char **words, struct request *request) {
    for (int flag; (flag = flags_next(count, words)) != FLAGS_END;) {
        if (!apply_flag(flag, request)) {
            return EXIT_USAGE;
        }
    }
    if (!recording_flags_take_command(count, words, &request->hunt.plan.recording) ||
        !check_aiming(request)) {
        return EXIT_USAGE;
    }
    fill_in_defaults(request);
    struct hunt_result result = {0};
    int status = hunt_with_guide(request, &result);
    if (status != 0) {
        return status;
    }
    (request->prints_json ? findings_print_json : findings_print)(
        &request->hunt, &result, request->omits_why || result.interruption != 0 ? NULL : explaining_ask);
    fflush(stdout);
    status = result.trace == NULL ? 0 : EXIT_RUN_FAILED;
    free(result.trace);
    schedule_free(&result.schedule);
    return result.interruption == 0 ? status : dying_of_signal(result.interruption);
}

static int run(int count, char **words, const struct global_options *global) {
    (void)global;
    struct request request = {.hunt.plan.recording = recording_defaults()};
    struct run_plan *plan = &request.hunt.plan;
    plan->recording.runtime_options |= OPTION_CHAOS;
    plan->recording.time_limit = DEFAULT_TIME_LIMIT;
    int status = parse_and_hunt(count, words, &request);
    VECTOR_EACH(pattern, &plan->patterns) {
        regfree(pattern);
    }
    for (size_t index = 0; index < request.asked.count; index++) {
        free(request.asked.items[index].file);
    }
    free(plan->patterns.items);
    free(plan->recording.environment.items);
    return status;
}

static const struct example examples[] = {
    {"reprise hunt ./flaky-test", "record a test until it fails, and keep that trace"},
    {"reprise hunt --timeout 5 --fail-on '^ERROR' ./server-test", "count a hang or an error message too"},
    {"reprise hunt --minimize ./flaky-test", "also print the switches of threads that make it fail"},
    {"reprise hunt --aim queue.c:42 ./flaky-test", "check a fix, by holding threads where the bug was"},
    {"reprise hunt --seeds 1..500 -o failure ./flaky-test", "do one machine's share of a larger hunt"},
    {0},
};

COMMAND("hunt", .rank = 30, .operands = "COMMAND [ARGUMENT...]",
        .summary = "record a flaky command under chaos until it fails",
        .description =
            "Records a command again and again under chaos scheduling, until a run exits with a status\n"
            "other than 0, dies of a signal, times out or prints a given pattern. Keeps that run's trace\n"
            "alone. It studies the runs that pass, and aims later ones at where their threads conflict.\n"
            "Exits with 0 if no run failed, and with 1 if one did.",
        .flags = flags, .examples = examples, .order = OPERANDS_END_FLAGS, .run = run);
