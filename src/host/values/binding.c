/* Evaluates bindings. */
#include "host/values/binding_state.h"

#include "host/base/report.h"
#include "host/values/expression.h"
#include "host/values/print.h"

const char *binding_type_name(const struct binding *binding) {
    return binding->type_name;
}

bool binding_is_pointer(const struct binding *binding) {
    return binding->is_pointer;
}

void binding_print(const struct binding *binding, const struct program *program, const struct frame *frame,
                   struct byte_buffer *text) {
    struct printer printer = {.evaluation = {.program = program, .frame = frame},
                              .modules = binding->modules,
                              .text = text,
                              .start = text->count};
    if (binding->contents != NULL) {
        number_bits bits = evaluate_term(&printer.evaluation, binding->contents);
        if (!print_problem(&printer)) {
            print_number(&printer, binding->value.type, bits);
        }
        return;
    }
    if (binding->value.type->real->kind == TYPE_FUNCTION) {
        spell_word(text, "{");
        spell_word(text, binding->type_name);
        spell_word(text, "} ");
    }
    print_storage(&printer, binding->value.type, binding->value.storage);
}

void binding_print_bytes(const struct binding *binding, const struct program *program, const uint8_t *bytes,
                         size_t size, struct byte_buffer *text) {
    static const struct frame no_frame;
    struct printer printer = {.evaluation = {.program = program, .frame = &no_frame},
                              .modules = binding->modules,
                              .text = text,
                              .start = text->count};
    const struct value *value = &binding->referent;
    if (value->bits == 0) {
        print_bytes(&printer, value->type, bytes, size);
        return;
    }
    number_bits bits = 0;
    memcpy(&bits, bytes, min_u64(size, sizeof bits));
    print_number(&printer, value->type,
                 number_extend(bits >> value->first_bit, value->bits,
                               value->type->real->format.kind == NUMBER_SIGNED));
}

static bool evaluate_word(const struct binding *binding, const struct term *term,
                          const struct program *program, const struct frame *frame, uint64_t *word) {
    if (term == NULL) {
        return failure("a value of type `%s` is not a number or a pointer", binding->type_name);
    }
    struct evaluation evaluation = {.program = program, .frame = frame};
    *word = (uint64_t)evaluate_term(&evaluation, term);
    return evaluation.problem == PROBLEM_NONE || evaluate_failure(&evaluation);
}

bool binding_number(const struct binding *binding, const struct program *program, const struct frame *frame,
                    uint64_t *number) {
    return evaluate_word(binding, binding->number, program, frame, number);
}

bool binding_truth(const struct binding *binding, const struct program *program, const struct frame *frame,
                   bool *is_true) {
    uint64_t truth = 0;
    bool is_known = evaluate_word(binding, binding->truth, program, frame, &truth);
    *is_true = truth != 0;
    return is_known;
}

/* `location` has the size, and for its address the offset within the pieces. */
static bool locate_in_piece(struct evaluation *evaluation, const struct pieces *pieces,
                            struct value_location *location) {
    VECTOR_EACH(piece, pieces) {
        const struct term *term = piece->term;
        uint64_t skipped = location->address * 8 - piece->first_bit;
        if (skipped >= piece->bits || location->size > (piece->bits - skipped) / 8 || skipped % 8 != 0) {
            continue;
        }
        if (term->kind == TERM_LOAD) {
            location->address = (uint64_t)evaluate_term(evaluation, term->operands[0]) + skipped / 8;
            return evaluation->problem == PROBLEM_NONE || evaluate_failure(evaluation);
        }
        bool is_vector = term->kind == TERM_VECTOR && term->number >= XSTATE_XMM_REGISTERS;
        if (skipped == 0 && (is_vector || term->kind == TERM_REGISTER)) {
            location->kind = is_vector ? VALUE_IN_VECTOR_REGISTER : VALUE_IN_REGISTER;
            location->address =
                (uint64_t)(is_vector ? (term->number - XSTATE_XMM_REGISTERS) / 16 : term->number);
            return true;
        }
    }
    return pieces->count == 0 ? failure("the value has been optimized out")
                              : failure("the value is computed or scattered, and is not kept in one place");
}

bool binding_locate(const struct binding *binding, const struct program *program, const struct frame *frame,
                    struct value_location *location) {
    const struct value *value = &binding->referent;
    if (binding->size == NULL) {
        return failure("a value of type `%s` has no known size", binding->type_name);
    }
    struct evaluation evaluation = {.program = program, .frame = frame};
    *location = (struct value_location){
        .kind = VALUE_IN_MEMORY, .address = (uint64_t)evaluate_term(&evaluation, value->storage.address)};
    location->size = (uint64_t)evaluate_term(&evaluation, binding->size);
    if (evaluation.problem != PROBLEM_NONE) {
        return evaluate_failure(&evaluation);
    }
    if (value->bits != 0) {
        location->size = (value->first_bit + value->bits + 7U) / 8;
        location->mask = location->size > 8 ? 0 : UINT64_MAX >> (64 - value->bits) << value->first_bit;
    }
    return value->storage.pieces == NULL || locate_in_piece(&evaluation, value->storage.pieces, location);
}

static bool needs_caller(const struct term *term);

static bool pieces_need_caller(const struct pieces *pieces) {
    for (size_t index = 0; pieces != NULL && index < pieces->count; index++) {
        if (needs_caller(pieces->items[index].term)) {
            return true;
        }
    }
    return false;
}

static bool needs_caller(const struct term *term) {
    return term != NULL && (term->kind == TERM_ENTRY_VALUE ||
                            (term->kind == TERM_GATHER && pieces_need_caller(term->detail)) ||
                            needs_caller(term->operands[0]) || needs_caller(term->operands[1]) ||
                            needs_caller(term->operands[2]));
}

bool binding_needs_caller(const struct binding *binding) {
    if (binding->contents != NULL) {
        return needs_caller(binding->contents);
    }
    return needs_caller(binding->value.storage.address) ||
           pieces_need_caller(binding->value.storage.pieces) || needs_caller(binding->size);
}
