/* The `version` file, which makes a directory a trace and says which format it is in. */
#pragma once

#include "host/base/heap.h"

/* Whether a version file that begins with these bytes is one of Reprise's, of whatever format. */
bool version_text_is_ours(const void *text, size_t size);
bool version_is_ours(int directory);

/* Fails, saying what the directory is instead, unless this Reprise can read it. `name` is for the message. */
bool version_check(int directory, const char *name, uint32_t *format);
