#include "host/library/pack.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "host/cli/commands.h"
#include "host/library/locations.h"
#include "host/library/verify.h"
#include "host/symbols/build_gathering.h"

enum { FLAG_DEBUG_DIRECTORY = FIRST_LONG_FLAG, FLAG_NO_SOURCES };

static const struct flag flags[] = {
    {'o', "output", "FILE.tar.zst",
     "write one file, which every command accepts, and leave the trace as it is"},
    {FLAG_DEBUG_DIRECTORY, "debug-dir", "DIR", "look for debug files here as well as in " DEBUG_SYSTEM_ROOT},
    {FLAG_NO_SOURCES, "no-sources", NULL, "add no source files"},
    {0},
};

struct pack_options {
    const char *output;
    struct name_list roots;
    bool leaves_out_sources;
};

static bool check_trace(struct trace *trace, const struct pack_options *options) {
    if (trace_is_being_recorded(trace->directory)) {
        return failure("%s is still being recorded; wait for it to end", trace->path);
    }
    if (trace->unpacked.path != NULL && options->output == NULL) {
        return failure("%s is packed already; to add debug files, give -o a new name", trace->path);
    }
    struct verification found;
    if (!verify_trace(trace, &found)) {
        return false;
    }
    if (!trace_check_complete(trace)) {
        report("%s; packing what there is", failure_text());
    }
    return true;
}

static int write_pack(struct pack *pack, const struct gathered_files *gathered, const char *output) {
    pack->build_files = (struct file_view){gathered->whole.items, gathered->whole.count};
    if (!(output == NULL ? pack_write_in_place(pack) : pack_write_archive(pack, output))) {
        return failure_report(EX_CANTCREAT);
    }
    size_t count = pack->debug.files.count;
    report("packed %s, with %zu separate debug file%s", output != NULL ? output : pack->trace->path, count,
           count == 1 ? "" : "s");
    if (gathered->source_count + gathered->split_count > 0) {
        report("it has %zu source file%s and %zu .dwo file%s", gathered->source_count,
               gathered->source_count == 1 ? "" : "s", gathered->split_count,
               gathered->split_count == 1 ? "" : "s");
    }
    report("it holds the program's secrets: its environment, and all that it read or mapped; share it with "
           "care");
    return 0;
}

static int pack_trace(const char *name, const struct pack_options *options) {
    struct trace *trace = locations_open_trace(name);
    if (trace == NULL) {
        return failure_report(EX_DATAERR);
    }
    struct pack pack = {0};
    struct gathered_files gathered = {0};
    int status = check_trace(trace, options) && pack_open(&pack, trace, &options->roots) &&
                         build_gathering_run(trace, &options->roots, !options->leaves_out_sources, &gathered)
                     ? write_pack(&pack, &gathered, options->output)
                     : failure_report(EX_DATAERR);
    free(gathered.whole.items);
    pack_close(&pack);
    trace_close(trace);
    return status;
}

static bool parse_flags(int count, char **words, struct pack_options *options) {
    for (int flag; (flag = flags_next(count, words)) != FLAGS_END;) {
        if (flag == FLAG_INVALID) {
            return false;
        }
        if (flag == 'o' && (*optarg == '\0' || optarg[strlen(optarg) - 1] == '/')) {
            report("-o takes the name of a file, such as trace.tar.zst");
            return false;
        }
        if (flag == FLAG_DEBUG_DIRECTORY && access(optarg, X_OK) != 0) {
            report("cannot search %s: %s; give --debug-dir a directory", optarg, strerror(errno));
            return false;
        }
        if (flag == 'o') {
            options->output = optarg;
        } else if (flag == FLAG_NO_SOURCES) {
            options->leaves_out_sources = true;
        } else {
            VECTOR_PUSH(&options->roots, heap_format("%s", optarg));
        }
    }
    return flags_limit_operands(count, words, 1);
}

static int run(int count, char **words, const struct global_options *global) {
    (void)global;
    struct pack_options options = {0};
    int status = parse_flags(count, words, &options) ? pack_trace(words[optind], &options) : EXIT_USAGE;
    name_list_free(&options.roots);
    return status;
}

static const struct example examples[] = {
    {"reprise pack", "add debug files to the latest trace, ready for cp -r"},
    {"reprise pack -o crash.tar.zst make-3", "make one file to send"},
    {0},
};

COMMAND("pack", .rank = 80, .operands = "[TRACE]", .summary = "ready a trace for another machine",
        .description =
            "A trace already holds the programs and libraries that it needs. This checks it, and adds "
            "their separate debug files, found by build-id and debuglink, their .dwo files and their "
            "sources. A trace holds the program's "
            "secrets: its environment, and all that it read or mapped.",
        .flags = flags, .examples = examples, .run = run);
