/* Serves the ptrace calls and the waits of recorded tracers. */
#pragma once

#include "host/record/tracing/attachments.h"

/* For a MESSAGE_PTRACE or a MESSAGE_WAIT from a real thread. Returns false if the matter is the kernel's. */
bool tracing_serve(struct tracees *tracees, const struct tracing_context *context,
                   const struct request *request);
