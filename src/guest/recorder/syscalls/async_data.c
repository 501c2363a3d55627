#include "guest/recorder/syscalls/async_data.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "guest/recorder/base/messages.h"
#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/memory/objects.h"
#include "guest/recorder/syscalls/buffers.h"
#include "guest/recorder/syscalls/files.h"
#include "guest/recorder/syscalls/outputs.h"
#include "guest/recorder/syscalls/writes.h"

static struct block *shared_block(const struct async_data *data, uint64_t address) {
    return data->overlaps != NULL ? overlaps_share(data->overlaps, address) : NULL;
}

static void add_filled(const struct async_data *data, uint64_t *address, uint64_t *size) {
    const uint64_t writable = buffers_writable_bytes(*address, *size);
    if (writable == 0) {
        *address = USER_ADDRESS_END;
        return;
    }
    *size = writable;
    struct block *block = shared_block(data, *address);
    if (block != NULL && block->is_printed) {
        messages_warn(WARNING_LOST_OUTPUT, SYS_io_uring_enter);
    } else if (block == NULL && (block = block_make(*address, *size)) != NULL && data->may_be_left) {
        user_read(block->bytes, *address, *size);
    }
    const struct piece *piece = requests_add_piece(data->request, PIECE_COUNTED, block, *address, *size);
    *address = piece != NULL ? as_address(piece->bytes) : USER_ADDRESS_END;
}

static void add_sent(const struct async_data *data, uint64_t *address, uint64_t *size) {
    struct block *block = shared_block(data, *address);
    if (data->request->output_stream != 0) {
        requests_add_piece(data->request, PIECE_PRINTED, NULL, *address, *size);
    }
    if (block != NULL && requests_add_piece(data->request, PIECE_KEPT, block, *address, *size) != NULL) {
        block->is_printed |= data->request->output_stream != 0;
        *size = min_u64(*size, block->address + block->size - *address);
        *address = as_address(block_bytes_for(block, *address));
    }
}

void async_data_add(struct async_data *data, uint64_t *address, uint64_t *size) {
    if (*size != 0 && *size <= INT64_MAX) {
        data->size += *size;
        (data->is_filled ? add_filled : add_sent)(data, address, size);
    }
}

/* A buffer that is cut short is the last that the kernel would come to. */
void async_data_add_vector(struct async_data *data, uint64_t *address, uint64_t count) {
    struct iovec *parts =
        count <= UIO_MAXIOV ? async_data_copy(data->request, address, count * sizeof *parts) : NULL;
    bool is_cut = false;
    for (uint64_t index = 0; parts != NULL && index < count; index++) {
        const uint64_t size = parts[index].iov_len = is_cut ? 0 : parts[index].iov_len;
        async_data_add(data, (uint64_t *)&parts[index].iov_base, &parts[index].iov_len);
        is_cut |= parts[index].iov_len < size;
    }
}

static struct piece *add_copy(struct request *request, enum piece_role role, uint64_t *address,
                              uint64_t size) {
    struct piece *piece = requests_add_piece(request, role, block_make(*address, size), *address, size);
    bool is_copied = piece != NULL && user_read(piece->block->bytes, *address, size);
    *address = is_copied ? as_address(piece->bytes) : USER_ADDRESS_END;
    return is_copied ? piece : NULL;
}

void *async_data_copy(struct request *request, uint64_t *address, uint64_t size) {
    const struct piece *piece = size != 0 ? add_copy(request, PIECE_KEPT, address, size) : NULL;
    return piece != NULL ? piece->block->bytes : NULL;
}

struct piece *async_data_add_output(struct request *request, uint64_t *address, uint64_t size) {
    if (*address == 0 || size == 0) {
        return NULL;
    }
    if (!buffers_are_writable(*address, size)) {
        *address = USER_ADDRESS_END;
        return NULL;
    }
    return add_copy(request, PIECE_WHOLE, address, size);
}

void async_data_return_field(struct request *request, uint64_t address, const void *field, uint64_t size) {
    struct piece *piece = requests_add_piece(request, PIECE_WHOLE, block_make(address, 0), address, size);
    if (piece != NULL) {
        piece->bytes = field;
    }
}

struct written_file async_data_inspect(int32_t descriptor) {
    struct stat status;
    if (descriptor < 0 || files_examine((uint32_t)descriptor, &status) != 0) {
        return (struct written_file){0};
    }
    struct written_file file = {.output_stream = outputs_stream_of((uint32_t)descriptor, &status),
                                .is_device = S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)};
    if (S_ISREG(status.st_mode)) {
        file.key = inode_key_of(&status);
        file.size = (uint64_t)status.st_size;
        file.appends = (sys(SYS_fcntl, descriptor, F_GETFL) & O_APPEND) != 0;
    }
    return file;
}

void async_data_change_file(struct request *request, const struct written_file *file, uint64_t offset,
                            uint64_t size) {
    const bool is_known = offset < WHOLE_FILE && size < WHOLE_FILE && !file->appends;
    request->change_start = is_known ? min_u64(offset, file->size) : 0;
    request->change_end = is_known ? offset + size : WHOLE_FILE;
    request->tag = file->key.inode != 0 ? objects_prepare_change(file->key) : 0;
}
