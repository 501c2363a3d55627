/* Finds where chaos scheduling may put breakpoints: on calls, and on instructions that touch memory which
 * another thread could reach. A breakpoint in anything but an instruction would corrupt it, so only what
 * control can reach from the start of a function counts. */
#pragma once

#include "core/channel/chaos_board.h"
#include "host/record/functions.h"

/* Fills in the starts of `survey->stretch`. */
void survey_stretch(const uint8_t *file, const struct code_layout *layout, struct code_survey *survey);
