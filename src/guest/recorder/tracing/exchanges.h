/* A tracer's requests and waits, which the supervisor serves. */
#pragma once

#include "guest/recorder/base/messages.h"

/* Returns a buffer in the mailbox, which is the caller's until it ends the exchange; or NULL. */
struct exchange *exchanges_begin(const struct exchange_head *head);
void exchanges_end(const struct exchange *exchange);

/* Returns false if the matter is the kernel's. */
bool exchanges_ask(enum message_kind kind, const struct exchange *exchange);

/* Between these, news of a tracee sets the caller's `interrupt`. */
_Atomic uint64_t *exchanges_await_news(void);
void exchanges_stop_waiting(_Atomic uint64_t *place);
