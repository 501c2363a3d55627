#include "host/base/names.h"

#include <stdio.h>

#include "core/base/registers.h"
#include "core/base/syscall_numbers.h"

const char *syscall_name(uint32_t number) {
    static const char *const names[] = {
#include <syscall_names.inc>
    };
#define NAME_OF(name, number) [number] = #name,
    static const char *const newer_names[] = {NEWER_SYSCALLS(NAME_OF)};
    static _Thread_local char unnamed[32];
    if (number < COUNT_OF(names) && names[number] != NULL) {
        return names[number];
    }
    if (number < COUNT_OF(newer_names) && newer_names[number] != NULL) {
        return newer_names[number];
    }
    snprintf(unnamed, sizeof unnamed, "syscall_%u", number);
    return unnamed;
}

const char *signal_name(int number) {
    static _Thread_local char name[32];
    const char *abbreviation = sigabbrev_np(number);
    if (abbreviation != NULL) {
        snprintf(name, sizeof name, "SIG%s", abbreviation);
    } else {
        snprintf(name, sizeof name, "SIG%d", number);
    }
    return name;
}

const char *register_name(unsigned index) {
    static const char *const names[REGISTER_COUNT] = {
        "rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi",    "r8",      "r9",
        "r10", "r11", "r12", "r13", "r14", "r15", "rip", "rflags", "fs_base", "gs_base"};
    return names[index];
}
