#include "core/base/digest.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t digest_page(const void *page) {
    return XXH3_64bits(page, PAGE_BYTES);
}
