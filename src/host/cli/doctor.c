#include "host/base/colour.h"
#include "host/base/json.h"
#include "host/base/text.h"
#include "host/cli/commands.h"
#include "host/doctor/checks.h"

#define VERDICT_WIDTH 9
#define NAME_WIDTH 18

static const struct flag flags[] = {
    {FIRST_LONG_FLAG, "json", NULL, "print a JSON object"},
    {0},
};

static const struct {
    const char *name;
    enum colour colour;
} verdicts[] = {[VERDICT_OK] = {"ok", COLOUR_GREEN},
                [VERDICT_WARNING] = {"warning", COLOUR_YELLOW},
                [VERDICT_FAILED] = {"failed", COLOUR_RED}};

static void print_finding(const struct check *check, struct finding *finding) {
    const char *verdict = verdicts[finding->verdict].name;
    colour_print(verdicts[finding->verdict].colour, verdict, stdout);
    printf("%*s%-*s%s\n", VERDICT_WIDTH - (int)strlen(verdict), "", NAME_WIDTH, check->name,
           text_make_printable(finding->detail));
    if (finding->verdict != VERDICT_OK) {
        printf("%*sRemedy: %s\n", VERDICT_WIDTH + NAME_WIDTH, "", check->remedy);
    }
    fflush(stdout);
}

static json_t *describe_finding(const struct check *check, const struct finding *finding) {
    return json_pack("{ss ss so ss?}", "name", check->name, "verdict", verdicts[finding->verdict].name,
                     "detail", json_text(finding->detail), "remedy",
                     finding->verdict != VERDICT_OK ? check->remedy : NULL);
}

static int run(int count, char **words, const struct global_options *global) {
    (void)global;
    bool is_json = false;
    if (!flags_read_switch(count, words, &is_json) || !flags_limit_operands(count, words, 0)) {
        return EXIT_USAGE;
    }
    bool is_ready = true;
    json_t *findings = is_json ? json_array() : NULL;
    for (const struct check *check = checks; check->name != NULL; check++) {
        struct finding finding = check_run(check);
        is_ready &= finding.verdict != VERDICT_FAILED;
        if (is_json) {
            json_array_append_new(findings, describe_finding(check, &finding));
        } else {
            print_finding(check, &finding);
        }
    }
    if (is_json) {
        json_print_document(json_pack("{sb so}", "ready", is_ready, "checks", findings));
    } else {
        puts(is_ready ? "\nThis machine can record and replay."
                      : "\nThis machine is not ready. Start with the first check that failed.");
    }
    return is_ready ? 0 : EX_UNAVAILABLE;
}

static const struct example examples[] = {
    {"reprise doctor", "find out why recording does not start"},
    {"reprise doctor --json > doctor.json", "keep the answer with a CI job's results"},
    {0},
};

COMMAND("doctor", .rank = 110, .operands = "", .summary = "check that this machine can record and replay",
        .description =
            "Tries each thing that recording and replay need, and says what to change where one fails.\n"
            "Exits 0 if both work, warnings or not, and otherwise 69.",
        .flags = flags, .examples = examples, .run = run);
