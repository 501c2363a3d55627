/* What a replay process can do once doctored code has taken it over. Everything here is aimed at this test's
 * own process and files. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/base/directory.h"
#include "host/process/images.h"
#include "host/replay/autopilot.h"
#include "host/replay/engine/engine.h"
#include "unit/made_trace.h"
#include "unit/unit.h"

#define PLACE 0x10000000UL
#define READ_WRITE (PROT_READ | PROT_WRITE)
#define PLAIN_MEMORY (MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS)
#define X32_BIT 0x40000000

static struct engine engine;
static struct stub_process process;

static int open_engine(void **state) {
    (void)state;
    return !(engine_open(&engine) && engine_fork(&engine, &engine.blank, &process));
}

static int close_engine(void **state) {
    (void)state;
    engine_kill(&engine, &process);
    engine_close(&engine);
    return 0;
}

static void all_but_the_stubs_own_syscalls_are_fatal(void **state) {
    (void)state;
    const uint64_t self = (uint64_t)getpid();
    const uint64_t calls[][7] = {
        {SYS_getpid},
        {SYS_getppid | X32_BIT},
        {SYS_openat, (uint64_t)AT_FDCWD},
        {SYS_write, STUB_SOCKET_DESCRIPTOR},
        {SYS_sendmsg, STUB_SOCKET_DESCRIPTOR},
        {SYS_recvmsg, STUB_SOCKET_DESCRIPTOR + 1},
        {SYS_socket, AF_UNIX, SOCK_STREAM},
        {SYS_execve},
        {SYS_kill, self, 0},
        {SYS_process_vm_writev, self},
        {SYS_setpgid},
        {SYS_prctl, PR_SET_PDEATHSIG, 0},
        {SYS_prctl, PR_SET_NAME, SIGKILL},
        {SYS_clone, SIGCHLD},
        {SYS_futex, CHANNEL_START, FUTEX_TRYLOCK_PI},
        {SYS_mmap, PLACE, PAGE_BYTES, PROT_READ | PROT_EXEC, PLAIN_MEMORY, UINT64_MAX},
        {SYS_mmap, PLACE, PAGE_BYTES, READ_WRITE, PLAIN_MEMORY | MAP_HUGETLB, UINT64_MAX},
        {SYS_mprotect, CHANNEL_START, PAGE_BYTES, READ_WRITE | PROT_EXEC},
        {SYS_madvise, CHANNEL_START, PAGE_BYTES, MADV_REMOVE},
        {SYS_mremap, CHANNEL_START, PAGE_BYTES, 2 * PAGE_BYTES, MREMAP_MAYMOVE},
        {SYS_mremap, CHANNEL_START, PAGE_BYTES, PAGE_BYTES + 4 * GIB, MREMAP_MAYMOVE},
    };
    for (size_t index = 0; index < COUNT_OF(calls); index++) {
        failure_note("call %zu was allowed", index);
        engine_syscall(&engine, &process, calls[index]);
        assert_string_equal(strstr(failure_text(), "real syscall") != NULL ? "" : failure_text(), "");
        engine_kill(&engine, &process);
        assert_true(engine_fork(&engine, &engine.blank, &process));
    }
}

static void it_has_no_descriptor_but_its_socket(void **state) {
    close_engine(state);
    int stray = memfd_create("stray", 0);
    assert_int_equal(dup2(stray, 100), 100);
    assert_int_equal(open_engine(state), 0);
    char *path = heap_format("/proc/%d/fd", process.pid);
    int directory = open(path, O_RDONLY | O_DIRECTORY);
    struct name_list names = directory_list(directory);
    assert_int_equal(names.count, 1);
    assert_int_equal(strtol(names.items[0], NULL, 10), STUB_SOCKET_DESCRIPTOR);
    name_list_free(&names);
    free(path);
    close(directory);
    close(stray);
    close(100);
}

static void it_cannot_change_the_code_cache_for_others(void **state) {
    (void)state;
    const uint64_t word = 1;
    assert_int_equal(
        ENGINE_SYSCALL(&engine, &process, SYS_mprotect, CODE_CACHE_START, PAGE_BYTES, READ_WRITE), 0);
    assert_int_equal(stub_process_write(&process, CODE_CACHE_START, &word, sizeof word), sizeof word);
    assert_int_equal(load_u64((const uint8_t *)engine.channel + (CODE_CACHE_START - CHANNEL_START)), 0);
}

static void it_can_be_stopped_and_continued(void **state) {
    (void)state;
    for (int round = 0; round < 20; round++) {
        assert_int_equal(kill(process.pid, SIGSTOP), 0);
        assert_int_equal(waitpid(process.pid, NULL, WUNTRACED), process.pid);
        assert_int_equal(kill(process.pid, SIGCONT), 0);
        assert_int_equal(ENGINE_SYSCALL(&engine, &process, SYS_getppid), getpid());
    }
}

static void processes_that_it_starts_end_with_the_replay(void **state) {
    /* The child goes on as a second listener to the same bell, so neither may be asked anything more. */
    ENGINE_SYSCALL(&engine, &process, SYS_clone, CLONE_PARENT | SIGCHLD);
    close_engine(state);
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
    assert_int_equal(open_engine(state), 0);
}

