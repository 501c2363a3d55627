/* An explanation for people at a terminal. */
#pragma once

#include "host/why/explanation.h"

void explanation_print(const struct explanation *explanation, const struct inquiry *inquiry);

/* "process 4711 (./server) died of SIGSEGV in send_reply, reply.c:88". It is safe for a terminal. */
void explanation_add_headline(const struct explanation *explanation, struct byte_buffer *text);

/* What follows the name of the cause. */
const char *explanation_summary(const struct explanation *explanation);

/* The step at which to start debugging: the guilty one, or else the failure. NULL if there is neither. */
const struct step *explanation_best_step(const struct explanation *explanation);
