/* A doctored trace can take over its replay process: its code may store to the stub's stack, and so run any
 * of the stub's instructions with any registers. What is allowed here must therefore be harmless whoever asks
 * for it. The process can rearrange its own memory, and fork; it cannot make code, open a file, or name
 * another process. */
#pragma once

/* From now on any syscall that the stub has no need of kills the process. Returns 0 or a negative errno. */
long confine(void);
