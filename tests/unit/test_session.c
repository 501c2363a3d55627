/* Drives sessions as a front end would, with nothing of host/gdb, over real recordings of the programs in
 * tests/gdb/programs. */
#include <fcntl.h>
#include <gelf.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/base/scratch.h"
#include "host/session/bookmarks.h"
#include "host/session/diversion.h"
#include "host/session/inspect.h"
#include "host/session/movement.h"
#include "host/session/seek.h"
#include "host/session/session.h"
#include "host/symbols/link_maps.h"
#include "host/symbols/symbol_files.h"
#include "host/symbols/thread_locals.h"
#include "unit.h"

#define PROGRAM(name) BUILD_DIRECTORY "/tests/gdb/" name
#define RED_ZONE_BYTES 128

static struct scratch work;
static struct trace *trace;
static struct session *session;
static struct trap_set traps;
static bool wants_to_stop;

static int set_up(void **state) {
    (void)state;
    return scratch_open(&work) ? 0 : -1;
}

static void close_session(void) {
    if (session != NULL) {
        session_destroy(session);
        session = NULL;
    }
    trap_set_clear(&traps);
}

static int tear_down(void **state) {
    (void)state;
    close_session();
    if (trace != NULL) {
        trace_close(trace);
        trace = NULL;
    }
    scratch_close(&work);
    return 0;
}

/* `argument` may be NULL. */
static void record(char *program, char *argument) {
    char *path = heap_format("%s/trace", work.path);
    char *environment[] = {heap_format("_RR_TRACE_DIR=%s", work.path), NULL};
    char reprise[] = BUILD_DIRECTORY "/reprise";
    char *words[] = {reprise, "record", "-o", path, program, argument, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t pid;
    assert_int_equal(posix_spawn(&pid, reprise, &actions, NULL, words, environment), 0);
    assert_int_equal(waitpid(pid, NULL, 0), pid);
    posix_spawn_file_actions_destroy(&actions);
    trace = trace_open(path);
    free(environment[0]);
    free(path);
    assert_non_null(trace);
}

static bool should_stop(void *context, uint64_t event) {
    (void)context;
    (void)event;
    const bool answer = wants_to_stop;
    wants_to_stop = false;
    return answer;
}

static struct run_result open_at(struct start_request request) {
    close_session();
    struct session_options options = {.should_stop = should_stop};
    assert_int_equal(start_find(trace, &request, &options.start), START_FOUND);
    assert_int_equal(session_create(trace, &options, &session), SESSION_CREATED);
    return session_run_to_start(session);
}

static void open_quietly(char *program, char *argument) {
    record(program, argument);
    assert_int_equal(open_at((struct start_request){.echo.is_quiet = true}).reason, STOPPED_AT_GOAL);
}

/* In the present executable's file. */
static uint64_t symbol_value(const char *name) {
    struct symbol_files files;
    symbol_files_open(&files, trace);
    char *path = symbol_files_local_path(&files, session_image(session)->executable, NULL);
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    symbol_files_close(&files);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    assert_non_null(elf);
    bool is_found = false;
    GElf_Sym symbol = {0};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) != NULL;) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        for (int index = 0; header->sh_type == SHT_SYMTAB && !is_found &&
                            gelf_getsym(elf_getdata(section, NULL), index, &symbol) != NULL;
             index++) {
            is_found = strcmp(elf_strptr(elf, header->sh_link, symbol.st_name), name) == 0;
        }
    }
    elf_end(elf);
    close(descriptor);
    assert_true(is_found);
    return symbol.st_value;
}

static uint64_t address_of(const char *name) {
    return symbol_value(name) - symbol_value("_start") +
           program_auxiliary_value(session_program(session), AT_ENTRY);
}

static int read_int(const char *name) {
    int value;
    assert_int_equal(session_read(session, address_of(name), &value, sizeof value), sizeof value);
    return value;
}

static struct thread_view thread(uint32_t tid) {
    struct thread_view view;
    assert_true(session_find_thread(session, tid, &view));
    return view;
}

static uint64_t register_of(uint32_t tid, unsigned index) {
    return thread(tid).registers.value[index];
}

