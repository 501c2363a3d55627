/* Tells the user, on stdout, how a hunt went and how to get from its trace to the cause. */
#pragma once

#include "host/hunt/hunt.h"

/* Gives what `reprise why` prints for a trace, for the caller to free; or NULL. */
typedef char *explainer(const char *trace, bool as_json);

/* `explain` may be NULL. */
void findings_print(const struct hunt_options *options, const struct hunt_result *result, explainer *explain);
void findings_print_json(const struct hunt_options *options, const struct hunt_result *result,
                         explainer *explain);

/* A command for a shell, with a trace as its last word unless that is NULL. It is the caller's to free. */
char *findings_command(const char *start, const char *trace);
