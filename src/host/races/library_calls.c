#include "host/races/library_calls.h"

#include "host/translate/decode.h"

#include <errno.h>

/* So much of a freed block remembers the freeing even where it had not been touched. */
#define BYTES_MARKED_FREED 256UL

/* In bytes. A return is shorter. */
#define SHORTEST_STORE_OF_WORD 3

static bool is_store_of_word(const struct instruction *instruction, uint8_t *registers) {
    struct operands operands;
    if (instruction->decoded.mnemonic != ZYDIS_MNEMONIC_MOV || instruction->decoded.operand_width != 64) {
        return false;
    }
    decode_operands(instruction, &operands);
    const ZydisDecodedOperand *target = &operands.items[0];
    if (target->type != ZYDIS_OPERAND_TYPE_MEMORY || target->mem.disp.value != 0 ||
        operands.items[1].type != ZYDIS_OPERAND_TYPE_REGISTER) {
        return false;
    }
    registers[0] = decode_register(operands.items[1].reg.value);
    registers[1] = decode_register(target->mem.base);
    return registers[0] != NO_REGISTER && registers[1] != NO_REGISTER;
}

/* posix_memalign stores its result, so its stores are noted too. */
unsigned library_calls_choose_registers(void *context, struct code_group *group,
                                        const struct instruction *instruction, uint8_t *registers) {
    struct catalog *catalog = detector_of(context)->catalog;
    const struct code_file *file = catalog_file(catalog, group);
    const uint64_t offset = instruction->pc - walk_code_of(group).bias;
    if (file->entries.items == NULL) {
        return 0;
    }
    if (table_find_number(&file->entries, offset) != NULL) {
        registers[0] = RDI, registers[1] = RSI, registers[2] = RDX;
        return instruction->class == CLASS_RETURN ? 0 : 3;
    }
    if (instruction->class == CLASS_RETURN) {
        registers[0] = RAX;
        return 1;
    }
    return file->aligner != NULL && offset > file->aligner->offset && offset < file->aligner->end &&
                   is_store_of_word(instruction, registers)
               ? 2
               : 0;
}

static uint64_t value_of(enum function_value value, const struct pending_call *call, uint64_t result) {
    const uint64_t *arguments = call->arguments;
    switch (value) {
    case VALUE_FIRST:
    case VALUE_SECOND:
    case VALUE_THIRD:
        return arguments[value - VALUE_FIRST];
    case VALUE_FIRST_BY_SECOND:
        return arguments[0] * arguments[1];
    case VALUE_SECOND_BY_THIRD:
        return arguments[1] * arguments[2];
    case VALUE_ONE:
        return 1;
    case VALUE_RESULT:
        return result;
    case VALUE_RESULT_AND_NUL:
        return result + 1;
    case VALUE_PRINTED:
        return (int32_t)result < 0 ? 0 : min_u64((uint32_t)result + 1UL, arguments[1]);
    case VALUE_RESULT_BY_SECOND:
        return result * arguments[1];
    case VALUE_UP_TO_RESULT:
        return result == 0 ? 0 : result - arguments[0] + 1;
    default:
        return 0;
    }
}

static bool is_checked(const struct pending_call *call) {
    return call->caller != NULL && call->caller->standing == STANDING_CHECKED;
}

/* The C library measures the program's strings for it, as printf does. What else it copies may be its own. */
static void check_buffer(struct detector *detector, const struct pending_call *call,
                         const struct function_buffer *buffer, const uint64_t *result) {
    const bool is_measured = buffer->size == VALUE_RESULT_AND_NUL && call->caller != NULL &&
                             call->caller->standing == STANDING_IGNORED;
    if (buffer->size != VALUE_NONE && (buffer->size >= VALUE_RESULT) == (result != NULL) &&
        (is_checked(call) || is_measured)) {
        detector_check_range(detector,
                             (struct access){call->caller, value_of(buffer->address, call, 0),
                                             value_of(buffer->size, call, result != NULL ? *result : 0),
                                             buffer == &call->function->writes, call->moment});
    }
}

/* `result` is NULL as it begins. */
static void check_buffers(struct detector *detector, const struct pending_call *call,
                          const uint64_t *result) {
    check_buffer(detector, call, &call->function->reads[0], result);
    check_buffer(detector, call, &call->function->reads[1], result);
    check_buffer(detector, call, &call->function->writes, result);
}

static void free_block(struct detector *detector, const struct pending_call *call) {
    struct heap_block *block = table_find_number(&detector->thread->space->blocks, call->arguments[0]);
    if (block == NULL || block->is_freed) {
        return;
    }
    block->is_freed = true;
    if (is_checked(call)) {
        struct access access = {call->caller, block->address, min_u64(block->size, BYTES_MARKED_FREED), true,
                                call->moment};
        detector_check_range(detector, access);
        access.address += access.size;
        access.size = block->size - access.size;
        detector_check_touched(detector, access);
    }
}

