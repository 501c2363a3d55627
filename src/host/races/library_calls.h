/* Gives calls of the known functions their meaning. The trail has their arguments as they begin, and a result
 * at every return in their modules, which costs far less than hooks would. */
#pragma once

#include "host/races/detector.h"

/* An observer's `choose_registers` and `registers`. */
unsigned library_calls_choose_registers(void *context, struct code_group *group,
                                        const struct instruction *instruction, uint8_t *registers);
void library_calls_see_registers(void *context, struct site *site, const struct logged_registers *logged);

/* A handler is the program's code, whatever it has interrupted. */
void library_calls_enter_handler(struct detector *detector);
void library_calls_leave_handler(struct detector *detector);
