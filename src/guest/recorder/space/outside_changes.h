/* Records what has changed under this space's mappings while it did not run: see memory/objects.h. */
#pragma once

/* Adds to the open event. */
void outside_changes_record(void);
