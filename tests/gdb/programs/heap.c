// Rewrites 16 MiB again and again, so that no two checkpoints share it.
#include <string.h>

char heap[16 << 20];

void rewritten(int pass) {
    (void)pass;
}

int main(void) {
    for (int pass = 1; pass <= 20; pass++) {
        memset(heap, pass, sizeof heap);
        rewritten(pass);
    }
    return 0;
}
