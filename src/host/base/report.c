#include "host/base/report.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "host/base/progress.h"
#include "host/base/text.h"

#define MESSAGE_BYTES 2048

static _Thread_local char last_failure[MESSAGE_BYTES];

static struct {
    void (*take)(void *context, const char *message);
    void *context;
    pid_t pid; /* a forked worker does not inherit it */
} diversion;

void report_divert(void (*take)(void *context, const char *message), void *context) {
    diversion.take = take;
    diversion.context = context;
    diversion.pid = getpid();
}

void report(const char *format, ...) {
    char text[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (diversion.take != NULL && diversion.pid == getpid()) {
        diversion.take(diversion.context, text);
        return;
    }
    progress_hide();
    fprintf(stderr, "reprise: %s\n", text_make_printable(text));
}

void failure_note(const char *format, ...) {
    char text[MESSAGE_BYTES]; /* an argument may be the last note */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(last_failure, text, strlen(text) + 1);
}

const char *failure_text(void) {
    return last_failure;
}

int failure_report(int status) {
    report("%s", last_failure);
    return status;
}
