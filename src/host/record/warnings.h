/* Tells the user what the runtime could not do as the program asked. */
#pragma once

#include "core/channel/arena.h"

/* Prints each warning once. */
void warnings_print(const struct message *message);
