// Nothing but the cheapest of syscalls, which shows what the recorder adds to each one.
#include <stdio.h>
#include <unistd.h>

int main(void) {
    long sum = 0;
    for (int i = 0; i < 1000000; i++) {
        sum += getppid();
    }
    printf("%ld\n", sum);
}
