/* Stands in for the instructions whose results differ from run to run. */
#pragma once

#include "guest/recorder/base/thread.h"

/* Whether the program has asked for that, with PR_SET_TSC. */
THREAD_PART(bool, faults_on_rdtsc);

/* Runs the instruction at the thread's rip. Returns false if it faults, and the thread then has the trap. */
bool instructions_run(const struct site *site);

/* A site for the rdtsc, rdtscp or cpuid at `pc`, or NULL. These can trap wherever they are, scanned or not.
 */
const struct site *instructions_recognise(uint64_t pc);

/* Whether the program has asked that the instruction fault. */
bool instructions_is_forbidden(const struct site *site);
