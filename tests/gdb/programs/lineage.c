// Makes syscalls, children of both kinds and a write to shared memory, and then becomes its arguments'
// program. With none, it crashes on a page that it has unmapped, while another thread waits.
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int *shared;
static volatile char *page;
static __thread int own;
static pthread_barrier_t ready;

static int plus_own(int number) {
    return number + own;
}

static void culprit(void) {
    *shared = 666;
}

static void release(void) {
    munmap((void *)page, 4096);
}

static void *idle(void *unused) {
    own = 100;
    pthread_barrier_wait(&ready);
    pause();
    return unused;
}

static int crash(void) {
    pthread_t thread;
    pthread_barrier_init(&ready, NULL, 2);
    pthread_create(&thread, NULL, idle, NULL);
    pthread_barrier_wait(&ready);
    page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *page = 1;
    release();
    return *page;
}

static void have_children(void) {
    shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (fork() == 0) {
        culprit();
        _exit(plus_own(1));
    }
    wait(NULL);
    if (vfork() == 0) {     // NOLINT(clang-analyzer-security.insecureAPI.vfork): it is what is tested
        _exit(plus_own(2)); // NOLINT(clang-analyzer-unix.Vfork)
    }
    wait(NULL);
}

int main(int count, char **words) {
    if (write(STDOUT_FILENO, "say \"", 5) + write(STDOUT_FILENO, "it\"", 3) != 8 || count < 2) {
        return crash();
    }
    have_children();
    plus_own(3);
    execv(words[1], words + 1);
    return 1;
}