#define UNUSED_BELL (MAX_STUB_PROCESSES - 1)

static void *answer_falsely(void *pid) {
    while (!channel_sleep(&engine.channel->bells[UNUSED_BELL], SECOND)) {
    }
    engine.channel->result = *(int64_t *)pid;
    channel_ring(&engine.channel->done);
    return NULL;
}

static void another_process_is_not_taken_for_a_fork(void **state) {
    (void)state;
    int64_t pids[] = {getpid(), engine.blank.pid, process.pid, process.pid + (1L << 32), 0, -(1L << 20)};
    for (size_t index = 0; index < COUNT_OF(pids); index++) {
        pthread_t liar;
        struct stub_process copy;
        assert_int_equal(pthread_create(&liar, NULL, answer_falsely, &pids[index]), 0);
        assert_false(
            engine_fork(&engine, &(struct stub_process){.pid = process.pid, .bell = UNUSED_BELL}, &copy));
        assert_non_null(strstr(failure_text(), "doctored"));
        assert_int_equal(pthread_join(liar, NULL), 0);
    }
}

/* With r8 the branch table and r9 the stub's sys_call, sends an indirect branch there. */
extern const uint8_t doctored_code[], doctored_code_end[];
__asm__(".pushsection .rodata\n"
        "doctored_code:\n"
        "    mov %r9, (%r8)\n"
        "    jmp *%r10\n"
        "doctored_code_end:\n"
        ".popsection");

static uint64_t find_sys_call(void) {
    const uint8_t *found = memmem(stub_image, IMAGE_BYTES(stub_image), (const void *)sys_call, 16);
    assert_non_null(found);
    return STUB_START + (uint64_t)(found - (const uint8_t *)stub_image);
}

static void make_doctored_trace(struct made_trace *made, const char *path) {
    const struct registers registers = {{[RIP] = PLACE,
                                         [RSP] = PLACE + PAGE_BYTES / 2,
                                         [R8] = BRANCH_TABLE_START,
                                         [R9] = find_sys_call(),
                                         [R10] = PLACE,
                                         [RDI] = SYS_mkdir,
                                         [RSI] = PLACE + PAGE_BYTES / 2,
                                         [RDX] = S_IRWXU}};
    struct registers_record all = {.mask = ALL_REGISTERS};
    made_trace_begin(made);
    record_append(&made->stream, RECORD_REGISTERS, &all, sizeof all, &registers, sizeof registers);
    made_trace_map(
        made, (struct map_record){.start = PLACE, .end = PLACE + PAGE_BYTES, .protection = ANY_PROTECTION});
    made_trace_write(made, PLACE, doctored_code, (size_t)(doctored_code_end - doctored_code));
    made_trace_write(made, registers.value[RSI], path, strlen(path) + 1);
    made_trace_next_event(made, STOP_SYSCALL);
    made_trace_finish(made);
}

static void a_trace_that_jumps_into_the_stub_makes_no_syscall(void **state) {
    (void)state;
    struct scratch scratch;
    assert_true(scratch_open(&scratch));
    char *path = heap_format("%s/made", scratch.path);
    struct made_trace made;
    make_doctored_trace(&made, path);
    assert_false(autopilot_run(made.trace, (struct echo_options){0}));
    assert_int_not_equal(access(path, F_OK), 0);
    assert_non_null(strstr(failure_text(), "real syscall"));
    made_trace_remove(&made);
    scratch_close(&scratch);
    free(path);
}

#define WITH_ENGINE(test) cmocka_unit_test_setup_teardown(test, open_engine, close_engine)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ENGINE(all_but_the_stubs_own_syscalls_are_fatal),
        WITH_ENGINE(it_has_no_descriptor_but_its_socket),
        WITH_ENGINE(it_cannot_change_the_code_cache_for_others),
        WITH_ENGINE(it_can_be_stopped_and_continued),
        WITH_ENGINE(processes_that_it_starts_end_with_the_replay),
        WITH_ENGINE(another_process_is_not_taken_for_a_fork),
        WITH_ENGINE(a_trace_that_jumps_into_the_stub_makes_no_syscall),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
