/* Two transfers lock the same accounts in opposite orders.
 * Expect: deadlock
 * Hangs: 1 */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

struct account {
    long balance;
    pthread_mutex_t lock;
};

static void transfer(struct account *from, struct account *to) {
    pthread_mutex_lock(&from->lock); /* guilty */
    usleep(1000);
    pthread_mutex_lock(&to->lock);
    from->balance--;
    to->balance++;
    pthread_mutex_unlock(&to->lock);
    pthread_mutex_unlock(&from->lock);
}

static void *refund(void *accounts) {
    for (;;) {
        transfer((struct account *)accounts + 1, accounts);
    }
}

int main(void) {
    struct account *accounts = calloc(2, sizeof *accounts);
    pthread_t thread;
    pthread_create(&thread, NULL, refund, accounts);
    for (;;) {
        transfer(&accounts[0], &accounts[1]);
    }
}
