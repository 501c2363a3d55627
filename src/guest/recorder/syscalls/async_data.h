/* Readies the memory and the file of an asynchronous request. The kernel is pointed at scratch memory for all
 * that it will write. If something cannot be had, the request's error is set. */
#pragma once

#include <sys/uio.h>

#include "guest/recorder/async/overlaps.h"
#include "guest/recorder/async/requests.h"

/* The data that a request reads or writes. */
struct async_data {
    struct request *request;
    struct overlaps *overlaps; /* or NULL */
    bool is_filled;            /* by the kernel, rather than sent */
    bool may_be_left;          /* as it is, even where the result counts it */
    uint64_t size;             /* so far */
};

/* These may change the address, and shorten the size to what is mapped. */
void async_data_add(struct async_data *data, uint64_t *address, uint64_t *size);
void async_data_add_vector(struct async_data *data, uint64_t *address, uint64_t count);

/* Points at a copy that lasts as long as the request, and returns it. A bad pointer stays, and gives NULL. */
void *async_data_copy(struct request *request, uint64_t *address, uint64_t size);

/* The same for something that the kernel writes if the request succeeds. */
struct piece *async_data_add_output(struct request *request, uint64_t *address, uint64_t size);

/* Has a field of such a copy go back to the program. */
void async_data_return_field(struct request *request, uint64_t address, const void *field, uint64_t size);

struct written_file async_data_inspect(int32_t descriptor);

/* Says that the request changes a file, from `offset` on if that is known. This may give up the token. */
#define ANY_OFFSET UINT64_MAX
void async_data_change_file(struct request *request, const struct written_file *file, uint64_t offset,
                            uint64_t size);
