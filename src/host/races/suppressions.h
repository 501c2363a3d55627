/* Races that the user does not want to hear of, in ThreadSanitizer's format: lines of TYPE:PATTERN. */
#pragma once

#include "host/symbols/frames.h"

struct suppression {
    enum { SUPPRESS_ANYWHERE, SUPPRESS_AT_TOP, SUPPRESS_LIBRARY } kind;
    char *glob;
    char *function_glob; /* the same without parameters, as our names have none */
};

struct suppressions {
    VECTOR(struct suppression) lines;
};

/* The contents of a file, which are the caller's to free; or NULL, with a failure note, unless they are
 * valid. */
char *suppressions_read(const char *path);

/* `text` has passed that check, or is NULL. */
struct suppressions suppressions_parse(const char *text);
void suppressions_free(struct suppressions *suppressions);

/* Only `race:` lines apply to the stack that allocated the memory. */
bool suppressions_match_stack(const struct suppressions *suppressions, const struct frames *stack,
                              bool is_access);
bool suppressions_match_global(const struct suppressions *suppressions, const char *name);
