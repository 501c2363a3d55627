// Stores to the first and then the second of some numbers, by a vector that spans them all.
#include <immintrin.h>

int numbers[8];

__attribute__((target("avx2"), noinline)) static void store_only(int lane) {
    const __m256i lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    _mm256_maskstore_epi32(numbers, _mm256_cmpeq_epi32(lanes, _mm256_set1_epi32(lane)), _mm256_set1_epi32(7));
}

int main(void) {
    if (!__builtin_cpu_supports("avx2")) {
        return 1;
    }
    store_only(0);
    store_only(1);
    return 0;
}
