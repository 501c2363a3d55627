#include "host/why/slice.h"

#include "host/why/interleaving.h"
#include "host/why/past/decisions.h"
#include "host/why/past/probe.h"

/* What each kind of turning adds to a lead's cost. */
enum { COST_OF_OPERAND = 1, COST_OF_DECISION = 2, COST_OF_ADDRESS = 3, COST_OF_ALLOCATOR = 3 };
#define NEAR_COST 4

/* In a loop, only the last few rounds are shown, and only so many are judged. */
#define SHOWN_ROUNDS 3
#define CHEAP_ROUNDS 64
#define JUDGED_ROUNDS 2048
#define MOST_JUDGED 20000
#define WORK_OF_A_LEAD 4
#define MOST_FAR_WORK (ALLOWANCE_FULL / 8)
#define MOST_LINKS 4000
#define MOST_INDEX_HOPS 4

struct count {
    uint64_t key;
    uint64_t visits;
};

struct slice slice_open(struct past *past, enum slice_reach reach) {
    past_renew_allowance(past, reach == SLICE_SHORT ? ALLOWANCE_SMALL : ALLOWANCE_FULL);
    return (struct slice){.past = past,
                          .reach = reach,
                          .origin.kind = LINK_NONE,
                          .computation.kind = LINK_NONE,
                          .input.kind = LINK_NONE};
}

void slice_close(struct slice *slice) {
    for (size_t cost = 0; cost < QUEUE_COUNT; cost++) {
        free(slice->leads[cost].items);
    }
    free(slice->links.items);
    free(slice->shared_addresses.items);
    table_free(&slice->followed);
    table_free(&slice->counts);
    pool_free(&slice->pool);
}

void slice_add(struct slice *slice, struct lead lead) {
    if ((slice->reach == SLICE_SHORT ? lead.cost <= NEAR_COST && !lead.is_hidden : lead.cost <= MOST_COST) &&
        instant_is_known(lead.at)) {
        VECTOR_PUSH(&slice->leads[lead.cost + (lead.is_put_off ? PUT_OFF_BY : 0)], lead);
    }
}

static struct lead aside(struct lead lead, unsigned cost) {
    lead.cost = (uint8_t)(lead.cost + cost);
    lead.is_main = lead.is_pointer = false;
    return lead;
}

static struct lead hidden(struct lead lead, instant at, unsigned cost) {
    lead.at = at;
    lead.is_hidden = true;
    return aside(lead, cost);
}

/* Returns how often the key had been counted before. */
static uint64_t count(struct slice *slice, struct table *table, uint64_t key) {
    struct count *found = table_find_number(table, key);
    if (found == NULL) {
        found = pool_allocate(&slice->pool, sizeof *found);
        found->key = key;
        table_put_numbered(table, found);
    }
    return found->visits++;
}

/* Whether a value has been scaled or widened, which a pointer never is. */
static bool is_index(struct past *past, instant at, struct spot spot) {
    for (unsigned hops = 0; hops < MOST_INDEX_HOPS && spot.size == sizeof(uint64_t); hops++) {
        at = flow_last_write(past, at, &spot);
        if (!instant_is_known(at) || past_event(past, at) != NULL) {
            return false;
        }
        const struct flow flow = flow_of(past, at, spot);
        if (flow.kind == FLOW_COMPUTED || flow.kind == FLOW_BLURRED ||
            (flow.count > 0 && flow.factors[0] != 1)) {
            return true;
        }
        if (flow.count == 0) {
            return false;
        }
        spot = flow.sources[0];
    }
    return spot.size != sizeof(uint64_t);
}

