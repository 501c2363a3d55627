// Each thread has a GS base of its own, which lasts through syscalls, signals, preemption and fork.
#include "support/process.h"
#include "support/thread.h"

#include <asm/prctl.h>

struct table {
    long value;
    long (*function)(void);
};

static atomic_int turn;
static _Thread_local volatile long seen_by_handler;

static long load_value(void) {
    long value;
    __asm__ volatile("mov %%gs:0, %0" : "=r"(value));
    return value;
}

static __attribute__((naked)) long jump_through_table(void) {
    __asm__("jmp *%gs:8");
}

static void on_signal(int number) {
    (void)number;
    seen_by_handler = load_value();
}

static void check_base(const struct table *table) {
    const void *base = NULL;
    CHECK(syscall(SYS_arch_prctl, ARCH_GET_GS, &base) == 0 && base == table);
    __asm__ volatile("rdgsbase %0" : "=r"(base));
    CHECK(base == table && jump_through_table() == table->value);
    CHECK(raise(SIGUSR1) == 0 && seen_by_handler == table->value);
}

// Spinning makes the recorder preempt the thread.
static void check_in_turn(const struct table *table, int parity) {
    for (int round = parity; round < 10; round += 2) {
        spin_until(&turn, round);
        check_base(table);
        turn++;
    }
}

static void *run_other(void *inherited) {
    check_base(inherited);
    const struct table own = {random_value(), load_value};
    __asm__ volatile("wrgsbase %0" : : "r"(&own) : "memory");
    check_in_turn(&own, 1);
    SAY("other %ld", load_value());
    return NULL;
}

int main(void) {
    struct table table = {random_value(), load_value};
    CHECK(signal(SIGUSR1, on_signal) != SIG_ERR);
    CHECK(syscall(SYS_arch_prctl, ARCH_SET_GS, &table) == 0);
    check_base(&table);
    CHECK_FAILS(syscall(SYS_arch_prctl, ARCH_SET_GS, UINT64_MAX), EPERM);

    pthread_t other = start_thread(run_other, (long)&table);
    check_in_turn(&table, 0);
    join_thread(other);

    pid_t child = fork_checked();
    if (child == 0) {
        check_base(&table);
        SAY("child %ld", load_value());
        return 0;
    }
    expect_exit(child, 0);
    SAY("main %ld", load_value());
}
