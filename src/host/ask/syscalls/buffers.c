#include "host/ask/syscalls/buffers.h"

#include "core/channel/hook_log.h"
#include "host/ask/syscalls/addresses.h"
#include "host/ask/syscalls/constants.h"
#include "host/ask/syscalls/literals.h"

#include <limits.h>
#include <sys/socket.h>

#define SHOWN_STRINGS 32
#define MOST_VARIABLES (1U << 20)

_Static_assert(SHOWN_BYTES <= CAPTURED_PART_BYTES, "the log has all that is shown of a vector");

static bool add_string(struct byte_buffer *text, const struct call *call, uint64_t address, size_t most) {
    char string[PATH_MAX + 1];
    const ssize_t length = call_read_string(call, address, string, most + 1);
    if (length >= 0) {
        literal_string(text, string, min_u64((size_t)length, most), (size_t)length > most);
    }
    return length >= 0;
}

bool spell_text(struct byte_buffer *text, const struct call *call, size_t index) {
    return add_string(text, call, call->arguments[index], SHOWN_BYTES);
}

bool spell_whole_text(struct byte_buffer *text, const struct call *call, size_t index) {
    return add_string(text, call, call->arguments[index], PATH_MAX - 1);
}

static bool add_bytes(struct byte_buffer *text, const struct call *call, uint64_t address, uint64_t size) {
    uint8_t bytes[SHOWN_BYTES];
    const bool is_there = call_read(call, address, bytes, min_u64(size, sizeof bytes));
    if (is_there) {
        literal_string(text, bytes, min_u64(size, sizeof bytes), size > sizeof bytes);
    }
    return is_there;
}

bool spell_bytes(struct byte_buffer *text, const struct call *call, size_t index) {
    const uint64_t size = call->arguments[index + 1];
    return add_bytes(text, call, call->arguments[index],
                     call->signature.kinds[index + 1] == INT ? (uint32_t)size : size);
}

bool spell_result_bytes(struct byte_buffer *text, const struct call *call, size_t index) {
    return add_bytes(text, call, call->arguments[index],
                     min_u64((uint64_t)call->result, call->arguments[index + 1]));
}

/* Once the call has returned, the parts show only what it filled. */
static bool add_vector(struct byte_buffer *text, const struct call *call, uint64_t address, uint64_t count) {
    struct iovec parts[CAPTURED_PARTS];
    const size_t shown = min_u64(count, COUNT_OF(parts));
    uint64_t left = call->has_returned ? (uint64_t)call->result : UINT64_MAX;
    if (!call_read(call, address, parts, shown * sizeof *parts)) {
        return false;
    }
    VECTOR_PUSH(text, '[');
    for (size_t index = 0; index < shown; index++) {
        const uint64_t size = min_u64(parts[index].iov_len, left);
        byte_buffer_append_text(text, index == 0 ? "{iov_base=" : ", {iov_base=");
        if (!add_bytes(text, call, as_address(parts[index].iov_base), size)) {
            literal_address(text, as_address(parts[index].iov_base));
        }
        byte_buffer_append_text(text, ", iov_len=");
        literal_unsigned(text, parts[index].iov_len);
        VECTOR_PUSH(text, '}');
        left -= size;
    }
    byte_buffer_append_text(text, shown < count ? ", ...]" : "]");
    return true;
}

bool spell_iovecs(struct byte_buffer *text, const struct call *call, size_t index) {
    return add_vector(text, call, call->arguments[index], call->arguments[index + 1]);
}

bool spell_message(struct byte_buffer *text, const struct call *call, size_t index) {
    struct msghdr message;
    struct socket_address address;
    if (!call_read(call, call->arguments[index], &message, sizeof message)) {
        return false;
    }
    byte_buffer_append_text(text, "{msg_name=");
    if (address_read(call, as_address(message.msg_name), message.msg_namelen, &address)) {
        address_spell(text, &address);
    } else {
        literal_address(text, as_address(message.msg_name));
    }
    byte_buffer_format(text, ", msg_namelen=%u, msg_iov=", message.msg_namelen);
    if (!add_vector(text, call, as_address(message.msg_iov), message.msg_iovlen)) {
        literal_address(text, as_address(message.msg_iov));
    }
    byte_buffer_format(text, ", msg_iovlen=%zu, msg_controllen=%zu, msg_flags=", message.msg_iovlen,
                       message.msg_controllen);
    constants_spell(text, MESSAGE_FLAGS, (uint32_t)message.msg_flags);
    VECTOR_PUSH(text, '}');
    return true;
}

bool spell_strings(struct byte_buffer *text, const struct call *call, size_t index) {
    uint64_t string;
    size_t count = 0;
    for (; call_read(call, call->arguments[index] + count * sizeof string, &string, sizeof string) &&
           string != 0;
         count++) {
        byte_buffer_append_text(text, count == 0 ? "[" : ", ");
        if (count == SHOWN_STRINGS) {
            byte_buffer_append_text(text, "...");
            break;
        }
        if (!add_string(text, call, string, SHOWN_BYTES)) {
            literal_address(text, string);
        }
    }
    if (count > 0) {
        VECTOR_PUSH(text, ']');
    }
    return count > 0;
}

bool spell_environment(struct byte_buffer *text, const struct call *call, size_t index) {
    uint64_t string = 1;
    size_t count = 0;
    while (count < MOST_VARIABLES &&
           call_read(call, call->arguments[index] + count * sizeof string, &string, sizeof string) &&
           string != 0) {
        count++;
    }
    if (string == 0) {
        byte_buffer_format(text, "%#lx /* %zu var%s */", call->arguments[index], count,
                           count == 1 ? "" : "s");
    }
    return string == 0;
}

bool spell_socket_address(struct byte_buffer *text, const struct call *call, size_t index) {
    struct socket_address address;
    const bool is_there = address_of_argument(call, index, &address);
    if (is_there) {
        address_spell(text, &address);
    }
    return is_there;
}
