/* A tracer's waits, as far as they are for its tracees. */
#pragma once

#include "host/record/tracing/tracees.h"

/* `head` has the type, the id and the options of a waitid. */
enum wait_result waits_serve(struct tracees *tracees, const struct request *request,
                             const struct exchange_head *head, struct tracee_news *news);
