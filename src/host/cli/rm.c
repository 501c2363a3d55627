#include "host/base/directory.h"
#include "host/cli/commands.h"
#include "host/library/catalog.h"
#include "host/library/moving.h"
#include "host/replay/states/directories.h"
#include "host/trace/file_store.h"

static const struct flag flags[] = {
    {'f', "force", NULL, "even if it is still being recorded, or too damaged to be known for a trace"},
    {0},
};

/* All the names are looked up first, since removing one trace changes what `latest-trace` means. */
static int remove_traces(char **names, bool is_forced) {
    int status = 0;
    struct name_list paths = {0};
    for (; *names != NULL; names++) {
        char *path = moving_find(*names, is_forced);
        if (path == NULL) {
            status = failure_report(EX_DATAERR);
        } else {
            VECTOR_PUSH(&paths, path);
        }
    }
    VECTOR_EACH(path, &paths) {
        status = catalog_remove(*path) ? status : failure_report(EX_IOERR);
    }
    if (paths.count > 0) {
        file_store_prune(0);
        state_directories_prune(NULL);
    }
    name_list_free(&paths);
    return status;
}

static int run(int count, char **words, const struct global_options *global) {
    (void)global;
    bool is_forced = false;
    for (int flag; (flag = flags_next(count, words)) != FLAGS_END; is_forced = true) {
        if (flag == FLAG_INVALID) {
            return EXIT_USAGE;
        }
    }
    if (optind == count) {
        report("name the traces to remove; `reprise ls` lists them");
        return EXIT_USAGE;
    }
    return remove_traces(words + optind, is_forced);
}

static const struct example examples[] = {
    {"reprise rm make-0 make-1", "remove two traces"},
    {"reprise rm latest-trace", "remove the latest, and make the one before it the latest"},
    {0},
};

COMMAND(
    "rm", .rank = 90, .operands = "TRACE...", .summary = "remove traces",
    .description = "Removes traces, and frees the copies of programs and libraries that no other trace uses.",
    .flags = flags, .examples = examples, .run = run);
