# shellcheck shell=bash
# OpenMP, whose threads spin at their barriers.

cat >main.c <<'END'
#include <omp.h>
#include <stdio.h>
int main(void) {
    double sum = omp_get_wtime();
    for (int round = 0; round < 10; round++) {
#pragma omp parallel for schedule(dynamic, 1000) reduction(+ : sum) num_threads(3)
        for (int i = 1; i < 1000000; i++) sum += (omp_get_thread_num() + 1.0) / i;
    }
    printf("sum %.17g\n", sum);
}
END
gcc -O2 -fopenmp -o main main.c
repeat_round_trip '^sum [0-9]' ./main
