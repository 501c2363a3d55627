/* Ends the process, when the runtime cannot go on. */
#pragma once

_Noreturn void runtime_fail(const char *reason);
