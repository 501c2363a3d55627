/* Threads, a library that comes and goes, a longjmp, an inlined call, and a child that aborts. */
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static jmp_buf escape;
static volatile int total;

#ifdef PLUGIN
int plug(int number) {
    return number + 1; /* plugged */
}
#else
static inline __attribute__((always_inline)) void add(int amount) {
    total += amount; /* inlined */
}

static void *work(void *argument) {
    total += 1; /* working */
    total += 2; /* worked */
    return argument;
}

static void leap(void) {
    longjmp(escape, 1);
}

int main(int count, char **words) {
    void *library = dlopen(words[count - 1], RTLD_NOW);
    int (*plug)(int) = dlsym(library, "plug");
    total = plug(41); /* call */
    dlclose(library);
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL); /* join */
    if (setjmp(escape) == 0) {  /* set */
        leap();                 /* leap */
    }
    total = 0;         /* landed */
    add(total);        /* add */
    if (fork() == 0) { /* fork */
        total = 5;     /* child */
        abort();       /* abort */
    }
    wait(NULL);
    return 0;
}
#endif
