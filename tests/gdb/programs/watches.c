// Changes memory in each of the ways that a watchpoint must notice.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

long cells[6];
char block[10000];
char received[8];
int setting = 5;
struct {
    unsigned low : 3;
    unsigned high : 5;
} bits;
struct __attribute__((packed)) {
    unsigned narrow : 4;
    unsigned long wide : 63;
} straddling;

void finish(void) {
}

int main(void) {
    for (int index = 0; index < 6; index++) {
        cells[index] = index + 1;
    }
    block[9000] = 'x';
    int ends[2];
    if (pipe(ends) != 0 || write(ends[1], "piped", 5) != 5 || read(ends[0], received, 5) != 5) {
        abort();
    }
    int copy = setting;
    setting = copy;
    bits.high = 9;
    bits.low = 2;
    memset(block, 'y', sizeof block);
    finish();
    return 0;
}
