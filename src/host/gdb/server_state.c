#include "host/gdb/server_state.h"

#include "host/base/progress.h"
#include "host/session/inspect.h"

void server_state_open(struct server *server, bool serves_files) {
    register_set_build(&server->registers, &server->trace->header->xstate);
    symbol_files_open(&server->files, server->trace);
    build_tree_open(&server->build_tree, server->trace);
    /* gdb finds the dynamic linker by itself, so only serving files can put a changed one right. */
    server->serves_files =
        serves_files || !symbol_files_is_linker_intact(&server->files, session_program(server->session));
}

void server_state_close(struct server *server) {
    build_tree_close(&server->build_tree);
    symbol_files_close(&server->files);
    register_set_free(&server->registers);
    free(server->reply.items);
}

void server_set_activity(struct server *server, const char *activity) {
    progress_finish();
    server->activity = activity;
}

static char *local_path(struct server *server, uint32_t id, const char *name) {
    const char *copy =
        id - 1 < server->trace->files.count
            ? build_tree_copy_of(&server->build_tree, server->trace->files.items[id - 1].record->hash)
            : NULL;
    return copy != NULL ? heap_format("%s", copy) : symbol_files_local_path(&server->files, id, name);
}

char *server_client_path(struct server *server, uint32_t id, const char *name) {
    return server->serves_files ? symbol_files_recorded_path(&server->files, id, name)
                                : local_path(server, id, name);
}

char *server_local_executable(struct server *server) {
    return local_path(server, session_image(server->session)->executable, NULL);
}
