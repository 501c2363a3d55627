#include "guest/stub/hooks.h"

#include "core/base/agent_expression.h"
#include "core/base/guarded_copy.h"
#include "guest/stub/python_recipes.h"
#include "guest/stub/taught.h"
#include <sys/socket.h>

/* Strings are copied in pieces that cannot cross a page. */
#define STRING_PIECE_BYTES 32

/* The hit that is being written. */
struct draft {
    uint8_t *end;
    const uint8_t *limit;
    bool has_overflowed;
};

static bool read_memory(void *context, uint64_t address, void *bytes, size_t size) {
    (void)context;
    return guarded_copy(bytes, as_pointer(address), size);
}

static size_t string_bytes(const uint8_t *bytes, size_t size) {
    for (size_t index = 0; index < size; index++) {
        if (bytes[index] == 0) {
            return index + 1;
        }
    }
    return 0;
}

static void collect(void *context, uint64_t address, size_t size, bool is_string) {
    struct draft *draft = context;
    struct logged_piece *piece = (void *)draft->end;
    uint8_t *bytes = (uint8_t *)(piece + 1);
    if (draft->end > draft->limit || size > (size_t)(draft->limit - draft->end)) {
        draft->has_overflowed = true;
        return;
    }
    const uint64_t unit = is_string ? STRING_PIECE_BYTES : PAGE_BYTES;
    size_t done = 0;
    while (done < size && address >= PAGE_BYTES) {
        const size_t part = min_u64(size - done, unit - (address + done) % unit);
        if (!guarded_copy(bytes + done, as_pointer(address + done), part)) {
            break;
        }
        const size_t rest = is_string ? string_bytes(bytes + done, part) : 0;
        size = rest != 0 ? done + rest : size;
        done = min_u64(done + part, size);
    }
    *piece = (struct logged_piece){address, done};
    draft->end = bytes + align_up(done, sizeof(uint64_t));
}

static const struct stack_rule *find_rule(uint64_t pc) {
    for (unsigned way = 0; way < TAUGHT_WAYS; way++) {
        const struct stack_rule *rule = &TABLES->rules[taught_slot(pc, 0, way)];
        if (rule->pc == pc && rule->layout == TABLES->layout) {
            return rule;
        }
    }
    return NULL;
}

/* Returns false at a frame that has no rule, or makes no sense. */
static bool unwind(struct logged_hit *hit, uint64_t *addresses, unsigned most) {
    uint64_t pc = hit->registers.value[RIP];
    uint64_t rsp = hit->registers.value[RSP];
    uint64_t rbp = hit->registers.value[RBP];
    for (;;) {
        const bool is_innermost = hit->frame_count == 0;
        addresses[hit->frame_count++] = pc;
        if (hit->frame_count == most && !is_innermost) {
            return true;
        }
        const struct stack_rule *rule = find_rule(pc - !is_innermost);
        if (rule == NULL || (rule->base != RSP && rule->base != RBP)) {
            return rule != NULL;
        }
        const uint64_t cfa = (rule->base == RSP ? rsp : rbp) + (uint64_t)(int64_t)rule->cfa_offset;
        if (cfa <= rsp || !read_memory(NULL, cfa - sizeof pc, &pc, sizeof pc) ||
            (rule->rbp_offset != 0 &&
             !read_memory(NULL, cfa + (uint64_t)(int64_t)rule->rbp_offset, &rbp, sizeof rbp))) {
            return false;
        }
        rsp = cfa;
        hit->cfa = is_innermost ? cfa : hit->cfa;
        hit->return_address = is_innermost ? pc : hit->return_address;
        if (rule->is_last || hit->frame_count == most) {
            return true;
        }
    }
}

static void store_vectors(uint8_t (*bytes)[LOGGED_VECTOR_BYTES]) {
    __asm__ volatile(".irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
                     "movups %%xmm\\number, 16 * \\number(%1)\n"
                     ".endr"
                     : "=m"(*bytes)
                     : "r"(bytes));
}

static inline __attribute__((always_inline)) void begin_hit(struct logged_hit *hit, enum log_tag tag,
                                                            uint64_t steps) {
    hit->tag = tag;
    hit->hook = 0;
    hit->frame_count = hit->has_vectors = 0;
    hit->steps = steps;
    hit->cfa = hit->return_address = 0;
#pragma GCC unroll 20
    for (unsigned index = 0; index < REGISTER_COUNT; index++) {
        hit->registers.value[index] = CHANNEL_READ_ONCE(CONTEXT->registers.value[index]);
    }
}

static bool read_key(struct hook_key where, uint64_t *key) {
    *key = CONTEXT->registers.value[where.base % REGISTER_COUNT] + (uint64_t)(int64_t)where.offset;
    return where.kind == KEY_IS_SUM ||
           (where.kind == KEY_IS_IN_MEMORY && read_memory(NULL, *key, key, sizeof *key));
}

static enum key_mark mark_of(const struct channel_hook *hook, uint64_t *key) {
    if (!read_key(hook->key, key)) {
        return MARK_LIVE;
    }
    const enum key_mark mark = TABLES->marks[*key % MARK_SLOTS];
    return (mark == MARK_NONE && !hook->meets_keys) || taught_return(KEYS_HOOK, *key) ? mark : MARK_LIVE;
}

