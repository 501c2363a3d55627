/* Threads, their locks, and the heap. */
#include "cases.h"

#include <semaphore.h>
#include <threads.h>

struct account {
    char initial;
    char grade;
    int balance;
    long history[40];
};

int counter;
int ready;
int table[64];
char text[64] = "text";
struct account account;
struct account *shared;
__thread int own;
pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t other_mutex = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
pthread_once_t once = PTHREAD_ONCE_INIT;
pthread_spinlock_t spin;
pthread_barrier_t barrier;
sem_t semaphore;
mtx_t c11_mutex;
cnd_t c11_condition;

static void *count(void *unused) {
    counter++; /* racy_counter racy_one_locks racy_detached racy_many_threads */
    return unused;
}

static void *count_locked(void *unused) {
    pthread_mutex_lock(&mutex);
    counter++; /* racy_one_locks racy_two_locks */
    pthread_mutex_unlock(&mutex);
    return unused;
}

static void *count_by_other_lock(void *unused) {
    pthread_mutex_lock(&other_mutex);
    counter += 2; /* racy_two_locks */
    pthread_mutex_unlock(&other_mutex);
    return unused;
}

CASE(racy_counter) {
    both(count, count, NULL);
}
CASE(racy_one_locks) {
    both(count, count_locked, NULL);
}
CASE(racy_two_locks) {
    both(count_locked, count_by_other_lock, NULL);
}
CASE(locked_counter) {
    both(count_locked, count_locked, NULL);
}

static void run_many(worker *function) {
    pthread_t threads[50];
    for (int index = 0; index < 50; index++) {
        pthread_create(&threads[index], NULL, function, NULL);
    }
    for (int index = 0; index < 50; index++) {
        pthread_join(threads[index], NULL);
    }
}

CASE(racy_many_threads) {
    run_many(count);
}
CASE(many_threads) {
    run_many(count_locked);
}

static void detach(worker *function) {
    pthread_t thread;
    pthread_create(&thread, NULL, function, NULL);
    pthread_detach(thread);
    PAUSE();
}

CASE(racy_detached) {
    detach(count);
    detach(count);
}

static void *use_own_memory(void *unused) {
    int local[32];
    own++;
    for (int index = 0; index < 32; index++) {
        local[index] = own + index;
    }
    use((long)local + local[own]);
    return unused;
}

CASE(stacks_used_again) {
    for (int round = 0; round < 3; round++) {
        detach(use_own_memory);
    }
}

static void *count_and_print(void *unused) {
    printf("%s\n", text);
    free(strdup(text));
    counter++; /* racy_beside_stdio */
    printf("%s\n", text);
    return unused;
}

CASE(racy_beside_stdio) {
    both(count_and_print, count_and_print, NULL);
}

static void *set_local(void *local) {
    *(int *)local = 1; /* racy_stack */
    return NULL;
}

CASE(racy_stack) {
    int local = 0;
    pthread_t thread;
    pthread_create(&thread, NULL, set_local, &local);
    PAUSE();
    use(local); /* racy_stack */
    pthread_join(thread, NULL);
}

static void *deposit(void *argument) {
    struct account *target = argument;
    target->history[38] = 5; /* racy_heap racy_free racy_memset racy_copy */
    return NULL;
}

static void *release(void *target) {
    PAUSE();
    free(target); /* racy_free */
    return NULL;
}

static void *wipe(void *target) {
    memset(target, 0, sizeof account - (size_t)ready); /* racy_memset */
    return NULL;
}

static void *copy(void *target) {
    account = *(struct account *)target; /* racy_copy */
    return NULL;
}

CASE(racy_heap) {
    both(deposit, deposit, shared = malloc(sizeof *shared));
}
CASE(racy_free) {
    both(deposit, release, malloc(sizeof *shared));
}
CASE(racy_memset) {
    both(deposit, wipe, &account);
}
CASE(racy_copy) {
    both(deposit, copy, shared = calloc(1, sizeof *shared));
}

static void *set_initial(void *unused) {
    account.initial = 'a';
    return unused;
}

static void *set_grade(void *unused) {
    account.grade = 'b';
    return unused;
}

CASE(neighbouring_bytes) {
    both(set_initial, set_grade, NULL);
}

static void *measure(void *unused) {
    use((long)strlen(text)); /* racy_string */
    return unused;
}

static void *set_letter(void *index) {
    text[(long)index] = 'x'; /* racy_string */
    return NULL;
}

CASE(racy_string) {
    both(measure, set_letter, (void *)2);
}
CASE(past_end_of_string) {
    both(measure, set_letter, (void *)9);
}

static void *churn(void *unused) {
    for (int round = 0; round < 100; round++) {
        void *blocks[3] = {malloc(2000), calloc(1, 200000)};
        use(posix_memalign(&blocks[2], 128, 3000));
        blocks[0] = realloc(blocks[0], 5000);
        for (int index = 0; index < 3; index++) {
            memset(blocks[index], round, 2000);
            use((long)blocks[index] / 3);
            free(blocks[index]);
        }
    }
    return unused;
}

CASE(blocks_used_again) {
    detach(churn);
    detach(churn);
    both(churn, churn, NULL);
}

static void *read_under_read_lock(void *unused) {
    pthread_rwlock_rdlock(&rwlock);
    use(counter); /* racy_read_lock */
    pthread_rwlock_unlock(&rwlock);
    return unused;
}

static void *write_under_read_lock(void *unused) {
    pthread_rwlock_rdlock(&rwlock);
    counter = 3; /* racy_read_lock */
    pthread_rwlock_unlock(&rwlock);
    return unused;
}

