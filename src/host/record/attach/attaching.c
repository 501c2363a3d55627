#include "host/record/attach/attaching.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/rseq.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <unistd.h>

#include "host/base/io.h"
#include "host/process/images.h"
#include "host/process/proc_maps.h"
#include "host/record/attach/clocks.h"
#include "host/record/attach/detaching.h"
#include "host/record/attach/future_locks.h"
#include "host/record/attach/memory_layout.h"
#include "host/record/attach/obstacles.h"
#include "host/record/supervisor/inherited_files.h"
#include "host/record/supervisor/mapped_files.h"
#include "host/record/supervisor/outputs.h"

#define RESERVED_FLAGS (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK)
#define MOST_TRIES_TO_LEAVE_VDSO 10000

struct attachment {
    struct recorder *recorder;
    struct frozen_process process;
    struct memory_layout layout;
    uint32_t future_locks;
    struct user_mailbox *mailbox;
    struct byte_buffer adoption;
    struct launched *launched;
};

static bool has_ended(const struct attachment *attachment) {
    return failure("process %d ended as it was being attached to", attachment->process.pid);
}

/* The vDSO is about to change, and what it reads cannot be recorded. This comes before the mappings are read,
 * as a thread that runs may map things. */
static bool leave_vdso(struct attachment *attachment) {
    struct proc_maps maps;
    proc_maps_read(attachment->process.directory, &maps);
    const struct proc_mapping *found = proc_maps_find_name(&maps, "[vdso]");
    const struct proc_mapping vdso = found != NULL ? *found : (struct proc_mapping){0};
    proc_maps_free(&maps);
    VECTOR_EACH(thread, &attachment->process.threads) {
        for (unsigned tries = 0; thread->registers.rip - vdso.start < vdso.end - vdso.start; tries++) {
            if (tries == MOST_TRIES_TO_LEAVE_VDSO) {
                return failure("thread %d does not leave the vDSO; record its program from the start instead",
                               thread->tid);
            }
            if (!freezing_step(thread)) {
                return has_ended(attachment);
            }
        }
    }
    return true;
}

/* The kernel would have done this for a thread that was stopped in a restartable sequence. */
static void abort_sequence(const struct frozen_process *process, struct frozen_thread *thread,
                           uint64_t area) {
    uint64_t pointer = 0;
    struct rseq_cs sequence;
    if (io_read_at(process->memory, &pointer, sizeof pointer, area + offsetof(struct rseq, rseq_cs)) &&
        pointer != 0 && io_read_at(process->memory, &sequence, sizeof sequence, pointer) &&
        thread->registers.rip - sequence.start_ip < sequence.post_commit_offset) {
        thread->registers.rip = sequence.abort_ip;
    }
}

static bool find_sequences(struct attachment *attachment) {
    VECTOR_EACH(thread, &attachment->process.threads) {
        struct __ptrace_rseq_configuration found;
        if (ptrace(PTRACE_GET_RSEQ_CONFIGURATION, thread->tid, sizeof found, &found) < 0) {
            return errno == ESRCH ? has_ended(attachment)
                                  : failure("this kernel does not tell which threads use rseq; attaching "
                                            "needs Linux 5.13 or later");
        }
        if (found.rseq_abi_pointer != 0) {
            abort_sequence(&attachment->process, thread, found.rseq_abi_pointer);
        }
        struct adopted_thread adopted = {
            .rseq = {found.rseq_abi_pointer, found.rseq_abi_size, found.signature}};
        byte_buffer_append(&attachment->adoption, &adopted, sizeof adopted);
    }
    return true;
}

/* A resumed call writes to the memory that it was first given, and not to scratch, so another thread might
 * see that too early. */
static bool resumes_unseen(const struct user_regs_struct *call, size_t thread_count) {
    return call->orig_rax == SYS_futex || (call->orig_rax == SYS_nanosleep && call->rsi == 0) ||
           (call->orig_rax == SYS_clock_nanosleep && call->r10 == 0) || thread_count == 1;
}

/* A call that an earlier stop interrupted goes on as restart_syscall, which says nothing of what it writes.
 * But libc loads the number just before. */
static void unmask_restarted_call(const struct frozen_process *process, struct user_regs_struct *call) {
    struct long_instruction before;
    if (call->orig_rax == SYS_restart_syscall &&
        io_read_at(process->memory, &before, sizeof before,
                   call->rip - SYSCALL_INSTRUCTION_BYTES - sizeof before) &&
        before.opcode == OPCODE_LOAD_EAX &&
        (before.operand == SYS_poll || before.operand == SYS_futex || before.operand == SYS_nanosleep ||
         before.operand == SYS_clock_nanosleep)) {
        call->orig_rax = before.operand;
    }
}

