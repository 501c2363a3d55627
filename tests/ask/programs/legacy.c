/* Makes two 32-bit syscalls: one that is served as a 64-bit call, and one that is not. */
enum { LEGACY_CLOSE = 6, LEGACY_UMASK = 60 };

static void call(long number, long argument) {
    __asm__ volatile("int $0x80" : "+a"(number) : "b"(argument) : "r8", "r9", "r10", "r11", "memory");
}

int main(void) {
    call(LEGACY_CLOSE, 77);
    call(LEGACY_UMASK, 0x12);
    return 0;
}