static void break_at(uint64_t address) {
    trap_set_add_breakpoint(&traps, (struct breakpoint){.address = address}, 0);
}

/* These return the thread that stopped. */
static uint32_t move_until(enum stop_reason reason, struct movement how) {
    const struct run_result result = session_move(session, &traps, how);
    assert_int_equal(result.reason, reason);
    return result.tid;
}

static uint32_t forwards_until(enum stop_reason reason) {
    return move_until(reason, (struct movement){0});
}

static uint32_t backwards_until(enum stop_reason reason) {
    return move_until(reason, (struct movement){.is_reverse = true});
}

static uint32_t run_to_call(const char *function, unsigned count) {
    break_at(address_of(function));
    uint32_t tid = 0;
    while (count-- > 0) {
        tid = forwards_until(STOPPED_AT_BREAKPOINT);
    }
    trap_set_clear(&traps);
    return tid;
}

static void breakpoints_stop_it_both_ways(void **state) {
    (void)state;
    open_quietly(PROGRAM("basics"), NULL);
    break_at(address_of("square"));
    for (uint64_t lap = 1; lap <= 10; lap++) {
        assert_int_equal(register_of(forwards_until(STOPPED_AT_BREAKPOINT), RDI), lap);
    }
    forwards_until(STOPPED_AT_END);
    assert_int_equal(session_exit_status(session), 3);
    for (uint64_t lap = 10; lap >= 1; lap--) {
        assert_int_equal(register_of(backwards_until(STOPPED_AT_BREAKPOINT), RDI), lap);
    }
    assert_int_equal(thread(backwards_until(STOPPED_AT_END)).ticks, 0);
}

static void a_crash_is_followed_back_to_a_write(void **state) {
    (void)state;
    open_quietly(PROGRAM("basics"), "crash");
    const struct run_result crash = session_move(session, &traps, (struct movement){0});
    assert_int_equal(crash.reason, STOPPED_BEFORE_SIGNAL);
    assert_int_equal(crash.signal.si_signo, SIGSEGV);
    assert_int_equal(session_exit_status(session), -SIGSEGV);

    const struct watched_value total = {.address = address_of("total"), .size = sizeof(int)};
    assert_true(session_check_value(session, total));
    assert_false(session_check_value(session, (struct watched_value){.address = 8, .size = 1}));
    assert_int_equal(session_go_to_last_change(session, total).reason, STOPPED_BY_WATCHPOINT);
    assert_int_equal(read_int("total"), 385 - 100);
    trap_set_add_watchpoint(&traps, (struct watchpoint){total.address, total.size, WATCH_CHANGE});
    backwards_until(STOPPED_BY_WATCHPOINT);
    assert_int_equal(read_int("total"), 385 - 100 - 81);
    forwards_until(STOPPED_BY_WATCHPOINT);
    assert_int_equal(read_int("total"), 385 - 100);
}

static void steps_go_by_an_instruction_or_a_range(void **state) {
    (void)state;
    open_quietly(PROGRAM("basics"), NULL);
    const uint32_t tid = run_to_call("square", 4);
    const struct thread_view entry = thread(tid);
    move_until(STOPPED_AT_GOAL, (struct movement){.is_step = true, .tid = tid});
    assert_int_equal(thread(tid).ticks, entry.ticks + 1);
    move_until(STOPPED_AT_GOAL, (struct movement){.is_step = true, .is_reverse = true, .tid = tid});
    assert_int_equal(register_of(tid, RIP), address_of("square"));

    const uint64_t caller = program_word(session_program(session), entry.registers.value[RSP]);
    move_until(STOPPED_AT_GOAL, (struct movement){.is_step = true,
                                                  .tid = tid,
                                                  .range_start = address_of("square"),
                                                  .range_end = address_of("bump")});
    assert_int_equal(register_of(tid, RIP), caller);
    assert_int_equal(register_of(tid, RAX), 16);
}

static void seek(enum stop_reason reason, struct goal goal) {
    assert_int_equal(session_seek(session, goal).reason, reason);
}