static void describe_thread(const struct frozen_process *process, struct frozen_thread thread,
                            struct adopted_thread *adopted) {
    unmask_restarted_call(process, &thread.registers);
    ptrace(PTRACE_GETSIGMASK, thread.tid, sizeof adopted->blocked_signals, &adopted->blocked_signals);
    adopted->call = (uint8_t)freezing_interrupted_call(&thread);
    adopted->can_resume =
        freezing_can_resume(&thread) && resumes_unseen(&thread.registers, process->threads.count);
    if (adopted->call != CALL_NONE) {
        freezing_rewind_syscall(&thread);
    }
    const struct user_regs_struct *from = &thread.registers;
    adopted->registers =
        (struct registers){{from->rax,     from->rcx,    from->rdx,
                            from->rbx,     from->rsp,    from->rbp,
                            from->rsi,     from->rdi,    from->r8,
                            from->r9,      from->r10,    from->r11,
                            from->r12,     from->r13,    from->r14,
                            from->r15,     from->rip,    (from->eflags & FLAGS_WRITABLE) | FLAGS_ALWAYS_SET,
                            from->fs_base, from->gs_base}};
}

static bool describe_program(const struct attachment *attachment) {
    struct launched *launched = attachment->launched;
    int directory = attachment->process.directory;
    int executable = openat(directory, "exe", O_RDONLY | O_CLOEXEC);
    launched->executable = executable < 0 ? 0 : mapped_files_add(attachment->recorder, executable);
    sys(SYS_close, executable);
    outputs_describe(attachment->recorder->segments.tables, directory);
    return (io_read_file(directory, "cmdline", RECORD_MAX_PAYLOAD - 1, &launched->arguments) &&
            io_read_file(directory, "auxv", PAGE_BYTES, &launched->auxiliary_vector)) ||
           has_ended(attachment);
}

static bool check_call(const struct attachment *attachment, int64_t result, const char *what) {
    return !sys_failed(result) || failure("process %d cannot %s: %s; check its limits, such as ulimit -v",
                                          attachment->process.pid, what, strerror((int)-result));
}

static bool allocate(struct attachment *attachment, uint64_t start, uint64_t size) {
    return check_call(attachment,
                      FROZEN_SYSCALL(&attachment->process, SYS_mmap, start, size, PROT_READ | PROT_WRITE,
                                     RESERVED_FLAGS | MAP_FIXED, UINT64_MAX),
                      "map memory for the recorder");
}

static bool attach(struct attachment *attachment, int segment, uint64_t address, uint64_t flags) {
    return check_call(
        attachment,
        FROZEN_SYSCALL(&attachment->process, SYS_shmat, (uint32_t)segment, address, flags | SHM_REMAP),
        "attach the recorder's shared memory");
}

/* One that only could act as our user has to for a moment, to attach that user's mailbox. */
static bool attach_mailbox(struct attachment *attachment, uid_t user) {
    struct frozen_process *process = &attachment->process;
    if (attachment->mailbox->user == user) {
        return attach(attachment, attachment->mailbox->segment, MAILBOX_START, 0);
    }
    FROZEN_SYSCALL(process, SYS_setresuid, UINT32_MAX, attachment->mailbox->user, UINT32_MAX);
    bool is_attached = attach(attachment, attachment->mailbox->segment, MAILBOX_START, 0);
    FROZEN_SYSCALL(process, SYS_setresuid, UINT32_MAX, user, UINT32_MAX);
    return is_attached;
}

static bool attach_segments(struct attachment *attachment) {
    struct segments *segments = &attachment->recorder->segments;
    pid_t tid = attachment->process.threads.items[0].tid;
    uid_t user = segments_effective_user(tid);
    attachment->mailbox = segments_mailbox_for(segments, tid);
    segments_admit(segments, user);
    bool is_attached = attachment->mailbox != NULL &&
                       attach(attachment, segments->code_segment, RUNTIME_CODE, SHM_RDONLY | SHM_EXEC) &&
                       attach(attachment, segments->arena_segment, ARENA_START, 0) &&
                       attach_mailbox(attachment, user);
    segments_dismiss(segments);
    return is_attached;
}

