#include "host/why/symptom.h"

#include "host/why/past/decisions.h"
#include "host/why/past/probe.h"

#include <sys/mman.h>

#define MOST_CALLERS 48
#define MOST_CALLS_PASSED 32
#define DECISIONS_IN_A_FUNCTION 3
#define MOST_DECISIONS_PASSED 40
#define MOST_ALLOCATOR_READS 400
#define MOST_ALLOCATOR_INSTRUCTIONS 100000
#define RED_ZONE_BYTES 128

/* The first of some bytes that cannot be touched so; its size is 0 if all can. */
static struct spot unreachable_part(const struct past *past, struct spot bytes, bool is_write) {
    const uint64_t ends[] = {bytes.address, bytes.address + bytes.size - 1};
    for (size_t index = 0; bytes.size > 0 && index < COUNT_OF(ends); index++) {
        const struct mapping *mapping = address_map_find(past_mappings(past), ends[index]);
        if (mapping == NULL || !(mapping->protection & (is_write ? PROT_WRITE : ANY_PROTECTION))) {
            return spot_in_memory(ends[index], 1);
        }
    }
    return spot_in_memory(0, 0);
}

/* The stack pointer is below the innermost frame, as it should be, and the address is between the two. */
static bool has_run_out_of_stack(struct past *past, uint64_t address) {
    const struct activation *activation = activation_at(past, past_end(past));
    struct registers registers;
    probe_registers(past, past_end(past), &registers);
    return activation != NULL && activations_are_sound(past, past_end(past)) && address <= activation->slot &&
           address + RED_ZONE_BYTES >= registers.value[RSP] &&
           activation->slot - registers.value[RSP] < 1UL << 40;
}

static struct symptom find_bad_address(struct past *past, const siginfo_t *fault) {
    const instant end = past_end(past);
    const struct machine_operation *operation = past_operation(past, end);
    struct symptom symptom = {.kind = SYMPTOM_BAD_ADDRESS, .at = end};
    const uint64_t reported = (uint64_t)fault->si_addr;
    for (int is_write = 0; is_write < 2 && symptom.bytes.size == 0; is_write++) {
        const struct spot bytes = past_access(past, end, is_write);
        symptom.is_write = is_write;
        symptom.bytes = fault->si_code != SI_KERNEL && reported - bytes.address < bytes.size
                            ? spot_in_memory(reported, 1)
                            : unreachable_part(past, bytes, is_write);
    }
    if (symptom.bytes.size == 0 && operation->class >= CLASS_JUMP_INDIRECT &&
        operation->class <= CLASS_RETURN) {
        return (struct symptom){.kind = SYMPTOM_BAD_JUMP, .at = end, .bytes.address = UINT64_MAX};
    }
    if (symptom.bytes.size == 0) { /* it is not aligned */
        symptom.is_write = operation_memory(operation, true) != NULL;
        symptom.bytes = past_access(past, end, symptom.is_write);
    }
    symptom.is_write = symptom.is_write || (operation_memory(operation, false) != NULL &&
                                            operation_memory(operation, false)->is_written);
    const struct operand *operand = operation_memory(operation, symptom.is_write);
    if (operand == NULL) {
        return (struct symptom){.kind = SYMPTOM_GAVE_UP, .at = end};
    }
    symptom.is_absolute = operand->base == NO_REGISTER && operand->index == NO_REGISTER;
    symptom.kind = has_run_out_of_stack(past, symptom.bytes.address) ? SYMPTOM_FULL_STACK : symptom.kind;
    return symptom;
}

struct symptom symptom_find(struct past *past, const struct explanation *explanation,
                            const siginfo_t *fault) {
    const instant end = past_end(past);
    const struct machine_operation *operation = past_operation(past, end);
    if (fault != NULL && operation->length == 0) {
        instant jump = past_previous(past, end);
        while (past_holds(past, jump) && past_event(past, jump) != NULL) {
            jump = past_previous(past, jump);
        }
        if (past_holds(past, jump)) {
            return (struct symptom){.kind = SYMPTOM_BAD_JUMP, .at = jump, .bytes.address = operation->pc};
        }
    } else if (fault != NULL && (fault->si_signo == SIGSEGV || fault->si_signo == SIGBUS)) {
        return find_bad_address(past, fault);
    } else if (fault != NULL && operation->operand_count > 0 && fault->si_signo == SIGFPE) {
        return (struct symptom){.kind = SYMPTOM_BAD_DIVISION, .at = end};
    }
    return (struct symptom){.kind = explanation->kind == FAILURE_EXIT ? SYMPTOM_EXIT : SYMPTOM_GAVE_UP,
                            .at = end};
}

const struct activation *symptom_call_of(struct past *past, const char *text) {
    struct code_place place = code_place_at(past, past_end(past));
    const struct activation *activation = activation_at(past, past_end(past));
    for (unsigned count = 0; activation != NULL && count < MOST_CALLERS; count++) {
        if (strstr(function_symbol(place), text) != NULL) {
            return activation;
        }
        place = activation_call(past, activation);
        activation = activation->caller;
    }
    return NULL;
}

/* The last few branches of one activation, and its last on a line of the program's. Returns whether it has
 * any. */
