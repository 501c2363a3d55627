/* Stands in for the instructions whose results differ from run to run. */
#pragma once

#include "guest/recorder/base/thread.h"

/* Whether the program has asked for that, with PR_SET_TSC. */
THREAD_PART(bool, faults_on_rdtsc);

/* Runs the instruction at the thread's rip. Returns false if it faults, and the thread then has the trap. */
bool instructions_run(const struct site *site);

/* A site for the rdtsc or rdtscp at `pc`, or NULL. These trap wherever they are, scanned or not. */
const struct site *instructions_recognise_clock(uint64_t pc);
