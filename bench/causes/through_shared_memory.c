/* A child leaves the address of its own mapping in shared memory.
 * Expect: bad-value */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct board {
    char *volatile notice;
};

int main(void) {
    struct board *board = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (fork() == 0) {
        char *text = mmap(NULL, 1 << 24, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        strcpy(text, "done");
        board->notice = text; /* guilty */
        exit(0);
    }
    wait(NULL);
    puts(board->notice);
}
