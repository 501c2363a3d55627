#include "host/cli/asking.h"

#include "host/ask/engine/answer_cache.h"
#include "host/base/report.h"
#include "host/cli/commands.h"
#include "host/cli/flags.h"
#include "host/cli/saving_flags.h"
#include "host/library/locations.h"

#include <getopt.h>
#include <stdlib.h>
#include <sysexits.h>
#include <unistd.h>

#define MOST_JOBS 256

bool asking_begin(struct asking *asking) {
    *asking = (struct asking){0};
    return saving_flags_default(&asking->question.saving);
}

static bool give(struct asking *asking, enum verb_takes part, const char *flag) {
    asking->given |= part;
    asking->first_flags[__builtin_ctz(part)] = flag;
    return true;
}

static bool take_text(struct asking *asking, enum verb_takes part, const char *flag, const char **text) {
    if (*text != NULL) {
        report("%s is given twice; give it once", flag);
        return false;
    }
    *text = optarg;
    return give(asking, part, flag);
}

static bool take_moment(struct asking *asking, enum verb_takes part, const char *flag,
                        struct moment_name *moment) {
    return moment_name_parse(optarg, moment) ? give(asking, part, flag) : failure_report(false);
}

static bool take_form(struct asking *asking, enum verb_takes part, const char *flag, enum answer_form form) {
    if (asking->question.form != FORM_TEXT && asking->question.form != form) {
        report("--json, --callgrind and --perfetto each say how to print the answer; give only one");
        return false;
    }
    asking->question.form = form;
    return give(asking, part, flag);
}

bool asking_take_flag(struct asking *asking, int flag) {
    struct question *question = &asking->question;
    uint64_t number = 0;
    switch (flag) {
    case 'p':
        return take_text(asking, TAKES_PROCESS, "-p", &question->process);
    case 'e':
        VECTOR_PUSH(&question->expressions, optarg);
        return give(asking, TAKES_EXPRESSIONS, "-e");
    case 'j':
        return flags_parse_number("--jobs", optarg, 1, MOST_JOBS, &question->jobs);
    case ASKING_JSON:
        return take_form(asking, TAKES_JSON, "--json", FORM_JSON);
    case ASKING_CALLGRIND:
        return take_form(asking, TAKES_VIEWERS, "--callgrind", FORM_CALLGRIND);
    case ASKING_PERFETTO:
        return take_form(asking, TAKES_VIEWERS, "--perfetto", FORM_PERFETTO);
    case ASKING_AT:
        return take_moment(asking, TAKES_AT, "--at", &question->at);
    case ASKING_FROM:
        return take_moment(asking, TAKES_RANGE, "--from", &question->from);
    case ASKING_TO:
        return take_moment(asking, TAKES_RANGE, "--to", &question->to);
    case ASKING_LIMIT:
        return flags_parse_number("--limit", optarg, 1, INT64_MAX, &question->limit) &&
               give(asking, TAKES_LIMIT, "--limit");
    case ASKING_IF:
        return take_text(asking, TAKES_CONDITION, "--if", &question->condition);
    case ASKING_THREAD:
        return flags_parse_number("--thread", optarg, 1, INT32_MAX, &number) &&
               (question->thread = (uint32_t)number) && give(asking, TAKES_AT, "--thread");
    case ASKING_FRAME:
        question->has_frame = true;
        return flags_parse_number("--frame", optarg, 0, INT32_MAX, &question->frame) &&
               give(asking, TAKES_FRAME, "--frame");
    case ASKING_NAME:
        return take_text(asking, TAKES_NAME, "--name", &question->name);
    case ASKING_PATH:
        return take_text(asking, TAKES_PATH, "--path", &question->path);
    case ASKING_LEAKS:
        question->wants_leaks = true;
        return give(asking, TAKES_LEAKS, "--leaks");
    case ASKING_SYSTEM:
        question->wants_system = true;
        return give(asking, TAKES_SYSTEM, "--system");
    case ASKING_NATIVE:
        question->wants_native = true;
        return give(asking, TAKES_NATIVE, "--native");
    case ASKING_NO_SAVED_STATES:
        question->saving.disk_limit = 0;
        return true;
    default:
        return false;
    }
}

static bool names_trace(const char *word) {
    char *path = locations_find_trace(word);
    const bool is_there = path != NULL && access(path, F_OK) == 0;
    free(path);
    return is_there;
}

/* Leaves *operands at the trace. */
static bool check(struct asking *asking, const struct verb *verb, char ***operands) {
    struct question *question = &asking->question;
    char **words = *operands;
    const unsigned unwanted = asking->given & ~verb->takes;
    if (unwanted != 0) {
        return failure("`%s` has no use for %s; see `reprise ask --help`", verb->name,
                       asking->first_flags[__builtin_ctz(unwanted)]);
    }
    if (verb->subject != NULL && !question->wants_leaks) {
        const bool is_optional = *verb->subject == '[';
        if (!is_optional && (*words == NULL || **words == '\0')) {
            return failure("`%s` needs its %s; see `reprise ask --help`", verb->name, verb->subject);
        }
        if (*words != NULL && (!is_optional || words[1] != NULL || !names_trace(*words))) {
            question->subject = *words++;
        }
    }
    if (*words != NULL && words[1] != NULL) {
        return failure(
            "unexpected argument '%s'; put an expression with spaces in quotes, and the trace last",
            words[1]);
    }
    *operands = words;
    return question->at.pid == 0 || question->process == NULL ||
           failure("--at names its process already; give no -p with it");
}

int asking_ask(struct asking *asking, const struct verb *verb, char **operands) {
    struct trace *trace = NULL;
    int status;
    if (!check(asking, verb, &operands)) {
        status = failure_report(EXIT_USAGE);
    } else if ((trace = locations_open_trace(*operands)) == NULL) {
        status = failure_report(EX_DATAERR);
    } else {
        struct inquiry inquiry;
        inquiry_open(&inquiry, trace, &asking->question);
        answer_cache_ask(&inquiry, verb);
        status = (int)inquiry.status;
        inquiry_close(&inquiry);
        trace_close(trace);
    }
    free(asking->question.expressions.items);
    return status;
}