/* Of a pointer and an offset whose sum is a bad address, the offset is to blame if the pointer is good. */
static unsigned choose_main(struct slice *slice, struct lead lead, const struct flow *flow) {
    if (!lead.is_pointer || flow->kind != FLOW_SUM || flow->count != 2) {
        slice->is_computed |= flow->kind == FLOW_STACK;
        return 0;
    }
    const unsigned pointer = flow->factors[1] == 1 && is_index(slice->past, lead.at, flow->sources[0]);
    for (unsigned tried = 0; tried < 2; tried++) {
        const unsigned index = pointer ^ tried;
        if (flow->factors[index] == 1 && flow->sources[index].holder != IN_MEMORY &&
            pointer_in_register(slice->past, lead.at, flow->sources[index].holder).kind !=
                REFERS_TO_UNKNOWN) {
            slice->is_computed = true;
            return !index;
        }
    }
    return pointer;
}

void slice_add_sources(struct slice *slice, struct lead lead, const struct flow *flow) {
    const unsigned main = lead.is_main ? choose_main(slice, lead, flow) : 0;
    const bool are_equals =
        lead.spot.holder == THE_FLAGS || (flow->kind == FLOW_SUM && !lead.is_pointer && lead.spot.size > 0);
    lead.is_blurred |= flow->kind == FLOW_BLURRED;
    if (lead.is_main && (flow->kind == FLOW_COMPUTED || flow->kind == FLOW_BLURRED ||
                         (flow->kind == FLOW_SUM && !lead.is_pointer))) {
        slice->is_computed = true;
    }
    lead.is_pointer &= !slice->is_computed;
    for (unsigned index = 0; index < flow->count; index++) {
        lead.spot = flow->sources[index];
        slice_add(slice, index == main ? lead : aside(lead, are_equals ? 0 : COST_OF_OPERAND));
    }
}

void slice_add_address(struct slice *slice, struct lead lead, bool is_write) {
    const struct machine_operation *operation = past_operation(slice->past, lead.at);
    const struct operand *operand = operation != NULL ? operation_memory(operation, is_write) : NULL;
    if (operand != NULL) {
        const struct flow flow = flow_of_address(slice->past, lead.at, operand);
        lead.spot = (struct spot){0};
        slice_add_sources(slice, lead, &flow);
    }
}

static void add_link(struct slice *slice, struct lead lead, struct link link) {
    link.cost = lead.cost;
    link.is_main = lead.is_main;
    if (lead.is_main && link.kind < LINK_COMPUTED) {
        slice->origin = link;
    }
    if (lead.is_main && link.kind == LINK_COMPUTED && !lead.is_pointer &&
        slice->computation.kind == LINK_NONE && !past_is_in_system(slice->past, link.at)) {
        slice->computation = link;
    }
    if (!lead.is_hidden && link.kind == LINK_INPUT && slice->input.kind == LINK_NONE) {
        slice->input = link;
    }
    if (!lead.is_hidden && (slice->links.count < MOST_LINKS || lead.is_main)) {
        VECTOR_PUSH(&slice->links, link);
    }
}

static bool has_found(struct slice *slice, struct misuse misuse) {
    if (slice->misuse.kind == MISUSE_NONE) {
        slice->misuse = misuse;
    }
    return slice->misuse.kind != MISUSE_NONE;
}

static bool is_first_sight(struct slice *slice, uint64_t address) {
    VECTOR_EACH(known, &slice->shared_addresses) {
        if (*known == address) {
            return false;
        }
    }
    VECTOR_PUSH(&slice->shared_addresses, address);
    return true;
}

static void judge_sharing(struct slice *slice, struct lead lead, instant written) {
    struct past *past = slice->past;
    const bool is_other = past_thread_of(past, written) != past_thread_of(past, lead.at) &&
                          (past_process_of(past, written) == past_process_of(past, lead.at) ||
                           !past_descends(past, lead.at, written));
    if (!is_other || lead.cost > NEAR_COST || lead.is_blurred || past_event(past, written) != NULL ||
        past_is_in_allocator(past, written) || past_is_in_system(past, lead.at) ||
        own_place_at(past, written) == NULL) {
        return;
    }
    slice->is_shared = true;
    if (!has_found(slice, interleaving_after_check(past, lead.at, written, lead.spot)) &&
        is_first_sight(slice, lead.spot.address)) {
        has_found(slice, interleaving_lost_update(past, lead.at, lead.spot));
    }
}

