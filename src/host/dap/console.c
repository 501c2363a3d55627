#include "host/dap/console.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "host/ask/verbs.h"
#include "host/base/report.h"
#include "host/dap/child.h"
#include "host/dap/inspection.h"
#include "host/dap/journey.h"
#include "host/dap/present.h"
#include "host/dap/running.h"
#include "host/session/movement.h"
#include "host/session/seek.h"

/* After our own headers, as it redeclares some of the C library. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/libiberty.h>

#define MOST_ANSWER_BYTES (256 * KIB)

struct line {
    struct adapter *adapter;
    const json_t *arguments;
    const char *whole;
    const char *rest; /* after the first word */
};

static json_t *answer(json_t *text) {
    return json_pack("{so si}", "result", text, "variablesReference", 0);
}

static json_t *tell_moment(const struct line *line) {
    char name[MOMENT_NAME_BYTES];
    moment_name_format(moment_name_of(session_moment(line->adapter->session)), name);
    return answer(json_string(name));
}

static json_t *print(const struct line *line) {
    return inspection_evaluate(line->adapter, line->arguments, line->rest);
}

/* A seek that fails may have moved the session, so it is taken back. */
static json_t *finish_seek(const struct line *line, struct run_result result, struct moment_name from) {
    struct adapter *adapter = line->adapter;
    const bool has_failed = result.reason == STOPPED_AT_END || result.reason == STOPPED_BY_FAILURE;
    char *reason = heap_format("%s", failure_text());
    if (has_failed) {
        result = session_seek(adapter->session,
                              (struct goal){.kind = GOAL_MOMENT, .tid = adapter->stop.tid, .moment = from});
    }
    adapter->stop = journey_conclude(adapter, result, false);
    adapter->stop.kind = adapter->stop.kind == STOP_ARRIVED ? STOP_SOUGHT : adapter->stop.kind;
    adapter->errand = running_stay;
    json_decref(adapter->thrown);
    adapter->thrown = NULL;
    failure_note("%s", reason);
    free(reason);
    return has_failed ? NULL : tell_moment(line);
}

static json_t *seek(const struct line *line) {
    struct session *session = line->adapter->session;
    const struct moment_name from = moment_name_of(session_moment(session));
    struct goal goal = {.kind = GOAL_MOMENT};
    session_forget_interrupt(session);
    return moment_name_parse(line->rest, &goal.moment) ? finish_seek(line, session_seek(session, goal), from)
                                                       : NULL;
}

static json_t *go_to_last_change(const struct line *line) {
    struct adapter *adapter = line->adapter;
    const struct shown_frame *frame = present_frame(adapter, line->arguments);
    struct value_location location;
    if (frame == NULL ||
        !(frame->language->locate != NULL || failure("`last` needs a frame of native code")) ||
        !frame->language->locate(adapter, frame, line->rest, &location) ||
        !(location.kind == VALUE_IN_MEMORY ||
          failure("the value is in a register; try `why %s`", line->rest))) {
        return NULL;
    }
    const struct watched_value value = {location.address, location.size, location.mask};
    const struct moment_name from = moment_name_of(session_moment(adapter->session));
    if (!session_check_value(adapter->session, value)) {
        return NULL;
    }
    session_forget_interrupt(adapter->session);
    const struct run_result result = session_go_to_last_change(adapter->session, value);
    if (result.reason == STOPPED_AT_END) {
        failure_note("`%s` has not changed since the program began", line->rest);
    }
    return finish_seek(line, result, from);
}

static json_t *plan_reverse_step(const struct line *line, enum step_kind kind) {
    const struct shown_frame *frame = present_frame(line->adapter, line->arguments);
    if (frame == NULL) {
        return NULL;
    }
    line->adapter->step = (struct step_request){.kind = kind, .is_reverse = true, .tid = frame->tid};
    line->adapter->errand = running_step_by_line;
    return answer(json_string(""));
}

static json_t *reverse_step(const struct line *line) {
    return plan_reverse_step(line, STEP_IN);
}

static json_t *reverse_finish(const struct line *line) {
    return plan_reverse_step(line, STEP_OUT);
}

static bool take_answer(void *context, int stream, const uint8_t *bytes, size_t size) {
    struct byte_buffer *text = (struct byte_buffer *)context + stream - 1;
    byte_buffer_append(text, bytes, min_u64(size, MOST_ANSWER_BYTES - text->count));
    return text->count < MOST_ANSWER_BYTES;
}

static const struct verb *find_verb(const char *word, size_t length) {
    const struct verb *const *verb = ask_verbs;
    while (*verb != NULL && (strlen((*verb)->name) != length || strncmp((*verb)->name, word, length) != 0)) {
        verb++;
    }
    return *verb;
}

/* Whether it is about one moment, and does not say which. */
static bool is_about_present(char **words) {
    const bool is_ask = strcmp(words[0], "ask") == 0 && words[1] != NULL;
    const char *name = words[is_ask];
    const struct verb *verb = find_verb(name, strlen(name));
    bool is_so = verb != NULL ? (verb->takes & TAKES_AT) != 0
                              : strcmp(name, "why") == 0 && words[1] != NULL && *words[1] != '-';
    for (; *words != NULL; words++) {
        is_so &= strncmp(*words, "--at", strlen("--at")) != 0 && strncmp(*words, "-p", strlen("-p")) != 0 &&
                 strncmp(*words, "--onprocess", strlen("--onprocess")) != 0 && strcmp(*words, "--leaks") != 0;
    }
    return is_so;
}

