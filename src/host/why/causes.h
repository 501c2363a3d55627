/* Finds why a program failed, or why a value is what it is. Both add steps to the explanation, and state a
 * cause only if the replay has shown it. They may move, leave or reopen the visit's session. */
#pragma once

#include "host/ask/engine/visit.h"
#include "host/why/explanation.h"

/* The session stands at the failure, or for an exception at the throw or panic. The explanation has its kind,
 * signal, failure and message. */
void causes_explain_failure(struct visit *visit, struct explanation *explanation);

void causes_explain_value(struct visit *visit, const char *expression, struct explanation *explanation);
