/* The probes that checks.c lists. */
#pragma once

#include "host/base/heap.h"

#define check_passes(...) (failure_note(__VA_ARGS__), true)

/* kernel.c */
bool probe_kernel(void);
bool probe_processor(void);
bool probe_proc(void);
bool probe_dispatch(void);
bool probe_ptrace(void);
bool probe_seccomp(void);
bool probe_shared_memory(void);
bool probe_time_stamp_counter(void);
bool probe_pidfds(void);
bool probe_fixed_addresses(void);
bool probe_pagemap_scan(void);
bool probe_replay_memory(void);

/* surroundings.c */
bool probe_trace_directory(void);
bool probe_space(void);
bool probe_gdb(void);
bool probe_round_trip(void);
