/* The syscalls that are newer than Linux 6.1, which the headers may lack; see compat/README.md. */
#pragma once

#include <sys/syscall.h>

/* clang-format off */
#define NEWER_SYSCALLS(X) \
    X(uretprobe, 335) X(uprobe, 336) X(cachestat, 451) X(fchmodat2, 452) X(map_shadow_stack, 453) \
    X(futex_wake, 454) X(futex_wait, 455) X(futex_requeue, 456) X(statmount, 457) X(listmount, 458) \
    X(lsm_get_self_attr, 459) X(lsm_set_self_attr, 460) X(lsm_list_modules, 461) X(mseal, 462) \
    X(setxattrat, 463) X(getxattrat, 464) X(listxattrat, 465) X(removexattrat, 466) X(open_tree_attr, 467) \
    X(file_getattr, 468) X(file_setattr, 469) X(listns, 470) X(rseq_slice_yield, 471) X(fchroot, 472)
/* clang-format on */

#define NUMBER_OF_NEWER_SYSCALL(name, number) NR_##name = (number),
enum { NEWER_SYSCALLS(NUMBER_OF_NEWER_SYSCALL) };
