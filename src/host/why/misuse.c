#include "host/why/misuse.h"

#include "host/why/past/flow.h"
#include "host/why/past/probe.h"

/* An access that is farther than this from its block is put down to a bad index, and not to an overflow. */
#define FARTHEST_OVERFLOW (64 * KIB)
#define FARTHEST_DOUBTFUL_OVERFLOW 256
#define BLOCKS_OF_A_RUN 256

/* A library's function, such as memcpy, that was given a good pointer and too great a length. */
static bool was_given(struct past *past, instant at, struct spot whole) {
    const struct activation *call = past_is_in_system(past, at) ? activation_at(past, at) : NULL;
    struct registers registers;
    return call != NULL && at == past_end(past) && past_holds(past, call->called) &&
           probe_registers(past, call->called, &registers) &&
           (registers.value[RDI] - whole.address <= whole.size ||
            registers.value[RSI] - whole.address <= whole.size);
}

/* Whether the thread had only just touched the memory beside these bytes, as a loop or a copy does. */
static bool is_part_of_run(struct past *past, instant at, struct spot bytes, struct spot whole) {
    const struct machine_operation *operation = past_operation(past, at);
    const struct spot around = spot_in_memory(bytes.address - PAGE_BYTES, 2 * PAGE_BYTES);
    return (operation != NULL && operation->is_repeated) ||
           past_last_touch(past, at, at, around, BLOCKS_OF_A_RUN) != NEVER || was_given(past, at, whole);
}

static void judge_heap(struct past *past, struct misuse *misuse) {
    const struct heap_call *block = heap_block_as_of(past, misuse->referent.block, misuse->at);
    const struct heap_call *next = heap_next_call(past, block, misuse->at);
    const struct spot bytes = misuse->bytes;
    const struct spot inside = spot_overlap(bytes, spot_in_memory(block->address, block->size));
    const uint64_t distance = inside.size > 0                  ? 0
                              : bytes.address < block->address ? block->address - bytes.address
                                                               : bytes.address - block->address - block->size;
    const bool is_near =
        distance <= (misuse->referent.is_doubtful ? FARTHEST_DOUBTFUL_OVERFLOW : FARTHEST_OVERFLOW);
    misuse->referent.block = block;
    if (!past_descends(past, misuse->at, block->at)) {
        misuse->referent = (struct referent){0};
    } else if (next != NULL && next->is_release && is_near) {
        misuse->kind = MISUSE_FREED;
        misuse->other = next->at;
    } else if (misuse->is_write ? inside.size < bytes.size : inside.size == 0) {
        const bool is_certain =
            is_near || (!misuse->referent.is_doubtful &&
                        is_part_of_run(past, misuse->at, bytes, spot_in_memory(block->address, block->size)));
        misuse->kind = is_certain ? MISUSE_OUTSIDE_BLOCK : MISUSE_NONE;
        misuse->is_suspect = misuse->at != past_end(past);
    } else {
        misuse->is_suspect = next != NULL;
    }
}

/* An optimiser may begin from just before an array, or from just past its end. So an address near the end of
 * one variable may be meant for the next, and one at its start for the one before. */
static bool overruns(const struct misuse *misuse, struct spot variable) {
    return misuse->bytes.address + misuse->bytes.size > variable.address + variable.size &&
           (misuse->is_write || misuse->bytes.address >= variable.address + variable.size) &&
           misuse->referent.address - variable.address <= variable.size / 2;
}

static bool is_near_origin(struct past *past, const struct misuse *misuse) {
    return misuse->bytes.address - misuse->referent.address + FARTHEST_OVERFLOW <= 2 * FARTHEST_OVERFLOW ||
           is_part_of_run(past, misuse->at, misuse->bytes, misuse->variable.bytes);
}

static void judge_stack(struct past *past, struct misuse *misuse) {
    const struct referent *referent = &misuse->referent;
    struct code_place place;
    const struct activation *owner =
        referent->address != 0 && past_holds(past, referent->made) && activations_are_sound(past, misuse->at)
            ? activation_holding(past, referent->made, referent->address, &place)
            : NULL;
    if (owner == NULL || place.code.module == NULL || module_is_of_system(place.code.module)) {
        return;
    }
    const bool has_variable = stack_variable_at(past, owner, place, referent->address, &misuse->variable);
    const bool is_in_frame = misuse->bytes.address + misuse->bytes.size <= owner->slot;
    const bool is_near = is_near_origin(past, misuse);
    if (is_in_frame && is_near && !activation_is_live(past, owner, misuse->at)) {
        misuse->kind = MISUSE_RETURNED_FRAME;
    } else if (has_variable && misuse->variable.may_overflow && is_near && !referent->is_doubtful) {
        const struct spot variable = misuse->variable.bytes;
        const bool is_plain_index = referent->made == misuse->at && referent->address == variable.address &&
                                    activation_register(owner, place, RBP) != 0;
        const bool is_outside = spot_overlap(misuse->bytes, variable).size == 0;
        misuse->kind = overruns(misuse, variable) || (is_outside && (is_plain_index || !is_in_frame))
                           ? MISUSE_OUTSIDE_VARIABLE
                           : MISUSE_NONE;
        misuse->is_suspect = is_outside && misuse->is_write;
    }
}

