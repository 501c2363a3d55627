/* Messages for the user. Each is one line on stderr that starts with the program's name. */
#pragma once

#include <stdbool.h>

#include "host/base/text.h"

void report(const char *format, ...) PRINTF_LIKE(1);

/* Hands this process's messages to a function instead, or with NULL stops doing so. */
void report_divert(void (*take)(void *context, const char *message), void *context);

/* Notes why something failed, for whoever decides what to do about it. */
void failure_note(const char *format, ...) PRINTF_LIKE(1);

/* `return failure(...)` notes the reason and returns false. */
#define failure(...) (failure_note(__VA_ARGS__), false)

/* The calling thread's last note. */
const char *failure_text(void);

/* Prints that note, and returns `status`. */
int failure_report(int status);
