// A comparison that is not strict lets std::sort run off its array.
// Expect: heap-overflow
#include <algorithm>
#include <cstdio>
#include <vector>

int main() {
    std::vector<long> scores(40, 0);
    std::sort(scores.begin(), scores.end(), [](long a, long b) { return a <= b; }); // guilty
    std::printf("%ld\n", scores[0]);
}