static void every_kind_of_goal_is_reached(void **state) {
    (void)state;
    open_quietly(PROGRAM("basics"), NULL);
    const uint32_t tid = run_to_call("square", 4);
    const struct moment marked = session_moment(session);
    const uint64_t ticks = thread(tid).ticks;
    const uint64_t id = session_add_bookmark(session, tid, "lap 4")->id;
    const struct goal goals[] = {{.kind = GOAL_BOOKMARK, .number = id},
                                 {.kind = GOAL_TIME, .tid = tid, .number = marked.time},
                                 {.kind = GOAL_TICKS, .tid = tid, .number = ticks},
                                 {.kind = GOAL_EVENT, .number = marked.event}};
    for (size_t index = 0; index < COUNT_OF(goals); index++) {
        seek(STOPPED_AT_GOAL, (struct goal){.kind = GOAL_BEGINNING});
        assert_int_equal(thread(tid).ticks, 0);
        seek(STOPPED_AT_GOAL, goals[index]);
        assert_int_equal(read_int("total"), 1 + 4 + 9);
        assert_true(goals[index].kind == GOAL_EVENT || session_moment(session).time == marked.time);
    }
    seek(STOPPED_AT_END, (struct goal){.kind = GOAL_EVENT, .number = 999999});
    assert_non_null(strstr(failure_text(), "no event 999999"));
    seek(STOPPED_AT_END, (struct goal){.kind = GOAL_TIME, .tid = tid, .number = INT64_MAX});
    assert_non_null(strstr(failure_text(), "ends before step"));

    assert_string_equal(session_bookmark_at(session, 0)->label, "lap 4");
    assert_true(session_remove_bookmark(session, id));
    assert_null(session_bookmark_at(session, 0));
    seek(STOPPED_AT_END, goals[0]);
    assert_string_equal(failure_text(), "there is no checkpoint 1");
}

/* Sets the thread up to call a function that returns to a breakpoint at the entry point. */
static void prepare_call(const struct thread_view *before, const char *function) {
    struct thread_view caller = *before;
    const uint64_t back = address_of("_start");
    caller.registers.value[RIP] = address_of(function);
    caller.registers.value[RSP] -= 2 * RED_ZONE_BYTES;
    assert_false(session_write(session, caller.registers.value[RSP], &back, sizeof back));
    assert_false(session_change_thread(session, before, &caller));
    assert_true(session_divert(session));
    assert_true(session_write(session, caller.registers.value[RSP], &back, sizeof back));
    assert_true(session_change_thread(session, before, &caller));
    assert_true(session_is_in_call(session));
    break_at(back);
}

static void a_call_leaves_no_mark(void **state) {
    (void)state;
    open_quietly(PROGRAM("basics"), NULL);
    const struct thread_view before = thread(run_to_call("square", 3));
    prepare_call(&before, "bump");
    const struct thread_view after = thread(forwards_until(STOPPED_AT_BREAKPOINT));
    assert_int_equal(after.registers.value[RAX], 6);
    assert_int_equal(read_int("total"), 6);
    assert_true(session_change_thread(session, &after, &before));
    assert_false(session_is_in_call(session));
    forwards_until(STOPPED_AT_END);
    assert_false(session_is_diverted(session));
    assert_int_equal(read_int("total"), 385);
}

static void a_request_stops_an_endless_call(void **state) {
    (void)state;
    open_quietly(PROGRAM("spin"), "1");
    const struct thread_view before = thread(run_to_call("lap", 1));
    prepare_call(&before, "forever");
    wants_to_stop = true;
    forwards_until(STOPPED_BY_REQUEST);
    seek(STOPPED_AT_GOAL, (struct goal){.kind = GOAL_TICKS, .tid = before.tid, .number = before.ticks});
    assert_int_equal(register_of(before.tid, RIP), address_of("lap"));
}

