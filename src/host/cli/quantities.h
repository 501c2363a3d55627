/* Sizes and times, as people write them. Each function reports what is wrong before it returns false. */
#pragma once

#include "host/record/recording.h"

/* Seconds, or a number with ms, s, min or h. */
bool quantities_parse_time(const char *flag, const char *text, uint64_t *nanoseconds);

/* A size with K, M, G or T, or a time with its unit. */
bool quantities_parse_keep(const char *text, struct keep_limit *keep);
