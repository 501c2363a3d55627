/* Narrows a huge mapping down to its parts that are in use, on kernels without PAGEMAP_SCAN. There, the only
 * walk that skips empty page tables is the one behind smaps, which gives one total for each mapping. So the
 * mapping is cut into pieces, by giving them different read-ahead advice, and the pieces in use are cut
 * again. */
#pragma once

#include "core/base/sys.h"

/* Called with ascending ranges of whole pages. */
typedef void range_visitor(uint64_t start, uint64_t end);

typedef void sparse_search_walker(uint64_t start, uint64_t end, range_visitor *visit);

/* Calls `walk` on ascending parts of a private mapping, which together hold all its pages. */
void sparse_search(uint64_t start, uint64_t end, sparse_search_walker *walk, range_visitor *visit);
