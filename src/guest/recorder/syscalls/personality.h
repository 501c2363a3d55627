/* The program's personality. The kernel's always has ADDR_NO_RANDOMIZE too, since a randomised image could
 * land in the reserved range. */
#pragma once

#include <stdint.h>

/* The protection that the kernel gives to memory for which the program asks this one. */
uint64_t personality_protection(uint64_t requested);
