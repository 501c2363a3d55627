/* An interpreter's threads take turns under a lock of its own, so holding one back lets no other run. But a
 * thread that has waited some milliseconds for that lock asks for it, and gets it at the holder's next
 * opportunity. So a stalling run keeps the holder off the processor for that long, at aims chosen by chance.
 */
#pragma once

#include <stdbool.h>

/* For a thread at an aim: whether it is to stall. */
bool stalling_is_due(void);

/* Whether the run has had all the stalls, or all the visits, that it can afford. */
bool stalling_is_over(void);

/* Gives up the token until some other thread's time-out has come, if one is near. It is at an event. */
void stalling_stall(void);
