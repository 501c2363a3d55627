/* Every handler of the gdb server, over a real replay of the sample. Each line of the input is one packet. */
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include "fuzz.h"
#include "host/base/io.h"
#include "host/gdb/dispatch.h"
#include "host/session/session.h"

#define MOST_INPUT_BYTES (16 * KIB)

bool fuzz_make_seed(size_t index, struct byte_buffer *seed) {
    static const char *const sessions[] = {
        "qSupported:multiprocess+;swbreak+;exec-events+;xmlRegisters=i386\nQStartNoAckMode\n?"
        "\nHg0\nqfThreadInfo\nqC\n"
        "qXfer:features:read:target.xml:0,fff\nqXfer:auxv:read::0,fff\nqXfer:exec-file:read::0,fff\n"
        "qXfer:libraries-svr4:read::0,fff\ng\np10\nm400000,40\nqSymbol::\nqSymbol:401000:61\nqGetTLSAddr:0,8,"
        "0\n"
        "qProcessInfo\nqMemoryRegionInfo:400000\nqShlibInfoAddr\nT0\nD\n",
        "Z0,401000,1;X7,26000022051327\nZ2,7fffffffe000,8\nZ3,400000,4\nQPassSignals:e\nc\ns\nbs\nvCont;s:0;"
        "c\n"
        "vCont;r400000,500000\nbc\nz0,401000,1\nC0e\nS0e\nvKill;1\nvRun;;35\nc\nvRun;;7439\nc\nk\n",
        "s\nqXfer:siginfo:read::0,80\nP10=0010400000000000\nM7fffffffe000,2:abcd\nX7fffffffe000,1:a\n"
        "qXfer:siginfo:write::0:a\nG00\ns\nqRRCmd:forget-calls:-1\nqRRCmd:when:-1\nqRRCmd:checkpoint:-1:61\n"
        "qRRCmd:info "
        "checkpoints:-1\nqRRCmd:last:-1:34313934333034:38:30\nbc\nqRRCmd:last-outcome:-1\nvRun;;6331\nc\n"
        "qRRCmd:delete checkpoint:-1:31\nqRcmd,7768656e\n",
        "vFile:open:5b7664736f5d,0,0\nvFile:fstat:0\nvFile:pread:0,100,0\nvFile:close:0\nvFile:readlink:2f\n",
    };
    if (index < COUNT_OF(sessions)) {
        byte_buffer_append(seed, sessions[index], strlen(sessions[index]));
    }
    return index < COUNT_OF(sessions);
}

static void *discard_replies(void *client) {
    for (char bytes[PAGE_BYTES]; read(*(int *)client, bytes, sizeof bytes) > 0;) {
    }
    return NULL;
}

static void send_lines(int client, const uint8_t *bytes, size_t size) {
    struct byte_buffer wire = {0};
    for (struct cursor input = {(const char *)bytes, (const char *)bytes + size, false};
         cursor_has_more(&input);) {
        struct cursor line = cursor_field(&input, '\n');
        packet_frame(&wire, &(struct byte_buffer){(uint8_t *)line.at, (size_t)(line.end - line.at), 0});
    }
    assert(io_write_all(client, wire.items, wire.count) && shutdown(client, SHUT_WR) == 0);
    free(wire.items);
}

/* A diversion can run for ever. */
static bool should_stop(void *context, uint64_t event) {
    (void)context;
    (void)event;
    return true;
}

static void serve(struct server *server) {
    const struct session_options options = {
        .start.debuggee = {.process = server->trace->processes.items, .echo.is_quiet = true},
        .memory_budget = GIB,
        .should_stop = should_stop};
    assert(session_create(server->trace, &options, &server->session) == SESSION_CREATED);
    server_state_open(server, false);
    dispatch_serve_client(server);
    server_state_close(server);
    session_destroy(server->session);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static struct connection connection;
    int ends[2];
    pthread_t reader;
    assert(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
    assert(pthread_create(&reader, NULL, discard_replies, &ends[1]) == 0);
    send_lines(ends[1], bytes, min_u64(size, MOST_INPUT_BYTES));
    connection = (struct connection){.listener = -1, .client = ends[0], .signals = -1, .debugger = -1};
    struct server server = {.trace = trace_open(fuzz_sample_path()), .connection = &connection};
    assert(server.trace != NULL);
    serve(&server);
    assert(pthread_join(reader, NULL) == 0 && close(ends[1]) == 0);
    trace_close(server.trace);
    free(connection.last_sent.items);
    return 0;
}
