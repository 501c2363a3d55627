/* Sends each entry into the runtime, and each call upwards from a lower layer, to the module that serves it.
 */
#pragma once

/* Hands the lower layers their tables of functions. */
void routing_connect(void);

/* Serves the syscall at the thread's rip. */
void routing_serve_syscall(void);
