    /* Tracing and waiting. */
    [SYS_ptrace] = {QUICK, .perform = perform_ptrace},
    [SYS_wait4] = {MAY_BLOCK, {OUT(1, int), OUT(3, struct rusage)}},
    [SYS_waitid] = {MAY_BLOCK, {OUT(2, siginfo_t), OUT(4, struct rusage)}},
    [SYS_process_vm_writev] = {QUICK, .perform = perform_process_vm_writev},
    [SYS_process_vm_readv] = {QUICK, {OUT_VECTOR(1, 2)}},
