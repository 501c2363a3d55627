#include "host/record/attach/clocks.h"

#include <errno.h>
#include <unistd.h>

#include "host/base/io.h"
#include "host/process/images.h"
#include "host/process/kernel_vdso.h"
#include "host/record/supervisor/mapped_files.h"

struct __attribute__((packed)) stand_in {
    struct long_instruction load_number;
    uint8_t syscall[SYSCALL_INSTRUCTION_BYTES];
    uint8_t leave;
};

static const struct {
    const char *name;
    uint32_t number;
} functions[] = {
    {"__vdso_clock_gettime", SYS_clock_gettime},
    {"__vdso_clock_getres", SYS_clock_getres},
    {"__vdso_gettimeofday", SYS_gettimeofday},
    {"__vdso_time", SYS_time},
    {"__vdso_getcpu", SYS_getcpu},
    {"__vdso_getrandom", SYS_getrandom},
};

#define STAND_IN_BYTES (COUNT_OF(functions) * sizeof(struct stand_in))

/* One that an earlier recording started has kept Reprise's vDSO. The headers tell the two apart. */
static bool begins_like(const struct frozen_process *process, uint64_t start, const uint8_t *image) {
    uint8_t head[256];
    return io_read_at(process->memory, head, sizeof head, start) && memcmp(head, image, sizeof head) == 0;
}

static bool write_vdso(const struct frozen_process *process, uint64_t start, const uint8_t *bytes,
                       size_t size) {
    return pwrite(process->memory, bytes, size, (off_t)start) == (ssize_t)size ||
           failure("the vDSO of process %d cannot be written: %s", process->pid, strerror(errno));
}

static void add_stand_ins(uint8_t *image, size_t size, struct scan *scan) {
    for (size_t index = 0; index < COUNT_OF(functions); index++) {
        const size_t entry = kernel_vdso_offset(functions[index].name);
        if (entry == 0) {
            continue;
        }
        size_t place = size - STAND_IN_BYTES + index * sizeof(struct stand_in);
        const struct stand_in stand_in = {
            {OPCODE_LOAD_EAX, functions[index].number}, {0x0f, 0x05}, OPCODE_RETURN};
        const struct long_instruction jump = {OPCODE_JUMP, (uint32_t)(place - entry - sizeof jump)};
        memcpy(image + place, &stand_in, sizeof stand_in);
        memcpy(image + entry, &jump, sizeof jump);
        VECTOR_PUSH(&scan->sites,
                    (struct site){.offset = (uint32_t)(place + offsetof(struct stand_in, syscall)),
                                  .distance = sizeof stand_in.load_number,
                                  .kind = SITE_SYSCALL,
                                  .length = SYSCALL_INSTRUCTION_BYTES,
                                  .detour = DETOUR_LEAD,
                                  .first_byte = stand_in.syscall[0]});
    }
}

uint32_t clocks_redirect(struct recorder *recorder, const struct frozen_process *process, uint64_t start,
                         uint64_t end) {
    if (begins_like(process, start, vdso_image)) {
        return mapped_files_add_vdso(recorder);
    }
    if (!begins_like(process, start, kernel_vdso())) {
        failure_note("process %d has a vDSO that is not this kernel's; record it from its start instead",
                     process->pid);
        return 0;
    }
    struct scan scan = {0};
    uint8_t *image = heap_copy(kernel_vdso(), end - start);
    add_stand_ins(image, end - start, &scan);
    uint32_t id = write_vdso(process, start, image, end - start)
                      ? mapped_files_add_made_vdso(recorder, image, end - start, &scan)
                      : 0;
    free(image);
    free(scan.sites.items);
    return id;
}

void clocks_restore(const struct frozen_process *process, uint64_t start, uint64_t end) {
    if (begins_like(process, start, kernel_vdso())) {
        write_vdso(process, start, kernel_vdso(), end - start - STAND_IN_BYTES);
    }
}
