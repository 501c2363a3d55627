/* Tells the user, on stdout, how a hunt went and how to get from its trace to the cause. */
#pragma once

#include "host/hunt/hunt.h"

void findings_print(const struct hunt_options *options, const struct hunt_result *result);
void findings_print_json(const struct hunt_options *options, const struct hunt_result *result);
