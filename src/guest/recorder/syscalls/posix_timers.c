/* The program's POSIX timers, which share one range of ids with the runtime's. Where the runtime chooses ids,
 * it gives the program those that the kernel would have. */
#include "guest/recorder/base/timers.h"
#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/syscalls/buffers.h"
#include "guest/recorder/syscalls/families.h"

enum { MODE_OFF, MODE_ON, MODE_QUERY };

struct numbering {
    uint32_t pid;
    uint32_t next_id;
    bool is_by_program;
};

/* A new process starts afresh. */
static struct numbering *own_numbering(void) {
    static struct numbering numbering;
    if (numbering.pid != thread_current()->process->outer_pid) {
        numbering = (struct numbering){.pid = thread_current()->process->outer_pid};
    }
    return &numbering;
}

/* The kernel takes an id before it looks at most of the request. */
static bool has_used_id(const struct call *call) {
    bool is_unknown_clock = call->result == -EINVAL && (int)call->argument[0] >= 0 &&
                            sys(SYS_clock_getres, call->argument[0], NULL) != 0;
    return call_succeeded(call) || call->result == -EPERM || (call->result == -EINVAL && !is_unknown_clock);
}

static void create_with_next_id(struct call *call, struct numbering *numbering) {
    uint32_t id = numbering->next_id & INT32_MAX;
    while (sys(SYS_timer_getoverrun, id) >= 0) {
        id = (id + 1) & INT32_MAX;
    }
    call->argument[2] = as_address(&id);
    call_perform(call);
    numbering->next_id = id + has_used_id(call);
    if (call_succeeded(call) && buffers_store(call, call_original(2), &id, sizeof id) != 0) {
        sys(SYS_timer_delete, id);
        call->result = -EFAULT;
    }
}

void perform_timer_create(struct call *call) {
    struct numbering *numbering = own_numbering();
    if (timers_choose_ids() && !numbering->is_by_program) {
        create_with_next_id(call, numbering);
        return;
    }
    buffers_declare(call, &call->argument[2], sizeof(int), EXTENT_WHOLE);
    call_perform(call);
    if (call_succeeded(call) &&
        user_read(&numbering->next_id, call->argument[2], sizeof numbering->next_id)) {
        numbering->next_id++;
    }
}

/* To the program, the runtime's timers do not exist. */
void perform_timer_use(struct call *call) {
    if (timers_include((int32_t)call->argument[0])) {
        call->argument[0] = UINT32_MAX;
    }
    call_perform(call);
}

void perform_timer_id_mode(struct call *call) {
    uint64_t mode = call->argument[1];
    if (!timers_choose_ids()) {
        call_perform(call);
        return;
    }
    call->argument[1] = mode > MODE_QUERY ? mode : MODE_QUERY;
    call_perform(call);
    if (call_succeeded(call)) {
        call->result = mode == MODE_QUERY && own_numbering()->is_by_program;
        own_numbering()->is_by_program =
            mode == MODE_QUERY ? own_numbering()->is_by_program : mode == MODE_ON;
    }
}