/* Both pointers are good, yet they are of different blocks; or the allocator wrote into a block in use. */
static void judge_overlay(struct slice *slice, struct lead lead, const struct misuse *read,
                          const struct misuse *write) {
    struct past *past = slice->past;
    const struct heap_call *blocks[] = {read->referent.block, write->referent.block};
    if (blocks[0] == NULL || write->at < blocks[0]->at ||
        (blocks[1] != NULL ? heap_block_as_of(past, blocks[1], read->at) == blocks[0]
                           : !past_is_in_allocator(past, write->at))) {
        return;
    }
    slice->is_overlaid = slice->is_suspect = true;
    for (size_t index = 0; index < COUNT_OF(blocks) && blocks[index] != NULL; index++) {
        lead.spot = spot_in_register(RAX, sizeof(uint64_t));
        slice_add(slice, hidden(lead, past_holds(past, blocks[index]->at) ? blocks[index]->at : NEVER, 0));
    }
}

/* Text that lands on a wider value has probably run over from a neighbouring member. */
static bool is_text_over_number(struct past *past, struct lead lead, instant written) {
    const char *function = function_symbol(code_place_at(past, written));
    return lead.spot.size >= sizeof(uint32_t) && !lead.is_blurred && past_event(past, written) == NULL &&
           past_access(past, lead.at, false).size <= sizeof(uint64_t) && !past_is_in_system(past, lead.at) &&
           (past_access(past, written, true).size == 1 || strstr(function, "strcpy") != NULL ||
            strstr(function, "stpcpy") != NULL || strstr(function, "strcat") != NULL ||
            strstr(function, "strncpy") != NULL);
}

/* A block that was written to through a pointer that is not known to be one of its own. */
static bool is_stray_write(struct past *past, const struct misuse *read, const struct misuse *write) {
    return read->referent.kind == REFERS_TO_HEAP && write->referent.kind != REFERS_TO_HEAP &&
           past_event(past, write->at) == NULL && !past_is_in_allocator(past, write->at);
}

/* A read, and the write that it got its bytes from. What is written outside a block and read back through
 * the same pointer has done no harm. */
static void judge(struct slice *slice, struct lead lead, instant written, struct spot bytes) {
    struct past *past = slice->past;
    struct misuse read = misuse_of_access(past, lead.at, false, lead.spot);
    struct misuse write =
        instant_is_known(written) ? misuse_of_access(past, written, true, bytes) : (struct misuse){0};
    if (read.kind == MISUSE_OUTSIDE_BLOCK && write.kind == read.kind &&
        write.referent.block == read.referent.block) {
        return;
    }
    const struct machine_operation *reader = past_operation(past, lead.at);
    if ((lead.is_blurred || (reader != NULL && reader->is_masked)) && read.kind != MISUSE_FREED) {
        read.kind = MISUSE_NONE;
    }
    slice->is_incomplete |=
        lead.is_main && ((read.referent.kind == REFERS_TO_UNKNOWN && read.referent.is_doubtful) ||
                         (write.referent.kind == REFERS_TO_UNKNOWN && write.referent.is_doubtful));
    read.earlier = written;
    write.victim = lead.at;
    if (has_found(slice, read)) {
        return;
    }
    const struct misuse unwritten = misuse_of_unwritten(past, &read, written);
    if (unwritten.kind != MISUSE_NONE) {
        const bool has_mattered = !lead.is_blurred && lead.cost <= NEAR_COST;
        slice->is_suspect |= !lead.is_hidden && lead.cost <= NEAR_COST;
        has_found(slice, has_mattered ? unwritten : (struct misuse){0});
    } else if (instant_is_known(written) && !has_found(slice, misuse_of_saved_word(past, &write, lead.at))) {
        slice->is_suspect |= lead.cost <= NEAR_COST && (read.is_suspect || write.is_suspect);
        slice->is_suspect |=
            lead.is_main && (is_text_over_number(past, lead, written) || is_stray_write(past, &read, &write));
        judge_overlay(slice, lead, &read, &write);
        judge_sharing(slice, lead, written);
    }
}