static void widen_block(struct detector *detector, uint64_t address, uint64_t size) {
    struct race_space *space = detector->thread->space;
    struct heap_block *block = table_find_number(&space->blocks, address);
    if (block != NULL && !block->is_freed && size > block->size && size < USER_ADDRESS_END) {
        shadow_clear(&detector->shadow, &space->shadow, align_up(address + block->size, WORD_BYTES),
                     address + size);
        block->size = size;
    }
}

static void allocate_block(struct detector *detector, const struct pending_call *call, uint64_t address) {
    struct race_space *space = detector->thread->space;
    const uint64_t size = value_of(call->function->size, call, 0);
    if (address == 0 || address >= USER_ADDRESS_END || size >= USER_ADDRESS_END) {
        return;
    }
    struct heap_block *block = table_find_number(&space->blocks, address);
    if (block == NULL) {
        block = pool_allocate(&space->pool, sizeof *block);
        block->address = address;
        table_put_numbered(&space->blocks, block);
    }
    *block = (struct heap_block){
        address, size, ++detector->block_count, false, detector->thread->name.tid, call->moment};
    shadow_clear(&detector->shadow, &space->shadow, address, address + size);
}

static struct pending_call *innermost(const struct race_thread *thread) {
    return thread->pending.items == NULL || thread->pending.count == 0
               ? NULL
               : &thread->pending.items[thread->pending.count - 1];
}

/* The call in which a thread waits at a barrier, or for a function to have been run once; or NULL. */
static struct pending_call *wait_at(struct detector *detector, const struct race_thread *thread,
                                    const struct sync *sync, enum function_action action) {
    VECTOR_EACH(call, &thread->pending) {
        if (call->function != NULL && call->function->action == action && !call->is_served &&
            shadow_sync(&detector->shadow, &thread->space->shadow, call->arguments[0], 1) == sync) {
            return call;
        }
    }
    return NULL;
}

/* The first to leave hands the round's clock to the others. By the time that they wake, it may have come
 * round again. */
static void leave_barrier(struct detector *detector, struct sync *sync) {
    size_t waiting = 1;
    VECTOR_EACH(thread, &detector->threads.alive) {
        waiting += wait_at(detector, *thread, sync, ACTION_BARRIER) != NULL;
    }
    VECTOR_EACH(thread, &detector->threads.alive) {
        struct pending_call *call = wait_at(detector, *thread, sync, ACTION_BARRIER);
        if (call != NULL && waiting == sync->thread_count) {
            clock_join(&(*thread)->known.clock, &sync->clock);
            call->is_served = true;
        }
    }
    detector_acquire(detector, &sync->clock);
}

/* A thread that waited may return before the one that ran the function does. */
static void leave_once(struct detector *detector, struct sync *sync) {
    if (!sync->is_done) {
        VECTOR_EACH(thread, &detector->threads.alive) {
            if (*thread == detector->thread || wait_at(detector, *thread, sync, ACTION_ONCE) != NULL) {
                race_threads_release(&detector->threads, *thread, &sync->clock);
            }
        }
        sync->is_done = true;
    }
    detector_acquire(detector, &sync->clock);
}

static void take_lock(struct detector *detector, struct sync *sync, enum function_action action) {
    detector_acquire(detector, &sync->clock);
    sync->thread_count += action == ACTION_READ_LOCK;
    if (action == ACTION_WRITE_LOCK) {
        detector_acquire(detector, &sync->of_readers);
    }
}

static void join_thread(struct detector *detector, uint64_t thread_pointer) {
    const struct legacy *legacy = table_find_number(&detector->thread->space->ended, thread_pointer);
    if (legacy != NULL) {
        knowledge_join(&detector->thread->known, &legacy->known);
    }
}

static void note_depth(struct race_thread *thread) {
    const struct pending_call *call = innermost(thread);
    thread->is_muted = call != NULL && call->function != NULL && call->function->action < ACTION_ONCE;
}

static struct pending_call pop(struct race_thread *thread) {
    const struct pending_call call = thread->pending.items[--thread->pending.count];
    note_depth(thread);
    return call;
}

static void end_call(struct detector *detector, uint64_t result) {
    const struct pending_call call = pop(detector->thread);
    const enum function_action action = call.function->action;
    const bool has_succeeded = (int32_t)result == 0;
    switch (action) {
    case ACTION_LOCK:
    case ACTION_READ_LOCK:
    case ACTION_WRITE_LOCK:
    case ACTION_ACQUIRE:
        if (has_succeeded || (int32_t)result == EOWNERDEAD || action == ACTION_ACQUIRE) {
            take_lock(detector, detector_sync(detector, call.arguments[0]), action);
        }
        if (action == ACTION_LOCK && (int32_t)result == EOWNERDEAD) {
            race_threads_catch_up(&detector->threads, detector->thread);
        }
        break;
    case ACTION_WAIT:
        take_lock(detector, detector_sync(detector, call.arguments[1]), action);
        break;
    case ACTION_BARRIER:
        call.is_served ? (void)0 : leave_barrier(detector, detector_sync(detector, call.arguments[0]));
        break;
    case ACTION_ONCE:
        leave_once(detector, detector_sync(detector, call.arguments[0]));
        break;
    case ACTION_JOIN:
        has_succeeded ? join_thread(detector, call.arguments[0]) : (void)0;
        break;
    case ACTION_ALLOCATE:
    case ACTION_REALLOCATE:
    case ACTION_ALLOCATE_INTO:
        allocate_block(detector, &call,
                       action != ACTION_ALLOCATE_INTO ? result
                       : has_succeeded                ? call.stored
                                                      : 0);
        break;
    case ACTION_MEASURE:
        widen_block(detector, call.arguments[0], result);
        break;
    default:
        check_buffers(detector, &call, &result);
    }
}

