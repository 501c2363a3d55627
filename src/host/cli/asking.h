/* The command line of the commands that ask a trace something. */
#pragma once

#include "host/ask/engine/verb.h"
#include "host/cli/registry.h"

enum asking_flag {
    ASKING_JSON = FIRST_LONG_FLAG,
    ASKING_AT,
    ASKING_FROM,
    ASKING_TO,
    ASKING_LIMIT,
    ASKING_IF,
    ASKING_THREAD,
    ASKING_FRAME,
    ASKING_NAME,
    ASKING_PATH,
    ASKING_LEAKS,
    ASKING_CALLGRIND,
    ASKING_PERFETTO,
    ASKING_SYSTEM,
    ASKING_NATIVE,
    ASKING_NO_SAVED_STATES,
    FIRST_OWN_ASKING_FLAG,
};

struct asking {
    struct question question;
    unsigned given;              /* enum verb_takes */
    const char *first_flags[32]; /* for each bit of that, a flag that set it */
};

/* Each reports what is wrong, and returns false or the status to exit with. */
bool asking_begin(struct asking *asking);
bool asking_take_flag(struct asking *asking, int flag);

/* `operands` are the subject, if the verb has one, and the trace; they end with NULL. This frees the
 * question. */
int asking_ask(struct asking *asking, const struct verb *verb, char **operands);
