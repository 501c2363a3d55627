#include "guest/recorder/code/patches.h"

#include "guest/recorder/base/protection_keys.h"
#include "guest/recorder/code/breakpoints.h"
#include "guest/recorder/code/detours.h"
#include "guest/recorder/code/traps.h"

void patches_restate(void) {
    uint32_t rights = keys_exchange(0);
    detours_restate();
    traps_restate();
    keys_exchange(rights);
}

bool patches_are_optional_in(uint64_t start, uint64_t end) {
    return detours_are_in(start, end) || breakpoints_are_in(start, end);
}

void patches_remove_optional(void) {
    breakpoints_remove_all();
    detours_remove_all();
}

void patches_remove_all(void) {
    uint32_t rights = keys_exchange(0);
    patches_remove_optional();
    traps_remove_all();
    keys_exchange(rights);
}

void patches_forget(uint64_t start, uint64_t end) {
    breakpoints_forget(start, end);
    detours_forget(start, end);
}