/* Everything that could fail in the runtime is tried here, where it can still be undone. */
static bool furnish(struct attachment *attachment) {
    struct frozen_process *process = &attachment->process;

    return attach_segments(attachment) && allocate(attachment, RUNTIME_DATA, RUNTIME_DATA_BYTES) &&
           allocate(attachment, THREADS_START, process->threads.count * THREAD_SLOT_BYTES) &&
           allocate(attachment, ADOPTION_START,
                    adoption_bytes(process->threads.count, attachment->layout.mappings.count)) &&
           (FROZEN_SYSCALL(process, SYS_prctl, PR_GET_TID_ADDRESS, ADOPTION_START) == 0 ||
            failure("this kernel was built without CONFIG_CHECKPOINT_RESTORE, which attaching needs"));
}

static bool write_adoption(struct attachment *attachment) {
    const struct frozen_process *process = &attachment->process;
    struct memory_layout *layout = &attachment->layout;
    struct mapping *vdso = &layout->mappings.items[layout->vdso].mapping;
    vdso->kind = MAPPING_FILE;
    if ((vdso->id = clocks_redirect(attachment->recorder, process, vdso->start, vdso->end)) == 0) {
        return false;
    }
    struct recorder *recorder = attachment->recorder;
    sys(SYS_prlimit64, process->pid, RLIMIT_AS, NULL, recorder->segments.tables->address_limit_at_attach);
    attachment->launched->space =
        slots_add_image(&recorder->slots, attachment->mailbox, NO_EPOCH, (uint32_t)process->pid);
    byte_buffer_append(&attachment->adoption, layout->mappings.items,
                       layout->mappings.count * sizeof *layout->mappings.items);
    struct adoption *adoption = (struct adoption *)attachment->adoption.items;
    *adoption = (struct adoption){false, attachment->launched->space, (uint32_t)process->threads.count,
                                  (uint32_t)layout->mappings.count, attachment->future_locks};
    for (size_t index = 0; index < process->threads.count; index++) {
        describe_thread(process, process->threads.items[index], &adoption->threads[index]);
    }
    return pwrite(process->memory, adoption, attachment->adoption.count, ADOPTION_START) ==
               (ssize_t)attachment->adoption.count ||
           has_ended(attachment);
}

/* Should the recorder be killed in here, the threads that were sent come back by themselves. */
static bool send_threads(struct attachment *attachment) {
    const uint64_t everything = UINT64_MAX;
    const uint32_t is_committed = true;
    uint64_t index = 0;
    VECTOR_EACH(thread, &attachment->process.threads) {
        struct user_regs_struct *registers = &thread->registers;
        registers->rip = images_recorder_landmarks().adopt;
        registers->rsp = THREADS_START + index * THREAD_SLOT_BYTES + ADOPTED_STACK_OFFSET;
        registers->rdi = index++;
        registers->eflags = FLAGS_ALWAYS_SET;
        registers->orig_rax = UINT64_MAX;
        ptrace(PTRACE_SETREGS, thread->tid, NULL, registers);
        ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof everything, &everything);
    }
    return pwrite(attachment->process.memory, &is_committed, sizeof is_committed, ADOPTION_START) ==
               sizeof is_committed ||
           has_ended(attachment);
}

static bool attach_frozen(struct attachment *attachment) {
    struct frozen_process *process = &attachment->process;
    byte_buffer_append(&attachment->adoption, &(struct adoption){0}, sizeof(struct adoption));
    if (!obstacles_check_frozen(process) || !leave_vdso(attachment) || !find_sequences(attachment) ||
        !describe_program(attachment) ||
        !memory_layout_describe(attachment->recorder, process, &attachment->layout)) {
        return false;
    }
    attachment->future_locks = future_locks_take(process);
    if (check_call(attachment,
                   FROZEN_SYSCALL(process, SYS_mmap, RESERVED_START, RESERVED_BYTES, PROT_NONE,
                                  RESERVED_FLAGS | MAP_FIXED_NOREPLACE, UINT64_MAX),
                   "reserve addresses for the recorder")) {
        if (furnish(attachment) && write_adoption(attachment) && !attachment->recorder->has_failed) {
            return send_threads(attachment);
        }
        detaching_clear_away(process);
    }
    future_locks_give_back(process, attachment->future_locks);
    return false;
}

bool attaching_start(struct recorder *recorder, pid_t pid, struct launched *launched) {
    struct attachment attachment = {.recorder = recorder, .launched = launched};
    *launched = (struct launched){0};
    if (!detaching_release(pid)) {
        return false;
    }
    memory_layout_store_files(recorder, pid);
    bool is_attached =
        freezing_begin(&attachment.process, pid) ? attach_frozen(&attachment) : obstacles_explain(pid, errno);
    if (is_attached) {
        inherited_files_note(recorder->writer, pid);
    }
    freezing_end(&attachment.process);
    free(attachment.layout.mappings.items);
    free(attachment.adoption.items);
    return is_attached;
}
