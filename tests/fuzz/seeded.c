/* Usage: TARGET ROUNDS | TARGET DIRECTORY/
 *
 * Runs a fuzz target on each of its seeds and on that many mutations of them, the same ones each time. Or
 * writes the seeds into a directory, for libFuzzer to start from. */
#include <fcntl.h>
#include <stdio.h>

#include "fuzz.h"
#include "host/base/whole_file.h"
#include "unit/unit.h"

#define MOST_MUTATIONS 4

static void mutate(uint64_t *random, struct byte_buffer *input) {
    static const uint64_t edges[] = {
        0, 1, 8, PAGE_BYTES, INT32_MAX, UINT32_MAX, USER_ADDRESS_END, INT64_MAX, UINT64_MAX};
    size_t at = random_below(random, input->count);
    size_t other = random_below(random, input->count);
    size_t width = random_below(random, 2) ? sizeof(uint32_t) : sizeof(uint64_t);
    switch (random_below(random, 8)) {
    case 0:
        input->count = at + 1;
        break;
    case 1:
        memmove(input->items + at, input->items + other, min_u64(64, input->count - max_u64(at, other)));
        break;
    case 2:
    case 3:
        at = align_down(at, width);
        memcpy(input->items + at, &edges[random_below(random, COUNT_OF(edges))],
               min_u64(width, input->count - at));
        break;
    default:
        input->items[at] ^= (uint8_t)(1 << random_below(random, 8));
    }
}

/* The input has exactly its size, so that the sanitizer sees a read past its end. */
static void try_mutation(const struct byte_buffer *seed, uint64_t round) {
    struct byte_buffer input = *seed;
    VECTOR_UNSHARE(&input);
    for (uint64_t random = round, left = round == 0 ? 0 : 1 + round % MOST_MUTATIONS; left > 0; left--) {
        mutate(&random, &input);
    }
    uint8_t *exact = malloc(input.count);
    LLVMFuzzerTestOneInput(memcpy(exact, input.items, input.count), input.count);
    free(exact);
    free(input.items);
}

int main(int count, char **words) {
    assert(count == 2);
    struct byte_buffer seed = {0};
    for (size_t index = 0; fuzz_make_seed(index, &seed); index++, seed.count = 0) {
        if (strchr(words[1], '/') != NULL) {
            char name[32];
            snprintf(name, sizeof name, "seed-%zu", index);
            assert(
                whole_file_write(open(words[1], O_PATH), name, (struct file_view){seed.items, seed.count}));
            continue;
        }
        for (uint64_t round = 0; round <= strtoul(words[1], NULL, 10); round++) {
            printf("seed %zu, round %lu\n", index, round);
            fflush(stdout);
            try_mutation(&seed, round);
        }
    }
    free(seed.items);
    return 0;
}
