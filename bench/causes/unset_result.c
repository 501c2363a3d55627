/* A lookup that fails leaves its result unwritten.
 * Expect: uninitialised */
#include <stdio.h>

__attribute__((noinline)) static void dirty(void) {
    volatile long scratch[64];
    for (int i = 0; i < 64; i++)
        scratch[i] = 0x7777;
}

__attribute__((noipa)) static int lookup(int key, const char **text) {
    if (key != 1)
        return -1;
    *text = "one";
    return 0;
}

__attribute__((noinline)) static void show(int key) {
    const char *text;
    lookup(key, &text);
    puts(text); /* guilty */
}

int main(int count, char **words) {
    dirty();
    show(count + 1);
    return 0;
}
