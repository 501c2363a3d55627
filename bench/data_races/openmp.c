/* OpenMP's regions, loops and tasks. */
#include "cases.h"

#include <omp.h>

#define COUNT 200

int first[COUNT + 1];
int second[COUNT + 1];
int sum;
double real_sum;

static void warm_up(void) {
#pragma omp parallel
    use(omp_get_thread_num());
}

CASE(racy_dependence) {
#pragma omp parallel for
    for (int index = 0; index < COUNT; index++) {
        first[index] = first[index + 1] + 1; /* racy_dependence */
    }
}

CASE(racy_second_region) {
    warm_up();
#pragma omp parallel for /* racy_second_region */
    for (int index = 0; index < COUNT; index++) {
        first[index + 1] = first[index] + 1; /* racy_second_region */
    }
}

CASE(racy_no_reduction) {
    warm_up();
#pragma omp parallel
    sum += omp_get_thread_num(); /* racy_no_reduction */
}

CASE(racy_nowait) {
#pragma omp parallel
    {
#pragma omp for nowait
        for (int index = 0; index < COUNT; index++) {
            first[index] = index; /* racy_nowait */
        }
        use(first[0] + first[COUNT - 1]); /* racy_nowait */
    }
}

CASE(racy_after_barrier) {
#pragma omp parallel
    {
        first[omp_get_thread_num()] = 1;
#pragma omp barrier
        sum++; /* racy_after_barrier */
#pragma omp barrier
        second[omp_get_thread_num()] = 1;
    }
}

CASE(racy_master) {
#pragma omp parallel
    {
#pragma omp master
        sum = 5;  /* racy_master */
        use(sum); /* racy_master */
    }
}

CASE(racy_single_nowait) {
#pragma omp parallel
    {
#pragma omp single nowait
        sum = 5;  /* racy_single_nowait */
        use(sum); /* racy_single_nowait */
    }
}

CASE(racy_two_criticals) {
#pragma omp parallel
    if (omp_get_thread_num() == 0) {
#pragma omp critical(one)
        sum++; /* racy_two_criticals */
    } else {
#pragma omp critical(two)
        sum += 2; /* racy_two_criticals */
    }
}

CASE(racy_sections) {
#pragma omp parallel sections
    {
#pragma omp section
        sum = 1; /* racy_sections */
#pragma omp section
        sum = 2; /* racy_sections */
    }
}

CASE(racy_dynamic) {
#pragma omp parallel for schedule(dynamic)
    for (int index = 0; index < 4; index++) {
        sum++; /* racy_dynamic */
        PAUSE();
    }
}

CASE(racy_tasks) {
#pragma omp parallel
#pragma omp single
    for (int index = 0; index < 2; index++) {
#pragma omp task
        {
            PAUSE();
            sum++; /* racy_tasks */
        }
    }
}

CASE(phases) {
    for (int round = 0; round < 3; round++) {
#pragma omp parallel
        {
#pragma omp for
            for (int index = 0; index < COUNT; index++) {
                first[index] = second[COUNT - index] + 1;
            }
#pragma omp for schedule(dynamic, 7)
            for (int index = 0; index < COUNT; index++) {
                second[index] = first[COUNT - index];
            }
#pragma omp single
            sum += second[5];
            use(sum);
        }
        sum++;
    }
}

CASE(reductions) {
#pragma omp parallel for reduction(+ : sum)
    for (int index = 0; index < COUNT; index++) {
        sum += index;
    }
#pragma omp parallel for reduction(+ : real_sum) num_threads(9)
    for (int index = 0; index < COUNT; index++) {
        real_sum += index;
    }
#pragma omp parallel for reduction(max : sum) reduction(+ : real_sum)
    for (int index = 0; index < COUNT; index++) {
        sum = index > sum ? index : sum;
        real_sum += sum;
    }
    use(sum + (long)real_sum);
}

CASE(exclusion) {
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel
    {
#pragma omp critical
        first[0]++;
#pragma omp atomic
        sum++;
#pragma omp atomic
        real_sum += 0.5;
#pragma omp atomic write
        first[2] = 1;
        omp_set_lock(&lock);
        first[1]++;
        omp_unset_lock(&lock);
#pragma omp for ordered schedule(dynamic)
        for (int index = 0; index < 8; index++) {
#pragma omp ordered
            first[3]++;
        }
    }
}

CASE(private_copies) {
    int last = 0;
#pragma omp parallel
    {
        int chosen_value;
#pragma omp single copyprivate(chosen_value)
        chosen_value = 7;
#pragma omp for lastprivate(last)
        for (int index = 0; index < COUNT; index++) {
            last = index + chosen_value;
        }
#pragma omp sections
        {
#pragma omp section
            first[0] = last;
#pragma omp section
            first[1] = last;
        }
        use(first[0] + first[1]);
    }
}

static int fibonacci(int number) { // NOLINT(misc-no-recursion)
    int parts[2] = {number, 0};
    if (number > 1) {
#pragma omp task shared(parts)
        parts[0] = fibonacci(number - 1);
#pragma omp task shared(parts)
        parts[1] = fibonacci(number - 2);
#pragma omp taskwait
    } else {
        usleep(200);
    }
    return parts[0] + parts[1];
}

CASE(tasks) {
#pragma omp parallel
#pragma omp single
    {
        use(fibonacci(8));
        for (int round = 0; round < 4; round++) {
#pragma omp task depend(inout : sum)
            PAUSE(), sum++;
#pragma omp task depend(in : sum)
            first[round] = sum;
        }
    }
    use(first[3]);
}
