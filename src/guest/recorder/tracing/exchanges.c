#include "guest/recorder/tracing/exchanges.h"

#include "guest/recorder/signals/signals.h"

struct exchange *exchanges_begin(const struct exchange_head *head) {
    for (;; sys(SYS_sched_yield)) {
        for (size_t index = 0; index < MAX_EXCHANGES; index++) {
            uint32_t holder = 0;
            if (atomic_compare_exchange_strong(&MAILBOX->exchange_holders[index], &holder,
                                               thread_current()->process->outer_pid)) {
                MAILBOX->exchanges[index].head = *head;
                return &MAILBOX->exchanges[index];
            }
        }
        if (!runtime_is_recording()) {
            return NULL;
        }
    }
}

void exchanges_end(const struct exchange *exchange) {
    MAILBOX->exchange_holders[exchange - MAILBOX->exchanges] = 0;
}

bool exchanges_ask(enum message_kind kind, const struct exchange *exchange) {
    return MESSAGES_ASK(kind, .value = exchange - MAILBOX->exchanges) == 0;
}

_Atomic uint64_t *exchanges_await_news(void) {
    struct thread *thread = thread_current();
    signals_of(thread)->news_seen = TABLES->tracing_news;
    signals_of(thread)->awaits_news = true;
    for (uint32_t step = 0; runtime_is_recording() && step < MAX_WAITERS; step++) {
        _Atomic uint64_t *place = &ARENA->waiters[(thread->outer_tid + step) % MAX_WAITERS];
        uint64_t present = 0;
        if (atomic_compare_exchange_strong(place, &present,
                                           waiter_of(thread->process->outer_pid, thread->outer_tid))) {
            return place;
        }
    }
    return NULL;
}

void exchanges_stop_waiting(_Atomic uint64_t *place) {
    if (place != NULL) {
        *place = 0;
    }
    signals_of(thread_current())->awaits_news = false;
    signals_review_interrupt();
}
