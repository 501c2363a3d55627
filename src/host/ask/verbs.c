#include "host/ask/verbs.h"

extern const struct verb calls_verb;
extern const struct verb log_verb;
extern const struct verb writes_verb;
extern const struct verb stack_verb;
extern const struct verb print_verb;
extern const struct verb syscalls_verb;
extern const struct verb heap_verb;
extern const struct verb coverage_verb;
extern const struct verb profile_verb;
extern const struct verb exceptions_verb;

const struct verb *const ask_verbs[] = {
    &calls_verb, &log_verb,      &writes_verb,  &stack_verb,      &print_verb, &syscalls_verb,
    &heap_verb,  &coverage_verb, &profile_verb, &exceptions_verb, NULL,
};
