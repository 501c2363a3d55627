// A program steps itself by the trap flag. Each instruction traps once, at its own address, whether or not
// the recorder has patched it or stands in for it.
#include "support/signals.h"

enum { TRAP_FLAG = 0x100, ROUNDS = 12, MOST_TRAPS = 64 };

static uintptr_t places[MOST_TRAPS];
static volatile int trap_count;
static uint64_t pushed_flags;
static uint64_t syscall_flags;

HANDLER(note_trap) {
    CHECK(info->si_code == TRAP_TRACE && (greg_t)info->si_addr == SAVED(RIP) && SAVED(TRAPNO) == 1);
    CHECK(!(__builtin_ia32_readeflags_u64() & TRAP_FLAG) && trap_count < MOST_TRAPS);
    places[trap_count++] = (uintptr_t)info->si_addr;
}

// Sets `flags` among the processor's, runs a little of everything, and clears them. Each label of the form
// `3:` is listed as a place where a trap is due. The kernel gives none after a syscall.
void run_with(uint64_t flags, uint64_t *pushed, uint64_t *at_syscall);
extern const int32_t expected_start[], expected_end[];
__asm__(".macro traps instruction:vararg\n"
        "\\instruction\n"
        "3: .pushsection .rodata; .long 3b - run_with; .popsection\n"
        ".endm\n"
        ".pushsection .rodata; .p2align 2; expected_start: .popsection\n"
        ".text; run_with: .cfi_startproc\n"
        "push %rbx; mov %rdx, %r8\n"
        "pushfq; or %rdi, (%rsp); popfq\n"
        "traps mov $110, %eax\n" // getppid, whose detour replaces this
        "traps xor %edi, %edi\n"
        "syscall\n"
        "traps mov %r11, (%r8)\n"
        "traps pushfq\n"
        "traps pop (%rsi)\n"
        "traps rdtsc\n"
        "traps xor %eax, %eax\n"
        "traps cpuid\n"
        "traps pushfq\n"
        "traps andq $~0x100, (%rsp)\n"
        "traps popfq\n"
        "pop %rbx; ret\n"
        "nopw 0x100(%rax,%rax)\n" // room for a detour of the other kind
        ".cfi_endproc\n"
        ".pushsection .rodata; expected_end: .popsection");

static void check_places(void) {
    // A hypervisor that stands in for cpuid may lose its trap, so that one is left out.
    const int after_cpuid = 7;
    int seen = 0;
    for (int index = 0; index < expected_end - expected_start; index++) {
        bool is_there = seen < trap_count && places[seen] == (uintptr_t)run_with + expected_start[index];
        CHECK(is_there || index == after_cpuid);
        seen += is_there;
    }
    CHECK(seen == trap_count);
}

static void step_through_routine(void) {
    for (int round = 0; round < ROUNDS; round++) {
        trap_count = 0;
        run_with(round % 3 == 1 ? 0 : TRAP_FLAG, &pushed_flags, &syscall_flags);
        if (round % 3 == 1) {
            CHECK(trap_count == 0 && !((pushed_flags | syscall_flags) & TRAP_FLAG));
        } else {
            CHECK(pushed_flags & syscall_flags & TRAP_FLAG);
            check_places();
        }
    }
}

HANDLER(start_stepping) {
    SAVED(EFL) |= TRAP_FLAG;
}

HANDLER(step_for_a_while) {
    places[trap_count % MOST_TRAPS] = SAVED(RIP);
    if (++trap_count == 300) {
        SAVED(EFL) &= ~TRAP_FLAG;
    }
}

// A handler turns the flag on and off, with a repeated instruction and a timer's signals in between.
static void step_by_handlers(void) {
    char source[40];
    char copy[sizeof source];
    fill_random(source, sizeof source);
    handle(SIGTRAP, step_for_a_while, 0);
    handle(SIGUSR1, start_stepping, 0);
    trap_count = 0;
    start_ticking(count_signal, 0, 500);
    CHECK(raise(SIGUSR1) == 0);
    void *to = copy;
    const void *from = source;
    size_t count = sizeof source;
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
    long laps = 0;
    while (trap_count < 300) {
        laps++;
    }
    stop_ticking();
    CHECK(trap_count == 300 && memcmp(source, copy, sizeof copy) == 0);
    SAY("%ld laps", laps);
    SAY_BYTES(places);
    SAY_BYTES(copy);
}

int main(void) {
    handle(SIGTRAP, note_trap, 0);
    step_through_routine();
    step_by_handlers();
}
