#include "host/record/supervisor/relocation.h"

#include <elf.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "core/channel/layout.h"
#include "host/base/io.h"
#include "host/base/report.h"
#include "host/record/supervisor/start_stack.h"

/* Mappings this near to each other may be parts of one file, and move together. */
#define NEAR (1 * GIB)

/* No segment asks for a greater alignment than the distance has. */
#define ALIGNMENT (1 * GIB)

/* Fields of a process's stat file, counted from 1. */
enum { FIELD_STATE = 3, FIELD_START_CODE = 26, FIELD_START_DATA = 45, FIELD_COUNT = 51 };

struct move {
    struct stepper *stepper;
    const struct proc_mapping *first;
    const struct proc_mapping *last;
    uint64_t distance;
    uint64_t syscall_instruction;
};

static const struct proc_mapping *find_intruder(const struct proc_maps *maps) {
    VECTOR_EACH(mapping, &maps->mappings) {
        if (mapping->start < RESERVED_END && mapping->end > RESERVED_START) {
            return mapping;
        }
    }
    return NULL;
}

bool relocation_is_needed(const struct proc_maps *maps) {
    return find_intruder(maps) != NULL;
}

static uint64_t moved(const struct move *move, uint64_t address) {
    return address + (address >= move->first->start && address <= move->last->end ? move->distance : 0);
}

/* Returns false if there is no room above the range. The stack comes after whatever moves. */
static bool plan(struct move *move, const struct proc_maps *maps) {
    const struct proc_mapping *stack = proc_maps_find_name(maps, "[stack]");
    move->first = move->last = find_intruder(maps);
    while (move->first > maps->mappings.items && move->first->start - move->first[-1].end < NEAR) {
        move->first--;
    }
    while (move->last + 1 < stack &&
           (move->last[1].start - move->last->end < NEAR || move->last[1].start < RESERVED_END)) {
        move->last++;
    }
    move->distance = align_up(max_u64(move->last->end, RESERVED_END) - move->first->start, ALIGNMENT);
    return move->last < stack && move->last->end + move->distance <= move->last[1].start;
}

/* A program that is linked for fixed addresses cannot move. */
static bool can_move(const struct move *move) {
    for (const struct proc_mapping *mapping = move->first; mapping <= move->last; mapping++) {
        Elf64_Ehdr header;
        if (mapping->offset == 0 && mapping->inode != 0 &&
            io_read_at(move->stepper->memory, &header, sizeof header, mapping->start) &&
            memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_type == ET_EXEC) {
            return false;
        }
    }
    return true;
}

static bool shift(struct move *move, const struct proc_mapping *mapping, uint64_t from, uint64_t to) {
    const uint64_t size = mapping->end - mapping->start;
    if (STEPPER_INJECT(move->stepper, move->syscall_instruction, SYS_mremap, from, size, size,
                       MREMAP_MAYMOVE | MREMAP_FIXED, to) != (int64_t)to) {
        return false;
    }
    move->syscall_instruction += move->syscall_instruction - from < size ? to - from : 0;
    return true;
}

/* A kernel may have sealed its own mappings. */
static bool shift_all(struct move *move) {
    const struct proc_mapping *mapping = move->first;
    while (mapping <= move->last && shift(move, mapping, mapping->start, mapping->start + move->distance)) {
        mapping++;
    }
    if (mapping > move->last) {
        return true;
    }
    while (mapping-- > move->first) {
        shift(move, mapping, mapping->start + move->distance, mapping->start);
    }
    return false;
}

static void mend_vector(const struct move *move, uint64_t *words, size_t count) {
    for (size_t at = 0; at + 1 < count; at += 2) {
        if (words[at] == AT_BASE || words[at] == AT_SYSINFO_EHDR || words[at] == AT_PHDR ||
            words[at] == AT_ENTRY) {
            words[at + 1] = moved(move, words[at + 1]);
        }
    }
}

static bool describe_layout(const struct move *move, int directory, struct prctl_mm_map *layout) {
    struct byte_buffer text = {0};
    uint64_t field[FIELD_COUNT + 1] = {0};
    char *at = io_read_file(directory, "stat", PAGE_BYTES, &text) ? strrchr((char *)text.items, ')') : NULL;
    for (size_t number = FIELD_STATE;
         number <= FIELD_COUNT && at != NULL && (at = strchr(at + 1, ' ')) != NULL; number++) {
        field[number] = moved(move, strtoul(at, NULL, 10));
    }
    free(text.items);
    const uint64_t *code = field + FIELD_START_CODE;
    const uint64_t *data = field + FIELD_START_DATA;
    *layout = (struct prctl_mm_map){.start_code = code[0],
                                    .end_code = code[1],
                                    .start_stack = code[2],
                                    .start_data = data[0],
                                    .end_data = data[1],
                                    .start_brk = data[2],
                                    .brk = data[2],
                                    .arg_start = data[3],
                                    .arg_end = data[4],
                                    .env_start = data[5],
                                    .env_end = data[6],
                                    .exe_fd = UINT32_MAX};
    return at != NULL;
}

/* The kernel keeps a copy of the vector, for /proc and for core dumps. Only one built for checkpoints lets it
 * be changed. The request borrows a place below the stack pointer. */
static void tell_kernel(const struct move *move, int directory, const struct start_stack *stack,
                        uint64_t top) {
    const struct prctl_mm_map nothing = {0};
    const uint64_t place = top - sizeof nothing;
    struct prctl_mm_map layout;
    if (describe_layout(move, directory, &layout)) {
        layout.auxv = as_pointer(top + stack->auxiliary * sizeof(uint64_t));
        layout.auxv_size = (uint32_t)((stack->words.count - stack->auxiliary) * sizeof(uint64_t));
        sys(SYS_pwrite64, move->stepper->memory, &layout, sizeof layout, place);
        STEPPER_INJECT(move->stepper, move->syscall_instruction, SYS_prctl, PR_SET_MM, PR_SET_MM_MAP, place,
                       sizeof layout);
        sys(SYS_pwrite64, move->stepper->memory, &nothing, sizeof nothing, place);
    }
}

bool relocation_move(struct stepper *stepper, int directory, const struct proc_maps *maps,
                     struct user_regs_struct *registers, struct byte_buffer *auxiliary_vector) {
    struct move move = {.stepper = stepper,
                        .syscall_instruction = proc_maps_find_syscall(maps, stepper->memory)};
    struct start_stack stack;
    bool is_moved = start_stack_read(&stack, stepper->memory, registers->rsp) &&
                    move.syscall_instruction != 0 && plan(&move, maps) && can_move(&move) && shift_all(&move);
    if (is_moved) {
        registers->rip = moved(&move, registers->rip);
        mend_vector(&move, stack.words.items + stack.auxiliary, stack.words.count - stack.auxiliary);
        mend_vector(&move, (uint64_t *)auxiliary_vector->items, auxiliary_vector->count / sizeof(uint64_t));
        start_stack_write(&stack, stepper->memory, registers->rsp);
        tell_kernel(&move, directory, &stack, registers->rsp);
    }
    free(stack.words.items);
    return is_moved || failure("its segments lie where the recorder does, and cannot be moved");
}
