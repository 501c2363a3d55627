// Mappings, and a function small enough to generate into one.
#pragma once

#include "support/check.h"

#include <sys/mman.h>

#define PAGE 4096L
#define READ_WRITE (PROT_READ | PROT_WRITE)

// These may be newer than the headers.
enum {
    ADVICE_DONTNEED_LOCKED = 24,
    ADVICE_GUARD_INSTALL = 102,
    ADVICE_GUARD_REMOVE = 103,
    TYPE_DROPPABLE = 8
};

static inline long seal(const void *memory, size_t size) {
    enum { MSEAL = 462 };
    return syscall(MSEAL, memory, size, 0);
}

static inline void *map_checked(void *address, size_t size, int protection, int flags, int fd, off_t offset) {
    void *memory = mmap(address, size, protection, flags, fd, offset);
    CHECK(memory != MAP_FAILED);
    return memory;
}

static inline void *map_private(size_t size) {
    return map_checked(NULL, size, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static inline void *map_shared(size_t size) {
    return map_checked(NULL, size, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

static inline void *map_file(int fd, size_t size, int flags) {
    return map_checked(NULL, size, READ_WRITE, flags, fd, 0);
}

static inline void *map_code(size_t size) {
    return map_checked(NULL, size, READ_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static inline void protect(void *memory, size_t size, int protection) {
    CHECK(mprotect(memory, size, protection) == 0);
}

static inline int create_memfd(off_t size) {
    int fd = memfd_create("test", 0);
    CHECK(fd >= 0 && ftruncate(fd, size) == 0);
    return fd;
}

// Writes "mov $value, %eax; ret".
static inline void emit_return(void *code, int value) {
    enum { MOV_EAX = 0xb8, RET = 0xc3 };
    unsigned char *bytes = code;
    bytes[0] = MOV_EAX;
    memcpy(bytes + 1, &value, sizeof value);
    bytes[1 + sizeof value] = RET;
}

static inline int call_code(void *code) {
    __asm__ volatile("" ::: "memory");
    return ((int (*)(void))code)();
}

// Assembles position-independent code as data, between the symbols NAME and NAME_end.
#define CODE_TEMPLATE(name, text)                                                                            \
    extern const char(name)[];                                                                               \
    extern const char name##_end[];                                                                          \
    __asm__(".pushsection .rodata\n" #name ":\n" text "\n" #name "_end:\n.popsection")

#define COPY_TEMPLATE(code, name) memcpy((code), (name), (uintptr_t)name##_end - (uintptr_t)(name))
