/* Finds where chaos scheduling may put breakpoints: on calls, and on instructions that touch memory which
 * another thread could reach. A breakpoint in anything but an instruction would corrupt it, so only what
 * control can reach from the start of a function counts. */
#pragma once

#include "core/channel/tables.h"
#include "host/record/code/functions.h"

/* Fills in the switch points of the stretch with that number. */
void switch_points_find(const uint8_t *file, const struct code_layout *layout, struct code_stretch *stretch);