static void any_process_can_be_opened(void **state) {
    (void)state;
    record(PROGRAM("family"), PROGRAM("basics"));
    open_at((struct start_request){.output = "role 1", .echo.is_quiet = true});
    assert_int_equal(session_moment(session).pid, trace->processes.items[1].pid);
    assert_int_equal(read_int("role"), 1);

    open_at((struct start_request){.process = "basics", .echo.is_quiet = true});
    assert_int_equal(session_moment(session).pid, trace->processes.items[2].pid);
    run_to_call("square", 3);
    assert_int_equal(read_int("total"), 5);

    assert_int_equal(open_at((struct start_request){.is_end = true, .echo.is_quiet = true}).reason,
                     STOPPED_AT_END);
    assert_int_equal(read_int("role"), 0);
    struct loaded_libraries loaded = link_maps_read(session_program(session));
    assert_int_equal(loaded.libraries.count, 2);
    assert_non_null(strstr(loaded.libraries.items[0].name, "libc.so"));
    loaded_libraries_free(&loaded);

    close_session();
    struct start start;
    assert_int_equal(start_find(trace, &(struct start_request){.process = "absent"}, &start),
                     START_NOT_FOUND);
}

static void only_going_forwards_prints_output(void **state) {
    (void)state;
    record(PROGRAM("basics"), NULL);
    open_at((struct start_request){0});
    break_at(address_of("square"));
    const int original = dup(STDOUT_FILENO);
    const int captured = memfd_create("output", MFD_CLOEXEC);
    dup2(captured, STDOUT_FILENO);
    for (unsigned lap = 1; lap <= 3; lap++) {
        session_move(session, &traps, (struct movement){0});
    }
    session_move(session, &traps, (struct movement){.is_reverse = true});
    session_seek(session, (struct goal){.kind = GOAL_TIME, .number = INT64_MAX});
    dup2(original, STDOUT_FILENO);
    char text[PAGE_BYTES] = "";
    assert_true(pread(captured, text, sizeof text - 1, 0) > 0);
    assert_string_equal(text, "lap 1 total 1\nlap 2 total 5\n");
    close(captured);
    close(original);
}

static int64_t identity_of(uint32_t tid) {
    const struct program *program = session_program(session);
    const uint64_t block =
        thread_locals_block(program, (struct thread_locals_layout){0}, register_of(tid, FS_BASE), 0);
    return (int64_t)program_word(program, block + symbol_value("identity"));
}

static void threads_have_their_own_variables(void **state) {
    (void)state;
    open_quietly(PROGRAM("threads"), NULL);
    break_at(address_of("take_turn"));
    const uint32_t first = forwards_until(STOPPED_AT_BREAKPOINT);
    const uint32_t second = forwards_until(STOPPED_AT_BREAKPOINT);
    assert_int_equal(identity_of(first), 0);
    assert_int_equal(identity_of(second), 1);
    assert_int_equal(identity_of(session_moment(session).pid), -1);
    struct thread_view view;
    assert_true(session_thread_at(session, 2, &view));
    assert_false(session_thread_at(session, 3, &view));
}

/* The main thread waits in a syscall while the workers take all their turns. */
static void a_step_alone_defers_the_stops_of_others(void **state) {
    (void)state;
    open_quietly(PROGRAM("threads"), NULL);
    run_to_call("take_turn", 3);
    const uint32_t waiting = session_moment(session).pid;
    break_at(address_of("take_turn"));
    assert_int_equal(
        move_until(STOPPED_AT_GOAL, (struct movement){.is_step = true, .is_alone = true, .tid = waiting}),
        waiting);
    const uint32_t worker = forwards_until(STOPPED_AT_BREAKPOINT);
    assert_int_equal(register_of(worker, RDI), 1);
    assert_int_equal(register_of(worker, RSI), 2);
}

#define SESSION_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {SESSION_TEST(breakpoints_stop_it_both_ways),
                                       SESSION_TEST(a_crash_is_followed_back_to_a_write),
                                       SESSION_TEST(steps_go_by_an_instruction_or_a_range),
                                       SESSION_TEST(every_kind_of_goal_is_reached),
                                       SESSION_TEST(a_call_leaves_no_mark),
                                       SESSION_TEST(a_request_stops_an_endless_call),
                                       SESSION_TEST(any_process_can_be_opened),
                                       SESSION_TEST(only_going_forwards_prints_output),
                                       SESSION_TEST(threads_have_their_own_variables),
                                       SESSION_TEST(a_step_alone_defers_the_stops_of_others)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