/* A thread that is cancelled while it waits has its mutex again. A function that is to run once, and throws,
 * is tried again by the next thread. */
static void abandon_call(struct detector *detector) {
    const struct pending_call call = pop(detector->thread);
    if (call.function != NULL && call.function->action == ACTION_WAIT) {
        take_lock(detector, detector_sync(detector, call.arguments[1]), ACTION_WAIT);
    }
}

static void unwind(struct detector *detector) {
    const struct race_thread *thread = detector->thread;
    for (const struct pending_call *call;
         (call = innermost(thread)) != NULL && (thread->is_muted || call->function == NULL);) {
        abandon_call(detector);
    }
    VECTOR_EACH(call, &thread->pending) {
        if (call->function != NULL && call->function->action == ACTION_ONCE) {
            detector_release(detector, &detector_sync(detector, call->arguments[0])->clock);
        }
    }
}

static void unlock_either(struct detector *detector, struct sync *sync) {
    detector_release(detector, sync->thread_count > 0 ? &sync->of_readers : &sync->clock);
    sync->thread_count -= sync->thread_count > 0;
}

static void begin_call(struct detector *detector, const struct pending_call *call) {
    const enum function_action action = call->function->action;
    switch (action) {
    case ACTION_RELEASE:
    case ACTION_BARRIER:
    case ACTION_WAIT:
        detector_release(detector, &detector_sync(detector, call->arguments[action == ACTION_WAIT])->clock);
        break;
    case ACTION_UNLOCK_EITHER:
        unlock_either(detector, detector_sync(detector, call->arguments[0]));
        break;
    case ACTION_MAKE_BARRIER:
        detector_sync(detector, call->arguments[0])->thread_count = (uint32_t)call->arguments[2];
        break;
    case ACTION_ONCE:
        detector_acquire(detector, &detector_sync(detector, call->arguments[0])->clock);
        break;
    case ACTION_FREE:
    case ACTION_REALLOCATE:
        free_block(detector, call);
        break;
    case ACTION_AT_EXIT:
        detector_release(detector, &detector->thread->space->at_exit);
        break;
    case ACTION_EXIT:
        detector_acquire(detector, &detector->thread->space->at_exit);
        break;
    case ACTION_NONE:
        check_buffers(detector, call, NULL);
        break;
    default:
        break;
    }
}

static void enter(struct detector *detector, const struct site *site, const struct logged_registers *logged) {
    struct race_thread *thread = detector->thread;
    if (thread->is_adrift) {
        race_threads_catch_up(&detector->threads, thread);
    }
    if (thread->pending.items == NULL || thread->pending.count == thread->pending.capacity) {
        VECTOR_RESERVE(&thread->pending, thread->pending.count + 1);
    }
    struct pending_call *call = &thread->pending.items[thread->pending.count++];
    *call = (struct pending_call){site->data,
                                  logged->stack_pointer,
                                  {logged->values[0], logged->values[1], logged->values[2]},
                                  .caller = detector_caller(detector, logged->stack_pointer),
                                  .moment = detector_moment(detector, site)};
    note_depth(thread);
    begin_call(detector, call);
}

void library_calls_see_registers(void *context, struct site *site, const struct logged_registers *logged) {
    struct detector *detector = detector_of(context);
    struct race_thread *thread = detector->thread;
    const struct known_function *function = site->data;
    struct pending_call *call;
    while ((call = innermost(thread)) != NULL && call->function != NULL &&
           (int32_t)(logged->stack_pointer - call->stack_pointer) > 0) {
        abandon_call(detector);
    }
    const bool is_at_call =
        call != NULL && call->function != NULL && call->stack_pointer == logged->stack_pointer;
    if (function != NULL && function->action == ACTION_UNWIND) {
        unwind(detector);
    } else if (function != NULL) {
        thread->is_muted || is_at_call ? (void)0 : enter(detector, site, logged);
    } else if (is_at_call && site->code.bytes < SHORTEST_STORE_OF_WORD) {
        end_call(detector, logged->values[0]);
    } else if (call != NULL && site->code.bytes >= SHORTEST_STORE_OF_WORD &&
               logged->values[1] == call->arguments[0]) {
        call->stored = logged->values[0];
    }
}

void library_calls_enter_handler(struct detector *detector) {
    VECTOR_PUSH(&detector->thread->pending, (struct pending_call){0});
    note_depth(detector->thread);
}

void library_calls_leave_handler(struct detector *detector) {
    struct race_thread *thread = detector->thread;
    for (size_t index = thread->pending.count; index-- > 0;) {
        if (thread->pending.items[index].function == NULL) {
            thread->pending.count = index;
            break;
        }
    }
    note_depth(thread);
}