static void follow_event(struct slice *slice, struct lead lead, instant at, struct spot spot) {
    const struct past_event *event = past_event(slice->past, at);
    if (spot.holder != IN_MEMORY) {
        add_link(slice, lead, (struct link){LINK_RESULT, at, spot, .constant = (uint64_t)event->result});
    } else if (event->maps || !past_event_is_syscall(event)) {
        add_link(slice, lead, (struct link){LINK_INITIAL, lead.at, .spot = lead.spot});
    } else {
        add_link(slice, lead, (struct link){LINK_INPUT, at, .spot = spot});
    }
}

/* Returns whether the value was made by the allocator. */
static bool follow_allocator(struct slice *slice, struct lead lead, instant at, struct spot spot) {
    struct past *past = slice->past;
    if (past_is_in_allocator(past, lead.at) || !past_is_in_allocator(past, at)) {
        return false;
    }
    const struct heap_call *block = pointer_allocated_at(past, at, spot);
    if (block != NULL) {
        add_link(slice, lead, (struct link){LINK_ALLOCATION, block->entered, spot, .constant = block->size});
        if (lead.is_main || (slice->is_overlaid && lead.at == block->at)) {
            const struct flow flow = flow_of(past, at, spot);
            slice_add_sources(slice, hidden(lead, at, COST_OF_ALLOCATOR), &flow);
        }
        return true;
    }
    block = spot.holder == IN_MEMORY ? heap_allocation_during(past, at) : NULL;
    if (block != NULL && heap_call_is_by(block, "calloc")) {
        add_link(slice, lead, (struct link){LINK_ZEROED, block->entered, .spot = spot});
        return true;
    }
    return false;
}

static enum link_kind kind_of(const struct flow *flow, struct spot spot) {
    if (flow->count == 0) {
        return flow->kind == FLOW_STACK || flow->is_relative ? LINK_ADDRESS : LINK_CONSTANT;
    }
    if (spot.holder == THE_FLAGS) {
        return LINK_COMPARED;
    }
    if (flow->kind != FLOW_COPY) {
        return LINK_COMPUTED;
    }
    return spot.holder == IN_MEMORY             ? LINK_STORED
           : flow->sources->holder == IN_MEMORY ? LINK_LOADED
                                                : LINK_MOVED;
}

/* A conditional move is a copy, if it is known which way it went. */
static void settle_choice(struct slice *slice, struct lead lead, struct flow *flow) {
    bool has_moved;
    if (lead.cost <= NEAR_COST && !lead.is_hidden && probe_condition(slice->past, lead.at, &has_moved)) {
        lead.spot = flow->sources[2];
        slice_add(slice, aside(lead, COST_OF_OPERAND));
        *flow = (struct flow){.kind = FLOW_COPY, .count = 1, .sources = {flow->sources[has_moved]}};
    } else {
        flow->kind = FLOW_BLURRED;
    }
}

/* A small function that changes a count, say, is of interest once for each place that calls it. */
static uint64_t caller_of_write(struct past *past, instant at, struct spot spot) {
    const struct operand *target =
        spot.holder == IN_MEMORY ? operation_memory(past_operation(past, at), true) : NULL;
    return target != NULL && flow_of_address(past, at, target).kind != FLOW_STACK
               ? activation_caller_pc(past, at)
               : 0;
}

