#include "host/library/verify.h"

#include "host/base/text.h"
#include "host/cli/commands.h"
#include "host/library/locations.h"
#include "host/trace/gaps.h"

static bool verify_one(const char *name) {
    struct trace *trace = locations_open_trace(name);
    if (trace == NULL) {
        return false;
    }
    struct verification found;
    bool is_sound = verify_trace(trace, &found) &&
                    (trace_check_complete(trace) || failure("%s; what it holds is sound", failure_text()));
    if (is_sound) {
        char *path = text_make_printable(heap_format("%s", trace->path));
        printf("%s: ok (events: %lu, processes: %zu, mapped files: %zu, debug files: %zu)\n", path,
               found.event_count, trace->processes.count, trace->files.count, found.debug_file_count);
        fflush(stdout);
        free(path);
    }
    if (is_sound && !gaps_are_known(trace)) {
        report("%s is in format %u, so its gaps are unknown", trace->path, trace->format);
    }
    gaps_report(trace, is_sound ? GAP_NOTE : GAP_ALTERED);
    trace_close(trace);
    return is_sound;
}

static int run(int count, char **words, const struct global_options *global) {
    (void)global;
    if (flags_next(count, words) != FLAGS_END) {
        return EXIT_USAGE;
    }
    int status = 0;
    int index = optind;
    do {
        status = verify_one(words[index]) ? status : failure_report(EX_DATAERR);
    } while (++index < count);
    return status;
}

static const struct example examples[] = {
    {"reprise verify", "check the latest trace"},
    {"reprise verify crash.tar.zst", "check a packed trace that was sent to you"},
    {0},
};

COMMAND(
    "verify", .rank = 70, .operands = "[TRACE...]", .summary = "check a trace for damage, without running it",
    .description = "Reads all of each trace and checks it against its checksums. The exit status is 65 if "
                   "one is damaged, cut short or not a trace, and the message says which. What the recorder "
                   "refused, altered or left out is listed on stderr, and is no damage.",
    .examples = examples, .run = run);
