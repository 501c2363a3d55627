/* Changes to the program's code. A trap makes an instruction fault that otherwise would not. A detour saves
 * the cost of trapping, and is added once a site has trapped a few times. Whatever changes code adds to the
 * open event. */
#pragma once

#include "guest/recorder/runtime.h"

#define OPCODE_HLT 0xf4

/* Whether a mapping still holds the code that the supervisor scanned, and can be changed privately. */
bool patching_accepts(const struct mapping *mapping);

/* Code is written between two calls of the first. */
bool patching_set_writable(const struct mapping *mapping, bool is_writable);
void patching_write_code(uint64_t address, const uint8_t *bytes, size_t size);

void patching_add_traps(const struct mapping *mapping);

/* The site at `pc`, if a trap has been put there. */
const struct site *patching_trap_at(uint64_t pc);

void patching_count_trap(uint64_t pc);
bool patching_has_detours_to_add(void);
void patching_add_detours(void);

/* The site that a detour stands for, and its address. */
const struct site *patching_site_of_detour(uint32_t detour, uint64_t *address);

/* Whether a thread at `pc` is on its way into the runtime. */
bool patching_is_in_detour(uint64_t pc);

/* Records every patch that is in place. */
void patching_restate(void);

/* Removes every detour, jump page and breakpoint, when they are in the program's way. */
void patching_remove_detours(void);
bool patching_has_detours_in(uint64_t start, uint64_t end);

/* Removes the traps too. */
void patching_remove_all(void);

/* The code in a range is gone, patches and all. */
void patching_forget(uint64_t start, uint64_t end);
