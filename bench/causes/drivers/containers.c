#define STB_DS_IMPLEMENTATION
#include "stb_ds.h"

#include <stdio.h>

int main(void) {
    long *lists[16] = {0};
    for (int round = 0; round < 3; round++) {
        for (long number = 0; number < 500; number++) {
            arrput(lists[number % 16], number * 1000003);
        }
        for (int list = 0; list < 16; list++) {
            printf("%ld\n", arrlast(lists[list]));
            arrfree(lists[list]);
        }
    }
}
