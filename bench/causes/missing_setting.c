/* A lookup's null is stored, copied about, and used much later.
 * Expect: null-pointer */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct setting {
    const char *key, *value;
};
struct server {
    const char *host;
    const char *root;
    int port;
};
static const struct setting settings[] = {{"host", "localhost"}, {"port", "80"}};
static struct server *servers;

__attribute__((noinline)) static const char *lookup(const char *key) {
    for (int i = 0; i < 2; i++)
        if (strcmp(settings[i].key, key) == 0)
            return settings[i].value;
    return NULL;
}

__attribute__((noinline)) static void load(struct server *server) {
    server->host = lookup("host");
    server->root = lookup("root"); /* guilty */
    server->port = atoi(lookup("port"));
}

int main(int count, char **words) {
    struct server model;
    load(&model);
    servers = malloc(4 * sizeof model);
    for (int i = 0; i < 4; i++)
        memcpy(&servers[i], &model, sizeof model * count);
    printf("%zu\n", strlen(servers[2].root));
}
