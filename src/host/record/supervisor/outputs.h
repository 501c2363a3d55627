/* Tells the recorded processes where the recording's output goes, so that they know it by any descriptor. */
#pragma once

#include "core/channel/tables.h"

/* They are those of the process that has this directory in /proc. */
void outputs_describe(struct tables *tables, int process);
