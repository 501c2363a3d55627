#pragma once

#include_next <sys/syscall.h>

/* glibc names only the syscalls that it knew of when it was released. */
#ifndef SYS_futex_waitv
#define SYS_futex_waitv __NR_futex_waitv
#endif
#ifndef SYS_set_mempolicy_home_node
#define SYS_set_mempolicy_home_node __NR_set_mempolicy_home_node
#endif
