#include "guest/recorder/code/instructions.h"

#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/code/cpuid_faults.h"
#include "guest/recorder/code/detours.h"
#include "guest/recorder/code/state_stores.h"
#include "guest/recorder/code/timestamp.h"
#include "guest/recorder/turns/events.h"

THREAD_PART_STORAGE(faults_on_rdtsc);

const struct site *instructions_recognise(uint64_t pc) {
    static const struct {
        struct site site;
        uint8_t encoding[3];
    } trapping[] = {
        {{.kind = SITE_RDTSC, .length = 2}, {0x0f, 0x31}},
        {{.kind = SITE_RDTSCP, .length = 3}, {0x0f, 0x01, 0xf9}},
        {{.kind = SITE_CPUID, .length = 2}, {0x0f, 0xa2}},
    };
    for (size_t index = 0; index < COUNT_OF(trapping); index++) {
        uint8_t bytes[sizeof trapping->encoding];
        size_t length = trapping[index].site.length;
        if (user_read(bytes, pc, length) && memcmp(bytes, trapping[index].encoding, length) == 0) {
            return &trapping[index].site;
        }
    }
    return NULL;
}

bool instructions_is_forbidden(const struct site *site) {
    if (site->kind == SITE_CPUID) {
        return cpuid_mode_of(thread_current())->faults_for_program;
    }
    return (site->kind == SITE_RDTSC || site->kind == SITE_RDTSCP) && *faults_on_rdtsc(thread_current());
}

static uint32_t current_core(void) {
    unsigned core = 0;
    unsigned node = 0;
    sys(SYS_getcpu, &core, &node);
    return node << 12 | core;
}

static uint32_t read_clock(uint64_t *value, bool with_core) {
    uint64_t count = timestamp_read();
    value[RAX] = (uint32_t)count;
    value[RDX] = count >> 32;
    value[RCX] = with_core ? current_core() : value[RCX];
    return REGISTER_BIT(RAX) | REGISTER_BIT(RDX) | REGISTER_BIT(RCX);
}

static uint32_t draw_random(uint64_t *value, const struct site *site) {
    uint64_t random = 0;
    sys(SYS_getrandom, &random, site->operand_bytes);
    value[site->operand] = random | (site->operand_bytes == 2 ? value[site->operand] & ~0xffffUL : 0);
    value[RFLAGS] = (value[RFLAGS] & ~FLAGS_ARITHMETIC) | FLAG_CARRY;
    return REGISTER_BIT(site->operand) | REGISTER_BIT(RFLAGS);
}

/* Returns the registers that it sets. */
static uint32_t emulate(struct registers *registers, const struct site *site) {
    switch (site->kind) {
    case SITE_RDTSC:
    case SITE_RDTSCP:
        return read_clock(registers->value, site->kind == SITE_RDTSCP);
    case SITE_CPUID:
        cpuid_table_answer(&TABLES->cpuid, registers);
        return REGISTER_BIT(RAX) | REGISTER_BIT(RBX) | REGISTER_BIT(RCX) | REGISTER_BIT(RDX);
    case SITE_RANDOM:
        return draw_random(registers->value, site);
    default:
        registers->value[site->operand] = current_core();
        return REGISTER_BIT(site->operand);
    }
}

bool instructions_run(const struct site *site) {
    struct registers *registers = &thread_current()->registers;
    if (site->kind >= SITE_XSAVE) {
        bool is_stored = state_stores_run(registers, site);
        registers->value[RIP] += is_stored ? site->length : 0;
        return is_stored;
    }
    event_begin(STOP_INSTRUCTION, 0);
    registers->value[RIP] += site->length;
    event_add_registers(RECORD_REGISTERS, emulate(registers, site) | REGISTER_BIT(RIP));
    detours_add();
    event_commit();
    return true;
}
