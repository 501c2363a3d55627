/* The text of a program's source. */
#pragma once

#include "host/symbols/places.h"

/* The line that a place is at, without its end, from a packed trace, this machine or else from debuginfod. It
 * is the caller's to free, and may hold any bytes. NULL if it cannot be had. The file here may have been
 * edited since the build. An interpreted place has no module, and is sought only on this machine. */
char *sources_line(struct module *module, const struct place *place);
