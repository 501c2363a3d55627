#include "guest/recorder/policy/placement.h"

#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/code/breakpoints.h"
#include "guest/recorder/policy/mix.h"

#define STACK_WORDS_SEARCHED 512

static uint32_t executable;

void placement_start_image(uint32_t file) {
    executable = file;
}

/* Any address of code among the thread's registers and the top of its stack, or 0. */
static uint64_t choose_origin(bool is_in_executable) {
    const uint64_t *registers = thread_current()->registers.value;
    uint64_t words[RIP + 1 + STACK_WORDS_SEARCHED] = {0};
    memcpy(words, registers, (RIP + 1) * sizeof *words);
    user_read(words + RIP + 1, registers[RSP],
              user_readable(registers[RSP], STACK_WORDS_SEARCHED * sizeof *words));
    uint64_t chosen = 0;
    uint64_t found = 0;
    for (size_t index = 0; index < COUNT_OF(words); index++) {
        const struct mapping *mapping = breakpoints_code_at(words[index]);
        if (mapping != NULL && (mapping->id == executable) == is_in_executable &&
            random_one_in(dice(), ++found)) {
            chosen = words[index];
        }
    }
    return chosen;
}

static void add_around(uint64_t origin) {
    breakpoints_add_around(origin, mix.breakpoint_odds, dice());
}

/* What a function calls tends to be linked near it. Libraries are more often right than the program is. */
void placement_add_breakpoints(void) {
    uint64_t origin = choose_origin(true);
    add_around(origin);
    add_around(random_one_in(dice(), 2) ? origin + STRETCH_BYTES : origin - STRETCH_BYTES);
    if (origin == 0 || random_one_in(dice(), 4)) {
        add_around(choose_origin(false));
    }
}