static void judge_global(struct past *past, struct misuse *misuse) {
    struct symbol symbol;
    if (!misuse->referent.is_doubtful && past_global_at(past, misuse->referent.address, &symbol)) {
        misuse->variable =
            (struct stack_variable){symbol.name, spot_in_memory(symbol.offset, symbol.size), true};
        misuse->kind = overruns(misuse, misuse->variable.bytes) && is_near_origin(past, misuse)
                           ? MISUSE_OUTSIDE_GLOBAL
                           : MISUSE_NONE;
    }
}

/* What the compiler addresses by a constant is where it should be. */
static bool is_fixed(struct past *past, instant at, bool is_write) {
    const struct machine_operation *operation = past_operation(past, at);
    const struct operand *operand = operation != NULL ? operation_memory(operation, is_write) : NULL;
    return operand != NULL && flow_of_address(past, at, operand).count == 0;
}

struct misuse misuse_of_access(struct past *past, instant at, bool is_write, struct spot bytes) {
    struct misuse misuse = {.at = at, .is_write = is_write, .bytes = bytes};
    if (past_is_in_allocator(past, at) || is_fixed(past, at, is_write)) {
        return misuse;
    }
    misuse.referent = pointer_of_access(past, at, is_write);
    if (misuse.referent.kind == REFERS_TO_HEAP) {
        judge_heap(past, &misuse);
    } else if (misuse.referent.kind == REFERS_TO_STACK) {
        judge_stack(past, &misuse);
    } else if (misuse.referent.kind == REFERS_TO_GLOBAL) {
        judge_global(past, &misuse);
    }
    /* With no function of the program's under way, it may be the allocator, tidying up after a thread. */
    if (misuse.kind != MISUSE_NONE && past_is_in_system(past, at) && own_place_at(past, at) == NULL) {
        misuse.kind = MISUSE_NONE;
        misuse.is_suspect = true;
    }
    return misuse;
}

struct misuse misuse_of_saved_word(struct past *past, const struct misuse *write, instant read) {
    const struct machine_operation *operation = past_operation(past, read);
    struct misuse misuse = *write;
    if (write->kind == MISUSE_NONE && write->referent.kind == REFERS_TO_STACK &&
        (operation->class == CLASS_RETURN || operation->mnemonic == ZYDIS_MNEMONIC_POP ||
         operation->mnemonic == ZYDIS_MNEMONIC_LEAVE) &&
        activations_are_sound(past, write->at) && own_place(code_place_at(past, read)) != NULL) {
        misuse.kind = MISUSE_OUTSIDE_VARIABLE;
    }
    return misuse;
}

/* A block that realloc made has what the old one had, as far as that reached. */
static const struct heap_call *unwritten_block(struct past *past, const struct heap_call *block,
                                               struct spot bytes, instant written) {
    const uint64_t offset = bytes.address - block->address;
    while (written < block->at && block->resized != NULL && offset < block->resized->size) {
        if (!past_holds(past, block->entered)) {
            return NULL;
        }
        const uint64_t size = min_u64(bytes.size, block->resized->size - offset);
        written =
            past_last_write(past, block->entered, spot_in_memory(block->resized->address + offset, size)).at;
        block = block->resized;
    }
    return written != LOST && written < block->at && offset < block->size && !heap_call_is_by(block, "calloc")
               ? block
               : NULL;
}

struct misuse misuse_of_unwritten(struct past *past, const struct misuse *read, instant written) {
    struct misuse misuse = *read;
    struct code_place place;
    misuse.kind = MISUSE_NONE;
    if (written == LOST || past_is_in_allocator(past, read->at)) {
        return misuse;
    }
    if (read->referent.kind == REFERS_TO_HEAP) {
        misuse.referent.block = unwritten_block(past, read->referent.block, read->bytes, written);
        misuse.kind = misuse.referent.block != NULL ? MISUSE_UNWRITTEN_BLOCK : MISUSE_NONE;
        return misuse;
    }
    const struct activation *owner = activation_holding(past, read->at, read->bytes.address, &place);
    if (owner != NULL && written < owner->called && read->bytes.address < owner->slot &&
        place.code.module != NULL && !module_is_of_system(place.code.module)) {
        misuse.kind = MISUSE_UNWRITTEN_FRAME;
        misuse.other = owner->called;
    }
    return misuse;
}

struct misuse misuse_of_release(struct past *past, const struct heap_call *release) {
    struct misuse misuse = {.at = release->at, .bytes = spot_in_memory(release->address, 1)};
    const struct heap_call *block =
        past_holds(past, release->at) ? pointer_in_register(past, release->at, RDI).block : NULL;
    if (block == NULL || block->address != release->address) {
        for (block = heap_previous_call(past, release); block != NULL && block->is_release;) {
            block = heap_previous_call(past, block);
        }
    }
    block = block != NULL ? heap_block_as_of(past, block, release->at) : NULL;
    const struct heap_call *first = block != NULL ? heap_next_call(past, block, release->at) : NULL;
    if (first != NULL && first != release && first->is_release) {
        misuse.kind = MISUSE_FREED_AGAIN;
        misuse.referent = (struct referent){REFERS_TO_HEAP, block, .made = block->at};
        misuse.other = first->at;
    }
    return misuse;
}
