// Every instruction that stores the address of the last x87 instruction, with every form of operand. An
// exception is pending, so that AMD's processors store that address, as Intel's always do.
#include "support/mapping.h"

enum { AREA_BYTES = 1024, ZERO_DIVIDE_UNMASKED = 0x37b, X87_AND_SSE = 3 };

static _Alignas(64) unsigned char in_data[AREA_BYTES];
static _Alignas(64) __thread unsigned char in_thread[AREA_BYTES];
static unsigned char *below_2_gib;
static const uint16_t control = ZERO_DIVIDE_UNMASKED;

static void show(const char *what, unsigned char *area) {
    CHECK(memcmp(area, &control, sizeof control) == 0);
    say_digest(what, area, AREA_BYTES);
    memset(area, 0, AREA_BYTES);
}

#define STORE(instruction, operand, area, base, index)                                                       \
    __asm__ volatile("fldcw %0; fld1; fldz; fdivrp; " instruction " " operand "; fninit"                     \
                     :                                                                                       \
                     : "m"(control), "a"(X87_AND_SSE), "d"(0), "S"(base), "c"((long)(index)), "m"(in_data)   \
                     : "memory");                                                                            \
    show(instruction " " operand, area)

#define STORE_IN_EACH_WAY(instruction)                                                                       \
    STORE(instruction, "(%%rsi)", in_data, in_data, 0);                                                      \
    STORE(instruction, "%5", in_data, 0L, 0);                                                                \
    STORE(instruction, "-24(%%rsi,%%rcx,8)", in_data, in_data, 3);                                           \
    STORE(instruction, "0(,%%rcx,4)", in_data, 0L, (uintptr_t)in_data / 4);                                  \
    STORE(instruction, "%%fs:(%%rsi)", in_thread,                                                            \
          (uintptr_t)in_thread - (uintptr_t)__builtin_thread_pointer(), 0);                                  \
    STORE(instruction, "%%gs:0", in_data, 0L, 0);                                                            \
    STORE(instruction, "(%%esi,%%ecx)", below_2_gib, (uintptr_t)below_2_gib + 1, -1U)

static void store_everywhere(void) {
    STORE_IN_EACH_WAY("fnstenv");
    STORE_IN_EACH_WAY("fnstenvs");
    STORE_IN_EACH_WAY("fnsave");
    STORE_IN_EACH_WAY("fnsaves");
    STORE_IN_EACH_WAY("fxsave");
    STORE_IN_EACH_WAY("fxsave64");
    STORE_IN_EACH_WAY("xsave");
    STORE_IN_EACH_WAY("xsave64");
}

// The recorder hides these from cpuid, but a program that it attaches to has already asked.
static void store_by_hidden_variants(void) {
    static char processors[16 * 1024];
    read_file("/proc/cpuinfo", processors, sizeof processors);
    if (strstr(processors, " xsaveopt") != NULL) {
        STORE_IN_EACH_WAY("xsaveopt64");
    }
    if (strstr(processors, " xsavec") != NULL) {
        STORE_IN_EACH_WAY("xsavec64");
    }
}

int main(void) {
    below_2_gib = map_checked(NULL, PAGE, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
    __asm__ volatile("wrgsbase %0" : : "r"(in_data));
    // By the last round, each trap has given way to a detour.
    for (int round = 0; round < 6; round++) {
        store_everywhere();
    }
    store_by_hidden_variants();
}
