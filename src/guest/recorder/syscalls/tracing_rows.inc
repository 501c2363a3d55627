    /* Tracing and waiting. */
    [SYS_ptrace] = {QUICK, .perform = perform_ptrace},
    [SYS_wait4] = {MAY_BLOCK, .perform = perform_wait},
    [SYS_waitid] = {MAY_BLOCK, .perform = perform_wait},
    [SYS_process_vm_writev] = {QUICK, .perform = perform_process_vm_writev},
    [SYS_process_vm_readv] = {QUICK, {OUT_VECTOR(1, 2)}},
