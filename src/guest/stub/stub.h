/* The little that runs in a replay process beside the translated program: its start, and its loop of
 * commands. During a run the vector registers are the program's, and the stub leaves them alone. */
#pragma once

_Noreturn void stub_main(void);