static void follow_instruction(struct slice *slice, struct lead lead, uint64_t rounds) {
    const struct machine_operation *operation = past_operation(slice->past, lead.at);
    struct flow flow = flow_of(slice->past, lead.at, lead.spot);
    if (flow.kind == FLOW_CHOICE) {
        settle_choice(slice, lead, &flow);
    }
    const enum link_kind kind = kind_of(&flow, lead.spot);

    const uint64_t caller = lead.is_hidden ? 0 : caller_of_write(slice->past, lead.at, lead.spot);
    const bool is_new =
        rounds < SHOWN_ROUNDS ||
        (caller != 0 && count(slice, &slice->counts, operation->pc ^ caller << 32 ^ 1UL << 63) == 0);
    if (kind < LINK_COMPUTED ? is_new || lead.is_main : is_new && !operation_saves_or_restores(operation)) {
        add_link(slice, lead,
                 (struct link){kind, lead.at, kind == LINK_LOADED ? flow.sources[0] : lead.spot,
                               .constant = flow.constant, .caller = caller});
    }
    if (kind == LINK_CONSTANT && lead.cost < NEAR_COST && !past_is_in_system(slice->past, lead.at)) {
        slice_add(slice, aside((struct lead){lead.at, .cost = lead.cost, .is_hidden = lead.is_hidden},
                               COST_OF_DECISION));
    }
    lead.is_put_off |= rounds >= CHEAP_ROUNDS && flow.kind != FLOW_COPY;
    slice_add_sources(slice, lead, &flow);
}

/* What is left of a value, of which the last write made only a part. */
static void add_rest(struct slice *slice, struct lead lead, struct spot written) {
    const struct spot whole = lead.spot;
    const struct spot parts[] = {spot_in_memory(whole.address, written.address - whole.address),
                                 spot_in_memory(written.address + written.size,
                                                whole.address + whole.size - written.address - written.size)};
    for (size_t index = 0; index < COUNT_OF(parts) && spot_overlap(whole, written).size > 0; index++) {
        lead.spot = parts[index];
        if (lead.spot.size > 0) {
            struct lead rest = aside(lead, COST_OF_OPERAND);
            rest.is_blurred |= past_access(slice->past, lead.at, false).size > sizeof(uint64_t);
            slice_add(slice, rest);
        }
    }
}

/* A value may be bad because it was taken from the wrong element, above all from one that was never set. */
static void add_index(struct slice *slice, struct lead lead, bool was_never_set) {
    struct past *past = slice->past;
    const struct machine_operation *reader = past_operation(past, lead.at);
    const struct operand *operand =
        reader != NULL && !past_is_in_system(past, lead.at) ? operation_memory(reader, false) : NULL;
    struct flow flow = operand != NULL ? flow_of_address(past, lead.at, operand) : (struct flow){0};
    if (flow.kind == FLOW_SUM && flow.count == 1 && flow.factors[0] == 1) {
        lead.at = flow_last_write(past, lead.at, flow.sources);
        flow = instant_is_known(lead.at) && past_event(past, lead.at) == NULL
                   ? flow_of(past, lead.at, flow.sources[0])
                   : (struct flow){0};
    }
    for (unsigned index = 0; index < flow.count && (flow.kind == FLOW_SUM || flow.kind == FLOW_STACK);
         index++) {
        lead.spot = flow.sources[index];
        if (flow.factors[index] > 1 || is_index(past, lead.at, lead.spot)) {
            slice_add(slice, aside(lead, was_never_set ? COST_OF_OPERAND : COST_OF_DECISION));
        }
    }
}

static bool is_over(const struct slice *slice) {
    return slice->reach == SLICE_THOROUGH && slice->misuse.kind != MISUSE_NONE;
}

static bool is_first_visit(struct slice *slice, instant at, struct spot spot) {
    const uint64_t scatter = 0x9e3779b97f4a7c15UL;
    return count(slice, &slice->followed, (at * scatter + spot.holder) * scatter + spot.address) == 0;
}

