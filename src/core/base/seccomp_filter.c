#include "core/base/seccomp_filter.h"

struct filter_machine {
    uint32_t accumulator;
    uint32_t index;
    uint32_t memory[BPF_MEMWORDS];
};

static uint32_t load(const struct filter_machine *machine, const struct sock_filter *step,
                     const struct seccomp_data *data) {
    switch (BPF_MODE(step->code)) {
    case BPF_ABS:
        return load_u32((const uint8_t *)data + step->k);
    case BPF_MEM:
        return machine->memory[step->k];
    default:
        return BPF_MODE(step->code) == BPF_LEN ? sizeof *data : step->k;
    }
}

static uint32_t calculate(unsigned operation, uint32_t left, uint32_t right) {
    switch (operation) {
    case BPF_ADD:
        return left + right;
    case BPF_SUB:
        return left - right;
    case BPF_MUL:
        return left * right;
    case BPF_DIV:
        return left / right;
    case BPF_OR:
        return left | right;
    case BPF_AND:
        return left & right;
    case BPF_XOR:
        return left ^ right;
    case BPF_LSH:
        return left << right % 32;
    case BPF_RSH:
        return left >> right % 32;
    default:
        return -left;
    }
}

static uint32_t jump_length(const struct sock_filter *step, uint32_t left, uint32_t right) {
    switch (BPF_OP(step->code)) {
    case BPF_JA:
        return step->k;
    case BPF_JEQ:
        return left == right ? step->jt : step->jf;
    case BPF_JGT:
        return left > right ? step->jt : step->jf;
    case BPF_JGE:
        return left >= right ? step->jt : step->jf;
    default:
        return left & right ? step->jt : step->jf;
    }
}

uint32_t seccomp_filter_run(const struct sock_filter *step, const struct seccomp_data *data) {
    for (struct filter_machine machine = {0};; step++) {
        uint32_t operand = BPF_SRC(step->code) == BPF_X ? machine.index : step->k;
        switch (BPF_CLASS(step->code)) {
        case BPF_LD:
            machine.accumulator = load(&machine, step, data);
            break;
        case BPF_LDX:
            machine.index = load(&machine, step, data);
            break;
        case BPF_ST:
            machine.memory[step->k] = machine.accumulator;
            break;
        case BPF_STX:
            machine.memory[step->k] = machine.index;
            break;
        case BPF_ALU:
            if (BPF_OP(step->code) == BPF_DIV && operand == 0) {
                return SECCOMP_RET_KILL_THREAD;
            }
            machine.accumulator = calculate(BPF_OP(step->code), machine.accumulator, operand);
            break;
        case BPF_JMP:
            step += jump_length(step, machine.accumulator, operand);
            break;
        case BPF_RET:
            return BPF_RVAL(step->code) == BPF_A ? machine.accumulator : step->k;
        default:
            machine.accumulator = machine.index =
                BPF_MISCOP(step->code) == BPF_TAX ? machine.accumulator : machine.index;
        }
    }
}
