#include "host/why/hang_loops.h"

#include "host/session/diversion.h"
#include "host/session/movement.h"
#include "host/why/touches.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define MOST_STEPS 1500
#define TURNS_COMPARED 3

/* A value is taken for a pointer if memory is touched within so many bytes above it. */
#define POINTER_REACH 4096

struct sample {
    struct registers registers;
    struct touch touch;
    uint64_t value; /* that was there before it */
    bool is_of_system;
};

struct samples {
    struct sample *items;
    size_t count;
    size_t capacity;
};

static bool only_passes_time(uint64_t number) {
    return number == SYS_nanosleep || number == SYS_clock_nanosleep || number == SYS_sched_yield ||
           number == SYS_clock_gettime;
}

static bool take_sample(struct visit *visit, struct samples *samples, struct thread_view *thread) {
    const struct program *program = session_program(visit->session);
    const struct module *module =
        modules_at(visit->inquiry->modules, program->mappings, thread->registers.value[RIP]).module;
    struct sample sample = {thread->registers, touch_of(program, &thread->registers),
                            .is_of_system = module != NULL && module_is_of_system(module)};
    program_read(program, sample.touch.address, &sample.value,
                 min_u64(sample.touch.size, sizeof sample.value));
    VECTOR_PUSH(samples, sample);
    if (sample.touch.is_syscall) {
        struct thread_view before = *thread;
        before.registers.value[RIP] = 0;
        registers_complete_syscall(&thread->registers, 0);
        return only_passes_time(sample.registers.value[RAX]) &&
               session_change_thread(visit->session, &before, thread);
    }
    const struct movement step = {.is_step = true, .tid = thread->tid};
    return session_move(visit->session, &(struct trap_set){0}, step).reason == STOPPED_AT_GOAL &&
           session_find_thread(visit->session, thread->tid, thread);
}

/* How many registers differ between two turns, or more than any if they take other paths or addresses. */
static unsigned difference(const struct sample *first, const struct sample *second, size_t length) {
    unsigned fewest = REGISTER_COUNT;
    unsigned most = 0;
    for (size_t index = 0; index < length; index++) {
        if (first[index].registers.value[RIP] != second[index].registers.value[RIP] ||
            first[index].touch.address != second[index].touch.address) {
            return REGISTER_COUNT;
        }
        unsigned count = 0;
        for (size_t holder = 0; holder < GENERAL_REGISTER_COUNT; holder++) {
            count += first[index].registers.value[holder] != second[index].registers.value[holder];
        }
        fewest = (unsigned)min_u64(fewest, count);
        most |= count + (first[index].value != second[index].value);
    }
    return most == 0 ? 0 : (unsigned)max_u64(fewest, 1);
}

/* Not a pointer on the way to it, a variable that the loop sets for itself, or a constant. */
static bool may_be_awaited(const struct sample *read, const struct sample *turn, size_t length,
                           const struct program *program) {
    const struct mapping *mapping = address_map_find(program->mappings, read->touch.address);
    bool may_be = read->touch.reads && !read->touch.is_branch && read->touch.size <= sizeof read->value &&
                  read->touch.size > 0 && read->value == (read - length)->value && mapping != NULL &&
                  ((mapping->protection & PROT_WRITE) || mapping->kind == MAPPING_OBJECT) &&
                  read->touch.address - read->registers.value[FS_BASE] >= POINTER_REACH;
    for (const struct sample *other = turn; other < turn + length; other++) {
        may_be &=
            !(other->touch.address == read->touch.address && other->touch.writes && !other->touch.reads) &&
            !(other->touch.address != 0 && other != read &&
              other->touch.address - read->value < POINTER_REACH) &&
            !(read->is_of_system && !other->is_of_system);
    }
    return may_be;
}

/* Others can more easily reach what is not on this thread's stack. */
static struct loop describe(const struct sample *turn, size_t length, const struct program *program) {
    struct loop loop = {.is_found = true, .is_exact = difference(turn - length, turn, length) == 0};
    const struct mapping *stack = address_map_find(program->mappings, turn->registers.value[RSP]);
    bool is_on_stack = true;
    for (const struct sample *read = turn; read < turn + length && is_on_stack; read++) {
        if (may_be_awaited(read, turn, length, program)) {
            is_on_stack =
                address_map_find(program->mappings, read->touch.address) == stack &&
                read->touch.address - read->registers.value[RSP] + POINTER_REACH < 2UL * POINTER_REACH;
            loop.address = read->touch.address;
            loop.size = read->touch.size;
        }
    }
    return loop;
}

/* The length of a turn, if the last few have been alike; or 0. */
static size_t period_of(const struct samples *samples) {
    const struct sample *end = samples->items + samples->count;
    for (size_t length = 1; length * (TURNS_COMPARED + 1) <= samples->count; length++) {
        bool is_alike = true;
        for (size_t turn = 1; turn < TURNS_COMPARED && is_alike; turn++) {
            is_alike = difference(end - (turn + 1) * length, end - turn * length, length) <= 1;
        }
        if (is_alike) {
            return length;
        }
    }
    return 0;
}

struct loop loop_find(struct visit *visit) {
    struct samples samples = {0};
    struct loop loop = {0};
    struct thread_view thread = visit->thread;
    struct thread_view nowhere = thread; /* a diversion lasts until the thread is back where it came from */
    nowhere.registers.value[RIP] = 0;
    bool goes_on = session_divert(visit->session) && session_change_thread(visit->session, &nowhere, &thread);
    /* A loop that counts may be about to end, so it is followed for as long as any is. */
    while (goes_on && !loop.is_exact && samples.count < MOST_STEPS) {
        goes_on = take_sample(visit, &samples, &thread);
        const size_t length = goes_on ? period_of(&samples) : 0;
        loop = length == 0 ? (struct loop){0}
                           : describe(samples.items + samples.count - length, length,
                                      session_program(visit->session));
    }
    free(samples.items);
    if (!session_end_diversion(visit->session)) {
        inquiry_fail(visit->inquiry, INQUIRY_BAD_TRACE);
    }
    return loop;
}
