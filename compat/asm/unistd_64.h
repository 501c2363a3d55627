#pragma once

#include_next <asm/unistd_64.h>

/* Linux 5.16 */
#ifndef __NR_futex_waitv
#define __NR_futex_waitv 449
#endif

/* Linux 5.17 */
#ifndef __NR_set_mempolicy_home_node
#define __NR_set_mempolicy_home_node 450
#endif
