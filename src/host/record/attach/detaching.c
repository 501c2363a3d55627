#include "host/record/attach/detaching.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "core/channel/address_limit.h"
#include "core/channel/tables.h"
#include "host/base/io.h"
#include "host/process/images.h"
#include "host/process/proc_maps.h"
#include "host/process/proc_status.h"
#include "host/record/attach/clocks.h"

#define PATIENCE (30 * SECOND)
#define FIRST_PAUSE_MICROSECONDS 500
#define LONGEST_PAUSE_MICROSECONDS 100000

static bool read_tables_word(int memory, size_t offset, uint32_t *word) {
    return io_read_at(memory, word, sizeof *word, TABLES_START + offset);
}

/* The tables of another version of Reprise cannot be read, and it is taken to be at work. */
enum runtime_presence detaching_find_runtime(int memory) {
    uint8_t *code = heap_allocate(IMAGE_BYTES(recorder_image));
    bool is_mapped = io_read_at(memory, code, IMAGE_BYTES(recorder_image), RUNTIME_CODE);
    bool is_ours = is_mapped && memcmp(code, recorder_image, IMAGE_BYTES(recorder_image)) == 0;
    free(code);
    uint32_t options;
    uint32_t closed;
    uint32_t supervisor;
    if (is_ours && read_tables_word(memory, offsetof(struct tables, options), &options) &&
        read_tables_word(memory, offsetof(struct tables, is_closed), &closed) &&
        read_tables_word(memory, offsetof(struct tables, supervisor), &supervisor) &&
        (options & OPTION_ATTACHED) && (closed || (supervisor & FUTEX_OWNER_DIED))) {
        return RUNTIME_LEAVING;
    }
    return is_mapped ? RUNTIME_AT_WORK : RUNTIME_ABSENT;
}

void detaching_clear_away(struct frozen_process *process) {
    FROZEN_SYSCALL(process, SYS_munmap, RESERVED_START, RESERVED_BYTES);
    struct proc_maps maps;
    proc_maps_read(process->directory, &maps);
    const struct proc_mapping *vdso = proc_maps_find_name(&maps, "[vdso]");
    if (vdso != NULL) {
        clocks_restore(process, vdso->start, vdso->end);
    }
    proc_maps_free(&maps);
}

/* A limit that differs from the one at the start was set under the runtime, which raised it. */
static void clear_away_and_lower_limit(struct frozen_process *process) {
    uint64_t first[2];
    uint64_t limit[2];
    bool is_known = io_read_at(process->memory, first, sizeof first,
                               TABLES_START + offsetof(struct tables, address_limit_at_attach)) &&
                    sys(SYS_prlimit64, process->pid, RLIMIT_AS, NULL, limit) == 0;
    detaching_clear_away(process);
    if (is_known && memcmp(first, limit, sizeof limit) != 0) {
        limit[0] = address_limit_lowered(limit[0]);
        limit[1] = limit[1] == first[1] ? limit[1] : address_limit_lowered(limit[1]);
        sys(SYS_prlimit64, process->pid, RLIMIT_AS, limit, NULL);
    }
}

/* The runtime takes this for a tick of its own timer. It is sent only to a thread that is held inside the
 * runtime, as it would kill one that had left. */
static void nudge(const struct frozen_process *process, const struct frozen_thread *thread) {
    siginfo_t info = {.si_signo = SIGSEGV, .si_code = SI_TIMER};
    info.si_ptr = as_pointer(TICK_VALUE);
    sys(SYS_rt_tgsigqueueinfo, process->pid, thread->tid, SIGSEGV, &info);
}

/* Returns whether every thread has left. */
static bool urge_threads(struct frozen_process *process) {
    uint8_t holds_program = false;
    io_read_at(process->memory, &holds_program, sizeof holds_program,
               images_recorder_landmarks().holds_program);
    bool have_all_left = !holds_program;
    VECTOR_EACH(thread, &process->threads) {
        struct user_regs_struct *registers = &thread->registers;
        have_all_left &= registers->rip < RESERVED_START || registers->rip >= RESERVED_END;
        if (freezing_interrupted_call(thread) != CALL_NONE &&
            registers->rip == images_recorder_landmarks().syscall_end) {
            nudge(process, thread);
        } else if (freezing_can_resume(thread)) {
            freezing_rewind_syscall(thread); /* it has only just begun, and restart_syscall would hide from
                                                the next attachment which call it is */
        }
    }
    return have_all_left;
}

static bool is_leaving(pid_t pid) {
    struct thread_list tids = proc_status_list_threads(pid);
    int directory = tids.count == 0 ? -1 : proc_status_open_directory(tids.items[0]);
    int memory = openat(directory, "mem", O_RDONLY | O_CLOEXEC);
    bool is_found = memory >= 0 && detaching_find_runtime(memory) == RUNTIME_LEAVING;
    sys(SYS_close, memory);
    sys(SYS_close, directory);
    free(tids.items);
    return is_found;
}

/* Returns an errno, which is EAGAIN if it needs more time. */
static int try_release(pid_t pid) {
    struct frozen_process process;
    int error = freezing_begin(&process, pid) ? 0 : errno;
    if (error == 0 && detaching_find_runtime(process.memory) == RUNTIME_LEAVING) {
        error = urge_threads(&process) ? 0 : EAGAIN;
        if (error == 0) {
            clear_away_and_lower_limit(&process);
        }
    }
    freezing_end(&process);
    return error;
}

bool detaching_release(pid_t pid) {
    uint64_t deadline = sys_clock(CLOCK_MONOTONIC) + PATIENCE;
    int error = is_leaving(pid) ? try_release(pid) : 0;
    for (uint64_t pause = FIRST_PAUSE_MICROSECONDS; error == EAGAIN && sys_clock(CLOCK_MONOTONIC) < deadline;
         pause = min_u64(2 * pause, LONGEST_PAUSE_MICROSECONDS)) {
        usleep((useconds_t)pause);
        error = try_release(pid);
    }
    return error == 0 || error == ESRCH ||
           failure("the recorder has yet to leave process %d (%s), and will when its threads next run", pid,
                   error == EAGAIN ? "a thread is stopped or stuck" : strerror(error));
}