static bool add_decisions(struct slice *slice, instant at, struct lead lead) {
    bool has_own = own_place(code_place_at(slice->past, at)) == NULL;
    unsigned count = 0;
    for (; (count < DECISIONS_IN_A_FUNCTION || (!has_own && count < MOST_DECISIONS_PASSED)) &&
           (at = decision_before(slice->past, at, MOST_CALLS_PASSED)) != NEVER;
         count++) {
        const struct code_place place = code_place_at(slice->past, at);
        const bool is_first_own =
            !has_own &&
            own_place(place) == places_at(place.code.module, place.operation->pc - place.code.bias);
        has_own |= is_first_own;
        if (count < DECISIONS_IN_A_FUNCTION || is_first_own) {
            slice_add(slice, (struct lead){at, spot_in_register(THE_FLAGS, 1),
                                           (uint8_t)(lead.cost + (is_first_own ? count > 0 : count * 3)),
                                           .is_main = lead.is_main && count == 0});
        }
    }
    return count > 0;
}

/* A function that cannot return only reports what was decided before it was called. One of the program's own
 * may have made the decision as well. */
static void add_reasons(struct slice *slice, bool is_main) {
    struct past *past = slice->past;
    struct {
        instant at;
        struct code_place place;
    } frames[MOST_CALLERS] = {{past_end(past), code_place_at(past, past_end(past))}};
    size_t count = 1;
    for (const struct activation *activation = activation_at(past, past_end(past));
         activation != NULL && count < MOST_CALLERS && past_holds(past, activation->called);
         activation = activation->caller) {
        frames[count].at = activation->called;
        frames[count++].place = activation_call(past, activation);
    }
    size_t first = 0;
    for (size_t index = 0; index < count && own_place(frames[index].place) == NULL; index++) {
        first = function_never_returns(frames[index].place) ? index + 1 : first;
    }
    struct lead lead = {.is_main = is_main};
    for (size_t index = first; index < count && lead.cost < MOST_COST / 2; index++) {
        const bool only_reports = index + 1 < count && own_place(frames[index + 1].place) != NULL &&
                                  function_never_returns(frames[index].place);
        if (add_decisions(slice, frames[index].at, lead)) {
            lead.is_main = false;
            lead.cost = (uint8_t)(lead.cost + (only_reports                             ? 0
                                               : own_place(frames[index].place) != NULL ? 3
                                                                                        : 2));
        }
    }
}

/* Anything that a failing allocator has read may be what broke it. */
static void add_allocator_reads(struct slice *slice) {
    struct past *past = slice->past;
    instant at = past_end(past);
    for (unsigned reads = 0, count = 0;
         reads < MOST_ALLOCATOR_READS && count < MOST_ALLOCATOR_INSTRUCTIONS &&
         past_holds(past, at = past_previous(past, at)) && past_is_in_allocator(past, at);
         count++) {
        const struct machine_operation *operation = past_operation(past, at);
        const struct operand *operand = operation != NULL ? operation_memory(operation, false) : NULL;
        if (operand != NULL && operand->base != RSP && operand->base != NO_REGISTER &&
            operand->size <= sizeof(uint64_t)) {
            slice_add(slice, (struct lead){at, past_access(past, at, false), .cost = 2, .is_hidden = true,
                                           .is_blurred = true});
            reads++;
        }
    }
}

static void add_jump(struct slice *slice, instant at) {
    const struct machine_operation *operation = past_operation(slice->past, at);
    const struct operand *target =
        operation->class == CLASS_RETURN ? operation_memory(operation, false) : operation->operands;
    if (operation->operand_count > 0 && target != NULL && target->holder <= IN_MEMORY) {
        slice_add(slice, (struct lead){at, flow_operand(slice->past, at, target), .is_main = true,
                                       .is_pointer = true});
    }
}

/* A frame pointer that was restored from a broken stack is a value like any other. */
static void add_address(struct slice *slice, const struct symptom *symptom) {
    const struct lead lead = {symptom->at, .is_main = true, .is_pointer = true};
    const struct operand *operand =
        operation_memory(past_operation(slice->past, symptom->at), symptom->is_write);
    const struct flow flow = flow_of_address(slice->past, symptom->at, operand);
    slice_add_address(slice, lead, symptom->is_write);
    if (flow.kind == FLOW_STACK) {
        slice_add(slice, (struct lead){symptom->at, spot_in_register(RBP, sizeof(uint64_t)),
                                       .is_hidden = flow.count > 0});
    }
    if (symptom->is_absolute) {
        add_decisions(slice, symptom->at, (struct lead){0});
    }
}

void symptom_add_leads(struct slice *slice, const struct symptom *symptom) {
    struct past *past = slice->past;
    const struct machine_operation *operation = past_operation(past, symptom->at);
    switch (symptom->kind) {
    case SYMPTOM_BAD_ADDRESS:
        add_address(slice, symptom);
        break;
    case SYMPTOM_BAD_JUMP:
        add_jump(slice, symptom->at);
        break;
    case SYMPTOM_BAD_DIVISION:
        slice_add(slice, (struct lead){symptom->at, flow_operand(past, symptom->at, operation->operands),
                                       .is_main = true});
        break;
    case SYMPTOM_EXIT:
        slice_add(slice, (struct lead){symptom->at, spot_in_register(RDI, 1), .is_main = true});
        add_reasons(slice, false);
        break;
    case SYMPTOM_VALUE:
        slice_add(slice, (struct lead){symptom->at, symptom->bytes, .is_main = true});
        return;
    default:
        add_reasons(slice, true);
    }
    if (past_is_in_allocator(past, past_end(past))) {
        add_allocator_reads(slice);
    }
}
