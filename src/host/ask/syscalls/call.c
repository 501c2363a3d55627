#include "host/ask/syscalls/call.h"

#include "host/base/names.h"

#include <string.h>
#include <sys/syscall.h>

/* Few strings are longer, and reading a process costs by the byte. */
#define STRING_PIECE_BYTES 256

struct call call_at(const struct event_record *event, const struct registers *registers) {
    static const uint8_t modern[MOST_ARGUMENTS] = {RDI, RSI, RDX, R10, R8, R9};
    static const uint8_t legacy[MOST_ARGUMENTS] = {RBX, RCX, RDX, RSI, RDI, RBP};
    struct call call = {.number = event->syscall, .event = event->number};
    for (size_t index = 0; index < MOST_ARGUMENTS; index++) {
        call.arguments[index] =
            event->is_legacy ? (uint32_t)registers->value[legacy[index]] : registers->value[modern[index]];
    }
    if (event->is_legacy && call.number == SYS_mmap) {
        call.arguments[5] *= PAGE_BYTES; /* it was mmap2 */
    } else if (event->is_legacy && call.number == SYS_wait4) {
        call.arguments[3] = 0; /* and this was waitpid */
    }
    call.signature = signature_of_call(call.number, call.arguments);
    return call;
}

const char *call_name(uint32_t number) {
    static const char *const legacy_names[] = {
#include <legacy_syscall_names.inc>
    };
    const uint32_t legacy = number ^ LEGACY_SYSCALL_BIT;
    return legacy < COUNT_OF(legacy_names) && legacy_names[legacy] != NULL ? legacy_names[legacy]
                                                                           : syscall_name(number);
}

static size_t read_some(const struct call *call, uint64_t address, uint8_t *bytes, size_t size) {
    if (address >= USER_ADDRESS_END) {
        return 0;
    }
    size_t done = call->memory.read(call->memory.context, address, bytes, size);
    if (call->completion == NULL) {
        return done;
    }
    FOR_EACH_RECORD(record, call->completion) {
        if (record->type != RECORD_WRITE) {
            continue;
        }
        const struct bytes_record *write = (const void *)record;
        const uint64_t start = max_u64(address, write->address);
        const uint64_t end = min_u64(address + size, write->address + RECORD_TAIL_BYTES(write));
        if (start < end) {
            memcpy(bytes + (start - address), write->bytes + (start - write->address), end - start);
            done = start - address <= done ? max_u64(done, end - address) : done;
        }
    }
    return done;
}

bool call_read(const struct call *call, uint64_t address, void *bytes, size_t size) {
    return address != 0 && read_some(call, address, bytes, size) == size;
}

ssize_t call_read_string(const struct call *call, uint64_t address, char *text, size_t most) {
    for (size_t done = 0; done < most;) {
        const size_t size =
            read_some(call, address + done, (uint8_t *)text + done, min_u64(most - done, STRING_PIECE_BYTES));
        const char *end = memchr(text + done, 0, size);
        if (end != NULL || size == 0) {
            return end != NULL ? end - text : -1;
        }
        done += size;
    }
    text[most] = '\0';
    return (ssize_t)most;
}
