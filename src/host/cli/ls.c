#include "core/base/sys.h"
#include "host/base/text.h"
#include "host/cli/commands.h"
#include "host/cli/describe.h"
#include "host/library/catalog.h"

#define WIDEST_NAME_COLUMN 40

enum { FLAG_JSON = FIRST_LONG_FLAG };

static const struct flag flags[] = {
    {'l', "long-listing", NULL, "add the start time, size, state and command"},
    {'t', "sort-by-age", NULL, "put the newest first, instead of sorting by name"},
    {'r', "reverse", NULL, "reverse the order"},
    {FLAG_JSON, "json", NULL, "print a JSON array"},
    {0},
};

struct listing {
    bool is_long;
    bool is_by_age;
    bool is_reversed;
    bool is_json;
    int name_width;
    struct json_list list;
};

static int compare_names(const void *left, const void *right) {
    return strverscmp(((const struct catalog_entry *)left)->name,
                      ((const struct catalog_entry *)right)->name);
}

static void print_size(uint64_t bytes) {
    static const char units[] = "KMGTPE";
    double amount = (double)bytes / (double)KIB;
    const char *unit = units;
    for (; amount >= 1000; unit++) {
        amount /= (double)KIB;
    }
    printf("%5.1f %ciB", amount, *unit);
}

/* Counts characters, which is right for all but the scripts whose letters take two columns. */
static int width_of(const char *text) {
    int width = 0;
    for (size_t left = strlen(text); left > 0; width++) {
        size_t length = max_u64(text_character_bytes(text, left), 1);
        text += length;
        left -= length;
    }
    return width;
}

static void print_row(const struct listing *listing, struct catalog_entry *entry,
                      const struct trace_process *root) {
    char start[sizeof "1970-01-01 00:00"];
    struct tm parts;
    strftime(start, sizeof start, "%F %R",
             localtime_r(&(time_t){(time_t)(entry->start_time / SECOND)}, &parts));
    int padding = listing->name_width - width_of(text_make_printable(entry->name));
    printf("%s%*s  %s  ", entry->name, padding > 0 ? padding : 0, "", start);
    print_size(entry->bytes);
    char *command = root != NULL && root->first_image != NULL ? describe_command(root->first_image) : NULL;
    printf("  %-10s  %s\n", trace_state_name(entry->state), command != NULL ? command : "-");
    free(command);
}

static json_t *describe_entry(const struct catalog_entry *entry, const struct trace_process *root) {
    return json_pack("{so so ss sb so sI so so}", "name", json_text(entry->name), "path",
                     json_text(entry->path), "state", trace_state_name(entry->state), "latest",
                     entry->is_latest, "start_time", describe_time(entry->start_time), "bytes",
                     (json_int_t)entry->bytes, "command",
                     describe_arguments(root != NULL ? root->first_image : NULL), "exit",
                     root != NULL ? describe_exit(root) : json_null());
}

static void print_entry(struct listing *listing, struct catalog_entry *entry) {
    if (!listing->is_long && !listing->is_json) {
        puts(text_make_printable(entry->name));
        return;
    }
    struct trace *trace = trace_open(entry->path);
    const struct trace_process *root = trace != NULL ? describe_root(trace) : NULL;
    if (listing->is_json) {
        json_list_add(&listing->list, describe_entry(entry, root));
    } else {
        print_row(listing, entry, root);
    }
    if (trace != NULL) {
        trace_close(trace);
    }
}

static void print_catalog(struct listing *listing, struct catalog *catalog) {
    const size_t count = catalog->entries.count;
    if (!listing->is_by_age && count > 0) {
        qsort(catalog->entries.items, count, sizeof *catalog->entries.items, compare_names);
    }
    VECTOR_EACH(entry, &catalog->entries) {
        int width = width_of(entry->name);
        if (width > listing->name_width && width <= WIDEST_NAME_COLUMN) {
            listing->name_width = width;
        }
    }
    const bool is_backwards = listing->is_by_age != listing->is_reversed; /* a catalog has the oldest first */
    for (size_t index = 0; index < count; index++) {
        print_entry(listing, &catalog->entries.items[is_backwards ? count - 1 - index : index]);
    }
    if (listing->is_json) {
        json_list_finish(&listing->list);
    }
}

static int run(int count, char **words, const struct global_options *global) {
    (void)global;
    struct listing listing = {0};
    for (int flag; (flag = flags_next(count, words)) != FLAGS_END;) {
        if (flag == FLAG_INVALID) {
            return EXIT_USAGE;
        }
        listing.is_long |= flag == 'l';
        listing.is_by_age |= flag == 't';
        listing.is_reversed |= flag == 'r';
        listing.is_json |= flag == FLAG_JSON;
    }
    if (!flags_limit_operands(count, words, 1)) {
        return EXIT_USAGE;
    }
    struct catalog catalog;
    if (!catalog_list(words[optind], &catalog)) {
        return failure_report(EX_NOINPUT);
    }
    print_catalog(&listing, &catalog);
    catalog_free(&catalog);
    return 0;
}

static const struct example examples[] = {
    {"reprise ls -lt", "list your traces, the newest first"},
    {"reprise ls --json artifacts", "list those in ./artifacts, for a script"},
    {0},
};

COMMAND("ls", .rank = 40, .operands = "[DIR]", .summary = "list traces",
        .description =
            "Lists the traces in a directory, by default the one that `record` puts them in. A size\n"
            "includes the files that the trace shares with others.",
        .flags = flags, .examples = examples, .run = run);
