/* Hangs in the way that its argument names, whatever the schedule. */
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct account {
    long balance;
    pthread_mutex_t lock;
};

static struct account accounts[2];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t meeting;
static sem_t forks[2];
static atomic_int flags[2];
static volatile int ready;
static volatile int stage = 7;
static int items;

static void meet(void) {
    pthread_barrier_wait(&meeting);
}

static pthread_t start(void *(*function)(void *), void *argument) {
    pthread_t thread;
    pthread_create(&thread, NULL, function, argument);
    return thread;
}

static void transfer(struct account *from, struct account *to) {
    pthread_mutex_lock(&from->lock); /* takes first */
    meet();
    pthread_mutex_lock(&to->lock); /* wants second */
    to->balance++;
}

static void *transfer_back(void *pair) {
    transfer((struct account *)pair + 1, pair);
    return NULL;
}

static void opposite_orders(void) {
    start(transfer_back, accounts);
    transfer(&accounts[0], &accounts[1]);
}

static void on_heap(void) {
    static struct account *pair;
    pair = calloc(2, sizeof *pair);
    start(transfer_back, pair);
    transfer(&pair[0], &pair[1]);
}

static void between_processes(void) {
    struct {
        struct account pair[2];
        pthread_barrier_t meeting;
    } *shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_mutexattr_t of_mutex;
    pthread_barrierattr_t of_barrier;
    pthread_mutexattr_init(&of_mutex);
    pthread_mutexattr_setpshared(&of_mutex, PTHREAD_PROCESS_SHARED);
    pthread_barrierattr_init(&of_barrier);
    pthread_barrierattr_setpshared(&of_barrier, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(&shared->pair[0].lock, &of_mutex);
    pthread_mutex_init(&shared->pair[1].lock, &of_mutex);
    pthread_barrier_init(&shared->meeting, &of_barrier, 2);
    const int side = fork() == 0;
    pthread_mutex_lock(&shared->pair[side].lock); /* takes shared */
    pthread_barrier_wait(&shared->meeting);
    pthread_mutex_lock(&shared->pair[!side].lock); /* wants shared */
    items++;
}

static void twice(void) {
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
    pthread_mutex_lock(&mutex); /* takes once */
    pthread_mutex_lock(&mutex); /* takes again */
    items++;
}

static void *leave_locked(void *unused) {
    pthread_mutex_lock(&mutex); /* never unlocks */
    return unused;
}

static void owner_ends(void) {
    pthread_join(start(leave_locked, NULL), NULL);
    pthread_mutex_lock(&mutex); /* wants abandoned */
    items++;
}

static void *hold_and_sleep(void *unused) {
    pthread_mutex_lock(&mutex); /* holds for long */
    meet();
    sleep(1000);
    return unused;
}

static void fork_while_held(void) {
    start(hold_and_sleep, NULL);
    meet();
    if (fork() == 0) {
        pthread_mutex_lock(&mutex); /* wants in child */
    }
    wait(NULL);
}

static void slow_holder(void) {
    start(hold_and_sleep, NULL);
    meet();
    pthread_mutex_lock(&mutex);
    items++;
}

static void *read_then_lock(void *unused) {
    pthread_rwlock_rdlock(&table); /* reads table */
    meet();
    pthread_mutex_lock(&mutex); /* reader wants */
    return unused;
}

static void reader_and_writer(void) {
    pthread_rwlock_rdlock(&table);
    pthread_rwlock_unlock(&table);
    start(read_then_lock, NULL);
    pthread_mutex_lock(&mutex); /* writer takes */
    meet();
    pthread_rwlock_wrlock(&table); /* writer wants */
    items++;
}

static void join_with_lock(void) {
    pthread_mutex_lock(&mutex);                    /* joiner takes */
    pthread_join(start(leave_locked, NULL), NULL); /* joins */
    items++;
}

static void *dine(void *side) {
    sem_wait(&forks[side != NULL]); /* takes fork */
    meet();
    sem_wait(&forks[side == NULL]); /* wants fork */
    return NULL;
}

static void semaphores(void) {
    sem_init(&forks[0], 0, 1);
    sem_init(&forks[1], 0, 1);
    start(dine, forks);
    dine(NULL);
}

static void acquire(atomic_int *flag) {
    while (atomic_exchange(flag, 1) != 0) { /* spin lock */
    }
}

static void *take_flags(void *side) {
    acquire(&flags[side != NULL]);
    meet();
    acquire(&flags[side == NULL]);
    return NULL;
}

static void spin_locks(void) {
    start(take_flags, flags);
    take_flags(NULL);
}

static void *announce(void *unused) {
    pthread_mutex_lock(&mutex);
    ready = 1; /* sets ready */
    items++;
    pthread_cond_signal(&changed); /* notifies */
    pthread_mutex_unlock(&mutex);
    return unused;
}

static void stale_check(void) {
    if (!ready) { /* checks ready */
        pthread_join(start(announce, NULL), NULL);
        pthread_mutex_lock(&mutex);
        pthread_cond_wait(&changed, &mutex); /* waits late */
    }
    items++;
}

/* Its one notification had no waiter either, but was heeded. */
static void starved_consumer(void) {
    pthread_join(start(announce, NULL), NULL);
    pthread_mutex_lock(&mutex);
    for (;; items--) {
        while (items == 0) {
            pthread_cond_wait(&changed, &mutex); /* waits for more */
        }
    }
}

static void *advance(void *unused) {
    stage = 3; /* last writes */
    return unused;
}

static void spin(void) {
    pthread_join(start(advance, NULL), NULL);
    while (stage != 4) { /* spins */
    }
}

static void poll_slowly(void) {
    pthread_join(start(advance, NULL), NULL);
    while (stage != 4) {
        usleep(100); /* naps */
    }
}

static void full_pipe(void) {
    static char bytes[1 << 20];
    int ends[2];
    if (pipe(ends) == 0 && fork() == 0) { /* makes pipe */
        close(ends[0]);
        _exit(write(ends[1], bytes, sizeof bytes) < 0); /* fills pipe */
    }
    close(ends[1]);
    wait(NULL); /* waits for writer */
    items++;
}

static void unclosed_pipe(void) {
    int ends[2];
    if (pipe(ends) == 0 && fork() == 0) {
        _exit(read(ends[0], &items, 1) < 0); /* reads own pipe */
    }
    close(ends[1]);
    wait(NULL);
}

static void file_lock(void) {
    flock(open("lock", O_CREAT | O_RDWR | O_CLOEXEC, 0600), LOCK_EX); /* locks file */
    if (fork() == 0) {
        close(3);
        _exit(flock(open("lock", O_RDWR), LOCK_EX)); /* wants file */
    }
    wait(NULL);
}

static void idle(void) {
    for (;;) {
        pause();
    }
}

#define CASE(name)                                                                                           \
    { #name, name }

int main(int count, char **words) {
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {CASE(opposite_orders),
                 CASE(on_heap),
                 CASE(between_processes),
                 CASE(twice),
                 CASE(owner_ends),
                 CASE(fork_while_held),
                 CASE(slow_holder),
                 CASE(reader_and_writer),
                 CASE(join_with_lock),
                 CASE(semaphores),
                 CASE(spin_locks),
                 CASE(stale_check),
                 CASE(starved_consumer),
                 CASE(spin),
                 CASE(poll_slowly),
                 CASE(full_pipe),
                 CASE(unclosed_pipe),
                 CASE(file_lock),
                 CASE(idle)};
    pthread_barrier_init(&meeting, NULL, 2);
    for (size_t index = 0; count == 2 && index < sizeof cases / sizeof *cases; index++) {
        if (strcmp(words[1], cases[index].name) == 0) {
            cases[index].run();
        }
    }
    return 1;
}
