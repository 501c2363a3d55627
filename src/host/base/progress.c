#include "host/base/progress.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "core/base/sys.h"
#include "host/base/colour.h"
#include "host/base/text.h"

#define QUIET_TIME (500 * MILLISECOND)
#define REDRAW_TIME (100 * MILLISECOND)
#define NEVER UINT64_MAX
#define LINE_BYTES 256
#define ERASE_LINE "\r\033[K"

static uint64_t next_drawing; /* 0 before the work starts */
static atomic_bool is_drawn;
static int listener; /* or 0 */

static bool is_due(void) {
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &clock);
    uint64_t now = sys_nanoseconds(clock);
    if (next_drawing == 0) {
        const char *setting = getenv(PROGRESS_VARIABLE);
        listener = setting != NULL ? (int)strtol(setting, NULL, 10) : 0;
        next_drawing = listener != 0 || colour_has_terminal(STDERR_FILENO) ? now + QUIET_TIME : NEVER;
    }
    if (now < next_drawing) {
        return false;
    }
    next_drawing = now + REDRAW_TIME;
    /* A job in the background would scribble over the prompt. */
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground < 0 || foreground == getpgrp();
}

/* A line that wrapped could not be erased. */
static size_t room_in_line(void) {
    struct winsize window;
    bool is_known = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
    return is_known ? min_u64(window.ws_col, LINE_BYTES) : LINE_BYTES;
}

void progress_show(const char *format, ...) {
    if (next_drawing == NEVER || !is_due()) {
        return;
    }
    char text[LINE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, room_in_line(), format, arguments);
    va_end(arguments);
    if (listener != 0) {
        dprintf(listener, "%s\n", text_make_printable(text));
        return;
    }
    fprintf(stderr, ERASE_LINE "%s\r", text_make_printable(text));
    is_drawn = true;
}

void progress_show_share(const char *activity, uint64_t done, uint64_t total) {
    progress_show("%s: %d%%", activity, done >= total ? 100 : (int)(100.0 * (double)done / (double)total));
}

void progress_hide(void) {
    if (is_drawn) {
        is_drawn = false;
        fputs(ERASE_LINE, stderr);
    }
}

void progress_finish(void) {
    progress_hide();
    next_drawing = 0;
}
