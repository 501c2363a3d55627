/* How users, scripts and editors name a point in a trace: PID:EVENT.STEPS, which is so many steps after that
 * event of that process, and before its next. Nothing in a name depends on where a replay began, or on the
 * machine. Released names never change their meaning. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct moment_name {
    uint32_t pid; /* 0 for no moment */
    uint64_t event;
    uint64_t steps;
};

#define MOMENT_NAME_BYTES 56

/* Returns the length. */
size_t moment_name_format(struct moment_name name, char text[MOMENT_NAME_BYTES]);

/* ".0" may be left out. */
bool moment_name_parse(const char *text, struct moment_name *name);

/* For two of one process. */
static inline bool moment_name_is_before(struct moment_name first, struct moment_name second) {
    return first.event != second.event ? first.event < second.event : first.steps < second.steps;
}
