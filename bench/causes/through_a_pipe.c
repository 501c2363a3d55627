/* A child computes a share of nothing, and its parent divides by it.
 * Expect: bad-value */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

struct message {
    int kind;
    int share;
};
static volatile int workers = 3;

int main(void) {
    int ends[2];
    pipe(ends);
    if (fork() == 0) {
        for (int i = 0; i < 5; i++) {
            struct message message = {i};
            message.share = (6 - i) / workers; /* guilty */
            write(ends[1], &message, sizeof message);
        }
        exit(0);
    }
    wait(NULL);
    struct message messages[5];
    read(ends[0], messages, sizeof messages);
    for (int i = 0; i < 5; i++)
        printf("%d\n", 600 / messages[i].share);
}
