/* The order that the kernel gives: by starting and ending threads and processes, and through futexes,
 * descriptors and signals. */
#pragma once

#include "host/races/detector.h"

void kernel_order_open(struct detector *detector);
void kernel_order_close(struct detector *detector);

/* An observer's functions of the same names. */
bool kernel_order_observes(void *context, const struct turn *turn);
bool kernel_order_wants_event(void *context, const struct event_record *event);
void kernel_order_before_event(void *context, const struct event_record *event);
void kernel_order_after_event(void *context, const struct event_record *event);
void kernel_order_end_thread(void *context, struct observed_thread *observed);
void kernel_order_end_space(void *context, struct replica *replica);