static bool follow_recipe(const struct channel_hook *hook, uint64_t key, struct draft *draft) {
    uint64_t frame;
    return read_key(hook->frame, &frame) &&
           python_follow_recipe(key, frame, hook->frame_code, &draft->end, draft->limit);
}

bool hooks_log_hit(uint32_t id, uint64_t steps) {
    const struct channel_hook *hook = &TABLES->hooks[id % MAX_HOOKS];
    if (TABLES->layout == 0 || hook->is_off) {
        return true;
    }
    if (hook->layout != TABLES->layout) {
        return false;
    }
    uint64_t key = 0;
    const enum key_mark mark = hook->key.kind != KEY_NONE ? mark_of(hook, &key) : MARK_LOGGED;
    if (mark == MARK_NONE || mark == MARK_LIVE) {
        return mark == MARK_NONE;
    }
    struct logged_hit *hit = as_pointer(CONTEXT->log_cursor);
    struct draft draft = {(uint8_t *)(hit + 1), (uint8_t *)hit + MOST_COLLECTED_BYTES, false};
    const struct agent_target target = {&CONTEXT->registers, read_memory, &draft};
    const uint8_t *code = TABLES->code + hook->code;
    registers_read_bases(&CONTEXT->registers);
    if (hook->conditions_size != 0 && !agent_conditions_hold(code, hook->conditions_size, &target)) {
        return true;
    }
    if (hook->is_live) {
        return false;
    }
    begin_hit(hit, LOG_HIT, steps);
    hit->hook = id;
    hit->has_vectors = hook->wants_vectors;
    if (hook->wants_vectors) {
        store_vectors((void *)draft.end);
        draft.end += LOGGED_VECTOR_BYTES;
    }
    if (hook->frame_count != 0 && (!unwind(hit, (void *)draft.end, hook->frame_count) ||
                                   (hook->wants_known_return && !taught_return(id, hit->return_address)))) {
        return false;
    }
    draft.end += hit->frame_count * sizeof(uint64_t);
    agent_collect(code + hook->conditions_size, hook->collection_size, &target, collect);
    if (mark == MARK_COLLECTED && !follow_recipe(hook, key, &draft)) {
        return false;
    }
    hit->size = (uint32_t)(draft.end - (uint8_t *)hit);
    CONTEXT->log_cursor += draft.has_overflowed ? 0 : hit->size;
    return !draft.has_overflowed;
}

static void collect_vector(struct draft *draft, uint64_t address, uint64_t count) {
    struct iovec part;
    count = min_u64(count, CAPTURED_PARTS);
    collect(draft, address, count * sizeof part, false);
    for (; count > 0 && read_memory(NULL, address, &part, sizeof part); count--, address += sizeof part) {
        collect(draft, as_address(part.iov_base), min_u64(part.iov_len, CAPTURED_PART_BYTES), false);
    }
}

static void collect_message(struct draft *draft, uint64_t address) {
    struct msghdr message;
    if (read_memory(NULL, address, &message, sizeof message)) {
        collect(draft, address, sizeof message, false);
        collect(draft, as_address(message.msg_name), sizeof(struct sockaddr_storage), false);
        collect_vector(draft, as_address(message.msg_iov), message.msg_iovlen);
    }
}

void hooks_log_syscall(uint32_t number, uint64_t steps) {
    static const uint8_t holders[] = {RDI, RSI, RDX, R10, R8, R9, R9};
    if (number >= CAPTURED_SYSCALLS || !TABLES->syscalls[number].is_logged || TABLES->layout == 0) {
        return;
    }
    struct logged_hit *hit = as_pointer(CONTEXT->log_cursor);
    struct draft draft = {(uint8_t *)(hit + 1), (uint8_t *)hit + MOST_COLLECTED_BYTES, false};
    registers_read_bases(&CONTEXT->registers);
    begin_hit(hit, LOG_SYSCALL, steps);
    for (size_t index = 0; index < COUNT_OF(TABLES->syscalls->arguments); index++) {
        const struct argument_capture capture = TABLES->syscalls[number].arguments[index];
        const uint64_t address = hit->registers.value[holders[index]];
        if (capture.kind == CAPTURE_VECTOR) {
            collect_vector(&draft, address, hit->registers.value[holders[index + 1]]);
        } else if (capture.kind == CAPTURE_MESSAGE) {
            collect_message(&draft, address);
        } else if (capture.kind != CAPTURE_NOTHING) {
            collect(&draft, address, capture.size, capture.kind == CAPTURE_STRING);
        }
    }
    hit->size = (uint32_t)(draft.end - (uint8_t *)hit);
    CONTEXT->log_cursor += hit->size;
}

void hooks_log_event(const struct event_record *event, uint64_t event_steps, uint64_t steps) {
    const struct run_state *run = &CHANNEL->run;
    const struct event_record *next = (const void *)(CHANNEL->batch + run->batch_used);
    struct logged_mark *mark = as_pointer(CONTEXT->log_cursor);
    *mark = (struct logged_mark){
        LOG_EVENT, (uint32_t)event_steps, steps,
        event->pc, event->number,         run->batch_used < run->batch_size ? next->number : event->number};
    CONTEXT->log_cursor += sizeof *mark;
}
