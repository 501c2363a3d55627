/* The unit of a trace's `events` file: a header, then a zstd frame that holds the next bytes of one stream.
 */
#pragma once

#include <xxhash.h>

#include "core/format/records.h"

#define EVENTS_FILE "events"
#define READS_FILE "reads"
#define VERSION_FILE "version"
#define VERSION_PREFIX "reprise "

#define CHUNK_MAGIC 0x6b6e6863   /* "chnk" */
#define COLUMNS_MAGIC 0x736c6f63 /* "cols": the frame is as columns.h describes. Since format 2 */
#define CHUNK_MAX_BYTES (1 * MIB)
#define CHUNK_MAX_PACKED_BYTES (2 * MIB)

struct chunk_header {
    uint32_t magic;
    uint32_t stream;
    uint64_t first_event; /* no event of the stream from here on has a lower number */
    uint32_t packed_size;
    uint32_t size;
    uint64_t packed_hash;
    uint64_t header_hash; /* of all that comes before it */
};

static inline uint64_t chunk_header_hash(const struct chunk_header *header) {
    return XXH3_64bits(header, offsetof(struct chunk_header, header_hash));
}
