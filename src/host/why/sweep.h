/* Looks for a misuse anywhere in the past, whether or not it is known to have led to the failure. A value can
 * depend on one by way of branches alone, which a slice does not follow far. */
#pragma once

#include "host/why/misuse.h"

/* It judges the last few accesses of each instruction, and gives the earliest misuse among them. */
struct misuse sweep_for_misuse(struct past *past);
