/* A line on the terminal that shows a long movement to be alive. It draws nothing if stderr is no terminal.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct progress {
    const char *activity; /* NULL while there is none */
    uint64_t started;
    uint64_t next_drawing;
    bool is_drawn;
};

void progress_begin(struct progress *progress, const char *activity);
void progress_update(struct progress *progress, uint64_t event);
void progress_end(struct progress *progress);
