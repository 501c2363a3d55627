/* Writes the man page, from the descriptions that --help prints. */
#include "host/cli/commands.h"
#include "host/cli/help.h"

struct entry {
    const char *term;
    const char *meaning;
};

static const struct entry environment[] = {
    {"_RR_TRACE_DIR", "The directory of traces. Otherwise it is `$XDG_DATA_HOME/reprise`, or else "
                      "`~/.local/share/reprise`."},
    {"REPRISE_STATES_MIB", "The most disk that the saved states of replays may take, in MiB (2048). With 0, "
                           "none is saved or loaded."},
    {"DEBUGINFOD_URLS", "Servers from which to fetch debug information. Without it nothing is fetched."},
    {"TMPDIR", "Where packed traces are unpacked, and long answers wait to be printed (`/tmp`)."},
    {"NO_COLOR", "If it is set and not empty, Reprise prints no colour."},
    {0},
};

static const struct entry statuses[] = {
    {"0", "Success. `record` ends as its program did, and `replay` as its debugger did."},
    {"1", "`hunt` caught a failure, or `races` found a race."},
    {"2", "A bad flag, argument or question."},
    {"65", "A trace is missing, damaged or cut short, or its replay diverged."},
    {"66", "A directory of traces cannot be read."},
    {"69", "A program cannot be started, or this machine lacks something; see `reprise doctor`."},
    {"70", "The recorder of one of a hunt's runs was killed."},
    {"71", "The system refused a process, memory or a file."},
    {"73", "A trace cannot be created."},
    {"74", "The output cannot be written."},
    {0},
};

/* Words in backquotes become bold. */
static void print_text(const char *text) {
    bool is_bold = false;
    for (const char *at = text; *at != '\0'; at++) {
        if (*at == '.' && (at == text || at[-1] == '\n')) {
            fputs("\\&.", stdout);
        } else if (*at == '`') {
            is_bold = !is_bold;
            fputs(is_bold ? "\\fB" : "\\fR", stdout);
        } else if (*at == '-' || *at == '\\') {
            fputs(*at == '-' ? "\\-" : "\\e", stdout);
        } else if (*at == '\'' || *at == '~') {
            fputs(*at == '~' ? "\\(ti" : "\\(aq", stdout);
        } else {
            putchar(*at);
        }
    }
}

static void print_between(const char *before, const char *text, const char *after) {
    fputs(before, stdout);
    print_text(text);
    fputs(after, stdout);
}

static void print_flag(const struct flag *flag) {
    puts(".TP");
    if (flag->key < FIRST_LONG_FLAG) {
        printf("\\fB\\-%c\\fR, ", flag->key);
    }
    print_between("\\fB\\-\\-", flag->name, "\\fR");
    if (flag->value != NULL) {
        print_between("=\\fI", flag->value, "\\fR");
    }
    print_between("\n", flag->help, "\n");
}

static void print_details(const struct command *command) {
    print_between("", command->description, "\n");
    FOR_EACH_FLAG(flag, command) {
        if (flag->name == NULL) {
            print_between(".PP\n", flag->help, ":\n");
        } else {
            print_flag(flag);
        }
    }
    if (command->examples != NULL) {
        puts(".PP\nExamples:");
    }
    FOR_EACH_EXAMPLE(example, command) {
        print_between(".TP\n\\fB", example->line, "\\fR\n");
        print_between("", example->meaning, "\n");
    }
}

static void print_section(const char *title, const struct entry *entries) {
    printf(".SH %s\n", title);
    for (const struct entry *entry = entries; entry->term != NULL; entry++) {
        print_between(".TP\n.B ", entry->term, "\n");
        print_between("", entry->meaning, "\n");
    }
}

static int run(int count, char **words, const struct global_options *global) {
    (void)global;
    if (flags_next(count, words) != FLAGS_END || !flags_limit_operands(count, words, 0)) {
        return EXIT_USAGE;
    }
    puts(".TH REPRISE 1 \"\" \"Reprise " REPRISE_VERSION "\" \"User Commands\"\n.nh\n.ad l");
    print_between(".SH NAME\nreprise \\- ", registry_program.summary, "\n");
    print_between(".SH SYNOPSIS\n.B reprise\n", registry_program.operands, "\n.SH DESCRIPTION\n");
    print_details(&registry_program);
    puts(".SH COMMANDS");
    for (const struct command *const *command = registry_list(); *command != NULL; command++) {
        char *synopsis = help_synopsis(*command);
        print_between(".SS \"reprise ", synopsis, "\"\n");
        free(synopsis);
        print_details(*command);
    }
    print_section("ENVIRONMENT", environment);
    print_section("EXIT STATUS", statuses);
    puts(".SH SEE ALSO\n.BR gdb (1)\n.PP\nThe full manual is installed in\n.IR share/doc/reprise .");
    return 0;
}

COMMAND("_manual", .is_internal = true, .operands = "", .description = "Prints the man page, for the build.",
        .run = run);