static json_t *conclude_question(const struct child *child, struct byte_buffer texts[2]) {
    const bool is_cut = texts[0].count >= MOST_ANSWER_BYTES;
    const bool has_failed = !child->was_stopped && texts[0].count == 0 && child->status != 0;
    byte_buffer_append(&texts[0], texts[1].items, texts[1].count);
    if (child->was_stopped) {
        byte_buffer_append_text(
            &texts[0], is_cut ? "\n(cut short; narrow it with --limit, --if, --from or --to)" : "(stopped)");
    }
    texts[0].count -= texts[0].count > 0 && texts[0].items[texts[0].count - 1] == '\n';
    if (has_failed) {
        failure_note("%.*s", (int)texts[0].count, texts[0].count > 0 ? (char *)texts[0].items : "");
        return NULL;
    }
    return answer(texts[0].count > 0 ? wire_text(texts[0].items, texts[0].count) : json_string("(nothing)"));
}

/* It runs in a process of its own, since only one session may exist in each. */
static json_t *ask(const struct line *line) {
    struct adapter *adapter = line->adapter;
    const struct shown_frame *frame = present_frame(adapter, line->arguments);
    if (frame == NULL) {
        return NULL;
    }
    char **words = buildargv(line->whole);
    struct byte_buffer texts[2] = {0};
    struct child child = {.take = take_answer, .context = texts};
    if (find_verb(words[0], strlen(words[0])) != NULL) {
        VECTOR_PUSH(&child.words, "ask");
    }
    VECTOR_PUSH(&child.words, words[0]);
    char moment[MOMENT_NAME_BYTES];
    char *thread = heap_format("--thread=%u", frame->tid);
    if (is_about_present(words)) {
        moment_name_format(moment_name_of(session_moment(adapter->session)), moment);
        VECTOR_PUSH(&child.words, "--at");
        VECTOR_PUSH(&child.words, moment);
        VECTOR_PUSH(&child.words, thread);
    }
    for (char **word = words + 1; *word != NULL; word++) {
        VECTOR_PUSH(&child.words, *word);
    }
    VECTOR_PUSH(&child.words, adapter->trace_path);
    json_t *body = child_run(&child, &adapter->wire) ? conclude_question(&child, texts) : NULL;
    free(texts[0].items);
    free(texts[1].items);
    free(thread);
    freeargv(words);
    return body;
}

static json_t *help(const struct line *line);

static const struct command {
    const char *name;
    const char *operands;
    const char *summary;
    json_t *(*run)(const struct line *line);
} commands[] = {
    {"why", "[EXPRESSION]", "follow the failure, or a value, back to its cause", ask},
    {"ask", "VERB ...", "as `reprise ask`, such as `ask calls parse` or `ask writes total`", ask},
    {"races", "", "as `reprise races`", ask},
    {"seek", "MOMENT", "go to a moment that an answer gave, in any process", seek},
    {"when", "", "the present moment", tell_moment},
    {"last", "EXPRESSION", "go back to just before the value last changed", go_to_last_change},
    {"reverse-step", "", "step back, into any call", reverse_step},
    {"reverse-finish", "", "go back to the call of this function", reverse_finish},
    {"print", "EXPRESSION", "its value; so does an expression alone", print},
    {"help", "", "this list", help},
};

static json_t *help(const struct line *line) {
    (void)line;
    struct byte_buffer text = {0};
    for (const struct command *command = commands; command < commands + COUNT_OF(commands); command++) {
        byte_buffer_format(&text, "%s %-*s %s\n", command->name, 20 - (int)strlen(command->name),
                           command->operands, command->summary);
    }
    json_t *body = answer(wire_text(text.items, text.count - 1));
    free(text.items);
    return body;
}

/* What makes sense as an expression is one, since a program may have a variable named `last` or `log`. */
json_t *console_evaluate(struct adapter *adapter, const json_t *arguments) {
    const char *text = field_text(arguments, "expression");
    if (text == NULL) {
        failure_note("`evaluate` needs an `expression`");
        return NULL;
    }
    text += strspn(text, " \t\n");
    json_t *value = inspection_evaluate(adapter, arguments, text);
    if (value != NULL ||
        (field_text(arguments, "context") != NULL && !field_is(arguments, "context", "repl"))) {
        return value;
    }
    text += strncmp(text, "reprise ", strlen("reprise ")) == 0 ? strlen("reprise ") : 0;
    const size_t length = strcspn(text, " \t\n");
    const struct line line = {adapter, arguments, text, text + length + strspn(text + length, " \t\n")};
    for (const struct command *command = commands; command < commands + COUNT_OF(commands); command++) {
        if (strlen(command->name) == length && strncmp(command->name, text, length) == 0) {
            return command->run(&line);
        }
    }
    return find_verb(text, length) != NULL ? ask(&line) : NULL;
}
