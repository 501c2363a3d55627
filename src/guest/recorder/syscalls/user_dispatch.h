/* The program's own Syscall User Dispatch. The kernel keeps one setting for a thread, which is the runtime's.
 */
#pragma once

#include "guest/recorder/syscalls/call.h"
#include "guest/recorder/tracing/reports.h"

enum dispatch_verdict { DISPATCH_ALLOW, DISPATCH_TRAP, DISPATCH_BAD_SELECTOR, DISPATCH_NO_SELECTOR };

void user_dispatch_perform(struct call *call);

/* For a syscall whose instruction ends at `pc`. */
enum dispatch_verdict user_dispatch_judge(uint64_t pc);

/* Gives the kernel the program's setting, as the runtime leaves. */
void user_dispatch_restore(void);
