/* The kernel is asked to read more than the buffer holds.
 * Expect: heap-overflow */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct client {
    char *greeting;
};
static char *volatile buffer;
static struct client *volatile client;

int main(void) {
    int ends[2];
    char message[64];
    memset(message, 'm', sizeof message);
    pipe(ends);
    write(ends[1], message, sizeof message);
    buffer = malloc(20);
    client = malloc(sizeof *client);
    client->greeting = "hello";
    read(ends[0], buffer, 64); /* guilty */
    puts(client->greeting);
}