/* Of a value in `spot` that was written at `at`. */
static void examine_memory(struct slice *slice, struct lead lead, instant at, struct spot spot,
                           bool is_by_instruction) {
    if (slice->reach == SLICE_THOROUGH || (lead.is_main && slice->misuse.kind == MISUSE_NONE)) {
        judge(slice, lead, at, spot);
    }
    add_rest(slice, lead, spot);
    if (!lead.is_hidden && lead.cost <= COST_OF_OPERAND) {
        add_index(slice, lead, !is_by_instruction || past_is_in_allocator(slice->past, at));
    }
    slice_add_address(slice, hidden(lead, lead.at, COST_OF_ADDRESS), false);
    if (is_by_instruction) {
        slice_add_address(slice, hidden(lead, at, COST_OF_ADDRESS + 1), true);
    }
}

static void follow_value(struct slice *slice, struct lead lead) {
    struct past *past = slice->past;
    struct spot spot = lead.spot;
    const instant at = flow_last_write(past, lead.at, &spot);
    const struct machine_operation *reader = past_operation(past, lead.at);
    const struct machine_operation *writer = instant_is_known(at) ? past_operation(past, at) : NULL;
    const uint64_t rounds = writer != NULL ? count(slice, &slice->counts, writer->pc) : 0;
    const bool is_saved =
        writer != NULL && writer->mnemonic == ZYDIS_MNEMONIC_PUSH && operation_saves_or_restores(reader);
    if (spot.holder == IN_MEMORY && rounds < JUDGED_ROUNDS && !is_saved &&
        (slice->judged++ < MOST_JUDGED || lead.is_main || rounds < SHOWN_ROUNDS)) {
        examine_memory(slice, lead, at, spot, writer != NULL);
    }
    if (at == NEVER && spot.holder == IN_MEMORY) {
        add_link(slice, lead, (struct link){LINK_INITIAL, lead.at, .spot = spot});
    }
    if (is_over(slice) || !instant_is_known(at) ||
        (!is_saved && !is_first_visit(slice, at, spot) && !lead.is_main) ||
        follow_allocator(slice, lead, at, spot)) {
        return;
    }
    if (writer == NULL) {
        follow_event(slice, lead, at, spot);
    } else if (rounds < (lead.is_hidden ? CHEAP_ROUNDS : JUDGED_ROUNDS) || lead.cost < COST_OF_DECISION ||
               lead.is_main) {
        lead.at = at;
        lead.spot = spot;
        follow_instruction(slice, lead, rounds);
    }
}

static void follow_lead(struct slice *slice, struct lead lead) {
    struct past *past = slice->past;
    const uint64_t allowance = past_allowance(past);
    const size_t misses = past_misses(past);
    const bool is_far = lead.is_hidden || lead.cost > NEAR_COST;
    if (is_far && slice->far_work > MOST_FAR_WORK) {
        return;
    }
    if (lead.spot.size == 0) {
        lead.at = decision_before(past, lead.at, 1);
        lead.spot = spot_in_register(THE_FLAGS, 1);
    }
    if (past_holds(past, lead.at)) {
        follow_value(slice, lead);
    }
    slice->far_work += is_far ? WORK_OF_A_LEAD + allowance - past_allowance(past) : 0;
    slice->needs_more |=
        past_misses(past) != misses && !lead.is_put_off && (lead.is_main || lead.cost <= COST_OF_DECISION);
}

void slice_follow(struct slice *slice) {
    for (size_t cost = 0; cost < QUEUE_COUNT && !is_over(slice) && past_spend(slice->past, WORK_OF_A_LEAD);) {
        if (slice->taken[cost] == slice->leads[cost].count) {
            cost++;
            continue;
        }
        struct lead lead = slice->leads[cost].items[slice->taken[cost]++];
        if (slice->taken[cost] == slice->leads[cost].count) {
            slice->taken[cost] = slice->leads[cost].count = 0;
        }
        follow_lead(slice, lead);
    }
}
