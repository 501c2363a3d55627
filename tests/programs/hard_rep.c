// Timers strike half way through long string instructions, which then finish correctly.
// test: both-levels
#include "support/mapping.h"
#include "support/signals.h"

enum { SIZE = 2 * 1024 * 1024 };

static volatile greg_t instruction;
static volatile greg_t left;

HANDLER(note_progress) {
    if (SAVED(RIP) == instruction && SAVED(RCX) > 0 && SAVED(RCX) < SIZE) {
        left = SAVED(RCX);
    }
}

// Publishes the address of the instruction, runs it over SIZE bytes, and checks that it covered them all.
#define REPEAT(text, to, from, byte)                                                                         \
    do {                                                                                                     \
        void *rdi = (to);                                                                                    \
        const void *rsi = (from);                                                                            \
        size_t rcx = SIZE;                                                                                   \
        __asm__ volatile("lea 1f(%%rip), %%rdx; mov %%rdx, %[address]; 1: " text                             \
                         : "+D"(rdi), "+S"(rsi), "+c"(rcx), [address] "=m"(instruction)                      \
                         : "a"(byte)                                                                         \
                         : "rdx", "memory", "cc");                                                           \
        CHECK(rcx == 0);                                                                                     \
    } while (0)

static char *source;
static char *target;

static void fill(char byte) {
    REPEAT("rep stosb", source, NULL, byte);
    CHECK(source[0] == byte && source[SIZE - 1] == byte);
}

static void copy(char byte) {
    source[0] = source[SIZE - 1] = byte;
    REPEAT("rep movsb", target, source, 0);
    CHECK(target[0] == byte && target[SIZE - 1] == byte);
}

static void compare(char byte) {
    REPEAT("repe cmpsb", target, source, byte);
}

int main(void) {
    void (*const operations[])(char) = {fill, copy, compare};
    source = map_private(SIZE);
    target = map_private(SIZE);
    start_ticking(note_progress, 0, 2000);
    for (size_t i = 0; i < COUNT(operations); i++) {
        long rounds = 0;
        for (left = 0; left == 0; rounds++) {
            operations[i]((char)rounds);
        }
        SAY("struck in round %ld with %lld bytes left", rounds, left);
    }
    stop_ticking();
    CHECK(memcmp(source, target, SIZE) == 0);
}
