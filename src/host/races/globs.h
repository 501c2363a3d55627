/* Lists of patterns for the names of functions and files. */
#pragma once

#include <fnmatch.h>
#include <stdbool.h>
#include <stddef.h>

/* `text` may be NULL, which matches none. */
static inline bool globs_match(const char *text, const char *const *globs, size_t count) {
    for (size_t index = 0; text != NULL && index < count; index++) {
        if (fnmatch(globs[index], text, FNM_EXTMATCH) == 0) {
            return true;
        }
    }
    return false;
}
