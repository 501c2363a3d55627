/* A short way for the calls that read the time. Programs make them by the million, as natively they cost no
 * syscall. */
#pragma once

#include <stdbool.h>

/* Serves and records the thread's syscall. Returns false if it must take the usual way. */
bool clocks_serve(void);
