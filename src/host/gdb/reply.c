#include "host/gdb/reply.h"

#include "host/base/text.h"

void reply_ok(struct server *server) {
    packet_add(&server->reply, "OK");
}

void reply_failure(struct server *server) {
    char *printable = text_make_printable(heap_format("%s", failure_text()));
    server->reply.count = 0;
    packet_add(&server->reply, "E.%s", printable);
    free(printable);
}

void reply_say(struct server *server, const char *text) {
    char *printable = text_make_printable(heap_format("%s", text));
    char *line = heap_format("reprise: %s\n", printable);
    free(printable);
    struct byte_buffer body = {0};
    packet_add(&body, "O");
    packet_add_hex(&body, line, strlen(line));
    connection_send(server->connection, &body);
    free(body.items);
    free(line);
}
