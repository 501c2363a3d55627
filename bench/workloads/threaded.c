/* Two threads that share their work correctly, in one of three ways: `threaded grid|table|sort ROUNDS`. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SIDE 512
#define BUCKETS 4096
#define ITEMS 100000

struct entry {
    struct entry *next;
    char key[24];
    long count;
};

static struct bucket {
    pthread_mutex_t mutex;
    struct entry *first;
} buckets[BUCKETS];

static double grids[2][SIDE][SIDE];
static pthread_barrier_t barrier;
static long rounds;

/* Nearly every instruction touches memory that the other thread has seen or will. */
static void *smooth_grid(void *self) {
    const int first = self != NULL ? SIDE / 2 : 1;
    const int end = self != NULL ? SIDE - 1 : SIDE / 2;
    for (long round = 0; round < rounds; round++) {
        double(*from)[SIDE] = grids[round % 2];
        for (int row = first; row < end; row++) {
            for (int column = 1; column < SIDE - 1; column++) {
                grids[(round + 1) % 2][row][column] = 1 + (from[row - 1][column] + from[row + 1][column] +
                                                           from[row][column - 1] + from[row][column + 1]) /
                                                              5;
            }
        }
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

static void count_key(struct bucket *bucket, const char *key) {
    struct entry **link = &bucket->first;
    while (*link != NULL && strcmp((*link)->key, key) != 0) {
        link = &(*link)->next;
    }
    struct entry *entry = *link;
    if (entry == NULL) {
        *link = calloc(1, sizeof *entry);
        memcpy((*link)->key, key, sizeof entry->key);
    } else if (++entry->count == 3) {
        *link = entry->next;
        free(entry);
    }
}

/* Locks, strings and the heap. */
static void *fill_table(void *self) {
    unsigned seed = self != NULL;
    for (long count = 0; count < rounds * 2000; count++) {
        char key[sizeof buckets->first->key] = {0};
        const int number = rand_r(&seed) % (4 * BUCKETS);
        snprintf(key, sizeof key, "key %d", number);
        pthread_mutex_lock(&buckets[number % BUCKETS].mutex);
        count_key(&buckets[number % BUCKETS], key);
        pthread_mutex_unlock(&buckets[number % BUCKETS].mutex);
    }
    return NULL;
}

static void sift(int *items, int parent, int count) {
    for (int child; (child = 2 * parent + 1) < count; parent = child) {
        child += child + 1 < count && items[child + 1] > items[child];
        if (items[parent] >= items[child]) {
            return;
        }
        const int item = items[parent];
        items[parent] = items[child];
        items[child] = item;
    }
}

/* Each has memory of its own. */
static void *sort(void *self) {
    unsigned seed = self != NULL;
    for (long round = 0; round < rounds / 20; round++) {
        int *items = malloc(ITEMS * sizeof *items);
        for (int index = ITEMS; index-- > 0;) {
            items[index] = rand_r(&seed);
            sift(items, index, ITEMS);
        }
        for (int count = ITEMS; count-- > 1;) {
            const int largest = items[0];
            items[0] = items[count];
            items[count] = largest;
            sift(items, 0, count);
        }
        printf("%d\n", items[0]);
        free(items);
    }
    return NULL;
}

int main(int count, char **words) {
    if (count != 3) {
        return 2;
    }
    void *(*work)(void *) = strcmp(words[1], "grid") == 0    ? smooth_grid
                            : strcmp(words[1], "table") == 0 ? fill_table
                                                             : sort;
    pthread_t other;
    rounds = strtol(words[2], NULL, 10);
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&other, NULL, work, &other);
    work(NULL);
    pthread_join(other, NULL);
    printf("%g\n", grids[0][SIDE / 2][SIDE / 2]);
    return 0;
}