static void *write_under_write_lock(void *unused) {
    pthread_rwlock_wrlock(&rwlock);
    counter = 4;
    pthread_rwlock_unlock(&rwlock);
    return unused;
}

CASE(racy_read_lock) {
    both(read_under_read_lock, write_under_read_lock, NULL);
}

CASE(read_and_write_locks) {
    both(read_under_read_lock, write_under_write_lock, NULL);
    both(write_under_write_lock, read_under_read_lock, NULL);
}

static void *announce(void *is_late) {
    PAUSE();
    table[0] = 1;
    pthread_mutex_lock(&mutex);
    ready = 1;
    pthread_mutex_unlock(&mutex);
    if (is_late != NULL) {
        table[0] = 2; /* racy_after_unlock */
    }
    pthread_cond_signal(&condition);
    return NULL;
}

static void *await(void *unused) {
    pthread_mutex_lock(&mutex);
    while (!ready) {
        pthread_cond_wait(&condition, &mutex);
    }
    pthread_mutex_unlock(&mutex);
    use(table[0]); /* racy_after_unlock */
    return unused;
}

CASE(condition_variable) {
    both(await, announce, NULL);
}
CASE(racy_after_unlock) {
    both(await, announce, &ready);
}

static void clean_up(void *unused) {
    (void)unused;
    counter++;
    pthread_mutex_unlock(&mutex);
}

static void *wait_for_ever(void *unused) {
    pthread_mutex_lock(&mutex);
    pthread_cleanup_push(clean_up, NULL);
    while (!ready) {
        pthread_cond_wait(&condition, &mutex);
    }
    pthread_cleanup_pop(1);
    return unused;
}

CASE(cancelled_wait) {
    pthread_t thread;
    pthread_create(&thread, NULL, wait_for_ever, NULL);
    PAUSE();
    count_locked(NULL);
    pthread_cancel(thread);
    pthread_join(thread, NULL);
}

static void take_steps(int self, int has_second_barrier) {
    for (int round = 0; round < 4; round++) {
        table[self] = round; /* racy_missing_barrier */
        pthread_barrier_wait(&barrier);
        use(table[!self]); /* racy_missing_barrier */
        if (has_second_barrier) {
            pthread_barrier_wait(&barrier);
        }
    }
}

static void *step_first(void *flag) {
    take_steps(0, flag != NULL);
    return NULL;
}

static void *step_second(void *flag) {
    take_steps(1, flag != NULL);
    return NULL;
}

CASE(barriers) {
    pthread_barrier_init(&barrier, NULL, 2);
    both(step_first, step_second, &ready);
}

CASE(racy_missing_barrier) {
    pthread_barrier_init(&barrier, NULL, 2);
    both(step_first, step_second, NULL);
}

static void fill_table(void) {
    PAUSE();
    table[7] = 7;
}

static void *use_table_once(void *unused) {
    pthread_once(&once, fill_table);
    use(table[7]);
    return unused;
}

CASE(run_once) {
    run_many(use_table_once);
}

static void *check_twice(void *unused) {
    if (shared == NULL) { /* racy_double_check */
        pthread_mutex_lock(&mutex);
        if (shared == NULL) {
            shared = &account; /* racy_double_check */
        }
        pthread_mutex_unlock(&mutex);
    }
    return unused;
}

CASE(racy_double_check) {
    both(check_twice, check_twice, NULL);
}

static void *post(void *unused) {
    counter++;
    sem_post(&semaphore);
    ready = 1; /* racy_after_post */
    return unused;
}

static void *wait_for_post(void *is_nosy) {
    sem_wait(&semaphore);
    counter++;
    if (is_nosy != NULL) {
        use(ready); /* racy_after_post */
    }
    return NULL;
}

CASE(semaphores) {
    sem_init(&semaphore, 0, 0);
    both(wait_for_post, post, NULL);
}

CASE(racy_after_post) {
    sem_init(&semaphore, 0, 0);
    both(wait_for_post, post, &ready);
}

static void *count_by_trying(void *unused) {
    pthread_spin_lock(&spin);
    table[1]++;
    pthread_spin_unlock(&spin);
    while (pthread_mutex_trylock(&mutex) != 0) {
    }
    counter++;
    pthread_mutex_unlock(&mutex);
    flockfile(stdout);
    table[2]++;
    funlockfile(stdout);
    return unused;
}

CASE(other_locks) {
    pthread_spin_init(&spin, 0);
    both(count_by_trying, count_by_trying, NULL);
}

static int count_in_c11(void *unused) {
    mtx_lock(&c11_mutex);
    counter++;
    cnd_broadcast(&c11_condition);
    while (counter < 2) {
        cnd_wait(&c11_condition, &c11_mutex);
    }
    table[0]++;
    mtx_unlock(&c11_mutex);
    return unused != NULL;
}

CASE(c11_threads) {
    thrd_t thread;
    mtx_init(&c11_mutex, mtx_plain);
    cnd_init(&c11_condition);
    thrd_create(&thread, count_in_c11, NULL);
    count_in_c11(NULL);
    thrd_join(thread, NULL);
    table[0]++;
}

static void *fill_low(void *unused) {
    for (int index = 0; index <= 32 + ready; index++) {
        table[index] += index; /* racy_overlapping_halves */
    }
    return unused;
}

static void *fill_high(void *start) {
    for (long index = (long)start; index < 64; index++) {
        table[index] ^= 5; /* racy_overlapping_halves */
    }
    return NULL;
}

CASE(racy_overlapping_halves) {
    both(fill_low, fill_high, (void *)32);
}
CASE(separate_halves) {
    both(fill_low, fill_high, (void *)33);
}
