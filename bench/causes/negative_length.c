/* A length goes below zero, and memcpy runs off the heap.
 * Expect: heap-overflow */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct packet {
    int length;
    char *body;
};
static volatile int header = 8, received = 5;

__attribute__((noinline)) static void parse(struct packet *packet) {
    packet->length = received - header; /* guilty */
    packet->body = malloc(64);
}

int main(void) {
    struct packet packet;
    char *volatile wire = calloc(1, 64);
    parse(&packet);
    memcpy(packet.body, wire, (unsigned)packet.length);
    puts(packet.body);
}
