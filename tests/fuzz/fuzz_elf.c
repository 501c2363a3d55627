/* What reads ELF files: the recorder's scanner, and the search for debug files. */
#include "fuzz.h"
#include "host/process/images.h"
#include "host/record/code/scan.h"
#include "host/trace/debug_search.h"

bool fuzz_make_seed(size_t index, struct byte_buffer *seed) {
    if (index == 0) {
        byte_buffer_append(seed, vdso_image, IMAGE_BYTES(vdso_image));
    } else if (index == 1) {
        char *path = heap_format("%s.so", fuzz_sample_path());
        fuzz_append_file(path, seed);
        free(path);
    }
    return index <= 1;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    struct scan scan = scan_file(bytes, size);
    uint64_t end = 0;
    VECTOR_EACH(site, &scan.sites) {
        assert(site->offset >= end && site->offset + site->length <= size &&
               site->first_byte == bytes[site->offset]);
        end = site->offset + site->length;
    }
    free(scan.sites.items);

    struct debug_links links;
    debug_links_read((struct file_view){bytes, size}, &links);
    assert(strchr(links.name, '/') == NULL &&
           strspn(links.build_id, "0123456789abcdef") == strlen(links.build_id));
    return 0;
}
