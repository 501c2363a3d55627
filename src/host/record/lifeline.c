#include "host/record/lifeline.h"

/* To the kernel the word is a robust futex, which the thread whose id it holds has locked. This list replaces
 * libc's, which is empty, as the supervisor has no robust mutexes. */
void lifeline_hold(struct arena *arena) {
    static struct robust_list entry;
    static struct robust_list_head head;
    entry.next = &head.list;
    head.list.next = &entry;
    head.futex_offset = (long)(as_address(&arena->supervisor) - as_address(&entry));
    sys(SYS_set_robust_list, &head, sizeof head);
}
