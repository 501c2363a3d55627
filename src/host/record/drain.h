/* The thread that empties the rings into the trace, and keeps the arena's coarse clock. */
#pragma once

#include "host/record/session.h"

struct drain;

struct drain *drain_start(struct session *session);

/* Nobody writes to the space any more. Its slot is freed once its ring is empty. */
void drain_retire(struct drain *drain, uint32_t space);

/* Empties every ring, ends the thread and frees it. */
void drain_finish(struct drain *drain);
