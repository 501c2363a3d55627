#include "host/record/supervisor/chaos.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include "core/base/random.h"
#include "host/base/io.h"
#include "host/record/code/switch_points.h"
#include "host/record/supervisor/start_stack.h"

#define SEEDS_PICKED_FROM 1000000000
#define LARGEST_STACK_SHIFT (8 * KIB)
#define STACK_ALIGNMENT 16

struct loaded_file {
    uint32_t id;
    const uint8_t *contents;
    struct code_layout layout; /* empty if the file cannot be read */
};

uint64_t chaos_pick_seed(void) {
    uint64_t random = random_sequence(sys_clock(CLOCK_REALTIME), (uint64_t)getpid());
    return random_below(&random, SEEDS_PICKED_FROM);
}

/* They are counted from the present core, so that recordings which run side by side stay apart. */
void chaos_choose_cores(uint64_t seed) {
    cpu_set_t allowed;
    cpu_set_t chosen;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
        return;
    }
    CPU_ZERO(&chosen);
    uint64_t random = random_sequence(seed, SEQUENCE_CORES);
    int wanted = 1 + (int)random_below(&random, (uint64_t)CPU_COUNT(&allowed));
    for (size_t core = (size_t)sched_getcpu(); CPU_COUNT(&chosen) < wanted; core++) {
        if (CPU_ISSET(core % CPU_SETSIZE, &allowed)) {
            CPU_SET(core % CPU_SETSIZE, &chosen);
        }
    }
    sched_setaffinity(0, sizeof chosen, &chosen);
}

uint64_t chaos_shift_stack(uint64_t seed, int memory, uint64_t stack_pointer) {
    uint64_t random = random_sequence(seed, SEQUENCE_STACK);
    uint64_t shifted =
        stack_pointer - align_down(random_below(&random, LARGEST_STACK_SHIFT), STACK_ALIGNMENT);
    struct start_stack stack;
    bool is_moved =
        start_stack_read(&stack, memory, stack_pointer) && start_stack_write(&stack, memory, shifted);
    free(stack.words.items);
    return is_moved ? shifted : stack_pointer;
}

static struct loaded_file load_file(const struct recorder *recorder, uint32_t id) {
    struct loaded_file file = {.id = id, .contents = MAP_FAILED};
    char name[FILE_NAME_BYTES];
    file_name_of(recorder->file_hashes.items[id - 1], name);
    int descriptor = openat(recorder->store.trace, name, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (descriptor >= 0 && fstat(descriptor, &status) == 0) {
        file.contents = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    }
    if (file.contents != MAP_FAILED) {
        functions_find(file.contents, (size_t)status.st_size, &file.layout);
    }
    sys(SYS_close, descriptor);
    return file;
}

/* They are kept until the supervisor exits. */
static const struct loaded_file *find_file(const struct recorder *recorder, uint32_t id) {
    static VECTOR(struct loaded_file) files;
    VECTOR_EACH(file, &files) {
        if (file->id == id) {
            return file;
        }
    }
    VECTOR_PUSH(&files, load_file(recorder, id));
    return &files.items[files.count - 1];
}

static void mark_aims(const struct tables *tables, struct code_stretch *stretch) {
    for (uint32_t index = 0; index < tables->plan.aim_count; index++) {
        const uint64_t offset = tables->plan.aims[index].offset;
        if (tables->aimed_files[index] == stretch->file && offset / STRETCH_BYTES == stretch->number) {
            stretch->switch_points[offset % STRETCH_BYTES / 64] |= 1UL << offset % 64;
        }
    }
}

int64_t chaos_find_switch_points(struct recorder *recorder, uint64_t file_id, uint64_t number) {
    struct tables *tables = recorder->segments.tables;
    uint32_t index = tables->stretch_count;
    if (index == MAX_STRETCHES || file_id == 0 || file_id > recorder->file_hashes.count ||
        number > UINT32_MAX) {
        return -1;
    }
    struct code_stretch *stretch = &tables->stretches[index];
    stretch->file = (uint32_t)file_id;
    stretch->number = (uint32_t)number;
    if (tables->plan.order != AIM_NOT) {
        mark_aims(tables, stretch);
    } else {
        const struct loaded_file *file = find_file(recorder, stretch->file);
        switch_points_find(file->contents, &file->layout, stretch);
    }
    tables->stretch_count++;
    return index;
}

void chaos_copy_aim_log(const struct segments *segments, struct aim_log *log) {
    const struct aim_log *written = &segments->arena->chaos.log;
    const uint32_t count = (uint32_t)min_u64(written->count, MAX_AIM_NOTES);
    log->count = 0;
    for (uint32_t index = 0; index < count; index++) {
        const struct aim_note note = written->notes[index];
        if (note.visit.aim < segments->tables->plan.aim_count) {
            log->notes[log->count++] = note;
        }
    }
}

bool chaos_has_turn_going(const struct segments *segments) {
    for (uint32_t group = 0; group < segments->tables->space_limit; group++) {
        if (segments->tables->group_members[group] != 0 &&
            (segments->arena->groups[group].token & HOLDER_MASK)) {
            return true;
        }
    }
    return false;
}

/* A token is given up only at an event, and whoever takes one next will see the flag. */
bool chaos_halt(const struct segments *segments) {
    segments->tables->is_halting = true;
    return !chaos_has_turn_going(segments);
}
