#include "host/gdb/inferiors.h"

#include <stdlib.h>

#include "host/base/report.h"
#include "host/gdb/calls.h"
#include "host/gdb/reply.h"
#include "host/gdb/threads.h"
#include "host/session/crossing.h"
#include "host/session/inspect.h"

struct waiting_process *inferiors_find_waiting(struct server *server, uint32_t pid) {
    VECTOR_EACH(process, &server->client.waiting) {
        if (process->at.pid == pid) {
            return process;
        }
    }
    return NULL;
}

/* gdb takes a child of vfork to share its parent's breakpoints, and gives any other child its own. */
void inferiors_add_child(struct server *server, struct caught fork) {
    struct waiting_process child = {.at = {fork.child, session_moment(server->session).event, 0},
                                    .is_unborn = true};
    VECTOR_PUSH(&child.tids, fork.child);
    const struct trap_set *traps = &server->client.traps;
    for (size_t index = 0; fork.kind == CAUGHT_VFORK && index < traps->breakpoints.count; index++) {
        trap_set_add_breakpoint(&child.traps, traps->breakpoints.items[index], traps->tags.items[index]);
    }
    VECTOR_PUSH(&server->client.waiting, child);
}

static void release(struct waiting_process *process) {
    trap_set_clear(&process->traps);
    free(process->tids.items);
}

static struct waiting_process describe_present(struct server *server) {
    struct waiting_process process = {.at = moment_name_of(session_moment(server->session)),
                                      .history = server->client.history};
    struct thread_view view;
    for (size_t index = 0; session_thread_at(server->session, index, &view); index++) {
        VECTOR_PUSH(&process.tids, view.tid);
    }
    return process;
}

/* The client is waiting for some other answer than a stop, so it cannot interrupt this. */
static bool go_to(struct server *server, const struct waiting_process *process) {
    server_set_activity(server, "Changing process");
    struct run_result result;
    do {
        result = process->is_unborn ? session_go_to_birth(server->session, process->at.pid, process->at.event)
                                    : session_seek(server->session,
                                                   (struct goal){.kind = GOAL_MOMENT, .moment = process->at});
    } while (result.reason == STOPPED_BY_REQUEST && !server->connection->is_ending &&
             server->connection->client >= 0);
    server_set_activity(server, NULL);
    return result.reason == STOPPED_AT_GOAL;
}

bool inferiors_enter(struct server *server, uint32_t pid) {
    struct client *client = &server->client;
    struct waiting_process *wanted = inferiors_find_waiting(server, pid);
    if (wanted == NULL) {
        return true;
    }
    if (!calls_end(server)) {
        return false;
    }
    struct waiting_process left = describe_present(server);
    if (!go_to(server, wanted)) {
        char *cause = heap_format("%s", failure_text());
        go_to(server, &left);
        release(&left);
        failure_note("%s", cause);
        free(cause);
        return false;
    }
    client->home = client->home.pid != 0 ? client->home : left.at;
    left.traps = client->traps;
    client->traps = wanted->traps;
    client->traps.passed_signals = left.traps.passed_signals;
    client->history = wanted->history;
    free(wanted->tids.items);
    *wanted = left;
    if (client->has_finished) {
        inferiors_forget(server, left.at.pid);
    }
    client->has_finished = false;
    client->libraries.count = client->last_stop.count = 0;
    free(client->executable);
    client->executable = server_local_executable(server);
    threads_pretend(server, NULL);
    return true;
}

struct trap_set *inferiors_traps(struct server *server) {
    struct waiting_process *process = inferiors_find_waiting(server, server->client.addressed_pid);
    return process != NULL ? &process->traps : &server->client.traps;
}

void inferiors_forget(struct server *server, uint32_t pid) {
    struct waiting_process *process = inferiors_find_waiting(server, pid);
    if (process != NULL) {
        release(process);
        VECTOR_REMOVE(&server->client.waiting, (size_t)(process - server->client.waiting.items));
    }
}

void inferiors_forget_all(struct server *server) {
    VECTOR_EACH(process, &server->client.waiting) {
        release(process);
    }
    free(server->client.waiting.items);
}

/* `run` kills first, so the replay stays where it is until the client goes or says where to. */
void handle_kill(struct server *server, struct cursor *packet) {
    const uint32_t pid = cursor_has_more(packet) ? (uint32_t)cursor_number(packet) : 0;
    server->client.has_finished |= inferiors_find_waiting(server, pid) == NULL;
    inferiors_forget(server, pid);
    reply_ok(server);
}

void handle_detach(struct server *server, struct cursor *packet) {
    cursor_field(packet, ';');
    handle_kill(server, packet);
}
