/* Calls of every kind: nested, recursive, inlined, by a jump, left by longjmp, in a handler, a thread and a
 * library. */
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define APART __attribute__((noinline, noclone))

struct point {
    int x;
    int y;
};

static volatile int sink;
static jmp_buf landing;

APART int factorial(int n) { /* NOLINT(misc-no-recursion) */
    int rest = n <= 1 ? 1 : factorial(n - 1);
    sink = rest;
    return n * rest;
}

APART double scale(struct point point, double factor, const char *label) {
    sink = (unsigned char)*label;
    return (point.x + point.y) * factor;
}

static inline __attribute__((always_inline)) int twice(int value) {
    sink = value;
    return 2 * value;
}

APART int callee(int value) {
    sink = value;
    return value + 1;
}

APART int jumper(int value) {
    return callee(value * 10);
}

APART void drain(volatile int *left) {
    do {
        --*left;
    } while (*left > 0);
}

APART int escape(int lap) {
    if (lap % 2 == 1) {
        longjmp(landing, 1);
    }
    return lap;
}

static void on_signal(int number) {
    sink = callee(number);
}

static void *in_thread(void *unused) {
    sink = callee(500);
    return unused;
}

int main(int count, char **words) {
    sink = factorial(count + 2);
    sink = (int)scale((struct point){count, 2}, 1.5, "label");
    for (int lap = 0; lap < count + 1; lap++) {
        sink += twice(lap + sink % 1); /* in loop */
        getppid();
    }
    sink = jumper(count);
    drain(&(int){5});
    for (volatile int lap = 0; lap < 4; lap++) {
        if (setjmp(landing) == 0) {
            sink = escape(lap);
        }
    }
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    for (int lap = 0; lap < 2; lap++) {
        void *library = dlopen(words[1], RTLD_NOW);
        sink = ((int (*)(int))dlsym(library, "plugged"))(lap);
        dlclose(library);
    }
    return 0;
}
