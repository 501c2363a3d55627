/* The program's registers, as a tracer sees them while the thread is really in the runtime. */
#pragma once

#include "host/record/tracing/tracees.h"

/* Copy them from the thread's report, and back. */
void registers_take_from_report(struct tracee *tracee);
void registers_give_to_report(struct tracee *tracee);

/* For a thread that is ending, and has made no report. */
void registers_take_from_runtime(struct tracee *tracee);

/* Makes a request that reads or writes them. Returns a negative errno if it fails. */
int64_t registers_request(struct tracee *tracee, uint64_t request, uint64_t address, uint64_t data);

/* For PTRACE_GET_SYSCALL_INFO, which returns the size, and for its opposite. */
size_t registers_describe_syscall(const struct tracee *tracee, struct syscall_info *info);
int64_t registers_change_syscall(struct tracee *tracee, const struct syscall_info *info);
