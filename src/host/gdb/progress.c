#include "host/gdb/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "core/base/sys.h"

#define FIRST_DRAWING (500 * MILLISECOND)
#define DRAWING_INTERVAL (100 * MILLISECOND)
#define CLEAR_LINE "\r\033[K"

void progress_begin(struct progress *progress, const char *activity) {
    uint64_t started = sys_clock(CLOCK_MONOTONIC);
    *progress = (struct progress){activity, started, started + FIRST_DRAWING, false};
}

void progress_update(struct progress *progress, uint64_t event) {
    uint64_t time = sys_clock(CLOCK_MONOTONIC);
    if (progress->activity == NULL || time < progress->next_drawing) {
        return;
    }
    progress->next_drawing = time + DRAWING_INTERVAL;
    if (isatty(STDERR_FILENO)) {
        fprintf(stderr, CLEAR_LINE "%s: at event %lu after %.1f s (Ctrl-C stops)\r", progress->activity,
                event, (double)(time - progress->started) / (double)SECOND);
        progress->is_drawn = true;
    }
}

void progress_end(struct progress *progress) {
    if (progress->is_drawn) {
        fputs(CLEAR_LINE, stderr);
    }
    *progress = (struct progress){0};
}
