/* A client sends a wild offset to a server.
 * Expect: bad-value */
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static char pages[4096];
static volatile long page = 3;

int main(void) {
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    bind(listener, (struct sockaddr *)&address, size);
    getsockname(listener, (struct sockaddr *)&address, &size);
    listen(listener, 1);
    if (fork() == 0) {
        int client = socket(AF_INET, SOCK_STREAM, 0);
        connect(client, (struct sockaddr *)&address, size);
        FILE *out = fdopen(client, "w");
        long offset = page << 40; /* guilty */
        fwrite(&offset, sizeof offset, 1, out);
        exit(0);
    }
    long offset;
    fread(&offset, sizeof offset, 1, fdopen(accept(listener, NULL, NULL), "r"));
    wait(NULL);
    return ((volatile char *)pages)[offset];
}
