// A program makes a segment with modify_ldt, reads the table back, and loads through the segment.
// test: no-pie
#include "support/process.h"

#include <asm/ldt.h>

enum { READ = 0, WRITE = 0x11, ENTRY = 5, SELECTOR = ENTRY << 3 | 7, LIMIT = 0x1234 };

static int values[2];

// The result is an int, which the kernel does not extend.
static int modify_ldt(int function, void *bytes, size_t size) {
    return (int)syscall(SYS_modify_ldt, function, bytes, size);
}

static int set_entry(unsigned number, const int *base) {
    struct user_desc entry = {
        .entry_number = number, .base_addr = (uintptr_t)base, .limit = LIMIT, .seg_32bit = 1};
    return modify_ldt(WRITE, &entry, sizeof entry);
}

static int load_through_segment(void) {
    int value;
    unsigned limit = 0;
    __asm__ volatile("mov %2, %%gs; mov %%gs:0, %0; lsl %2, %1"
                     : "=&r"(value), "+&r"(limit)
                     : "r"(SELECTOR)
                     : "memory", "cc");
    CHECK(limit == LIMIT);
    return value;
}

static void use_other_base(void) {
    CHECK(load_through_segment() == values[0]);
    CHECK(set_entry(ENTRY, &values[1]) == 0 && load_through_segment() == values[1]);
    SAY("child %d", load_through_segment());
}

int main(void) {
    fill_random(values, sizeof values);
    skip_unless(set_entry(ENTRY, &values[0]) == 0, "modify_ldt");
    CHECK(set_entry(LDT_ENTRIES, values) == -EINVAL);
    uint64_t table[ENTRY + 3];
    fill_random(table, sizeof table);
    CHECK(modify_ldt(READ, table, sizeof table) == sizeof table && (uint16_t)table[ENTRY] == LIMIT);
    SAY_BYTES(table);
    expect_exit(start_child(use_other_base), 0);
    for (int round = 0; round < 5; round++) {
        usleep(1000);
        SAY("parent %d", load_through_segment());
    }
}
