/* A recording of a process that is not ours, from the attachment to the release. */
#pragma once

#include "host/record/supervisor/supervisor.h"

/* The name of its program, which is the caller's to free. Fails, with NULL, if it cannot be attached to. */
char *attached_check(const struct recording_options *options);

/* Returns whether it was attached to. */
bool attached_supervise(const struct recording_options *options, struct recorder *recorder,
                        struct root *root);
