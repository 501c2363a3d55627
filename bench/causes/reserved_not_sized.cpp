// A vector is indexed past the room that it has.
// Expect: heap-overflow
#include <cstdio>
#include <list>
#include <vector>

volatile int count = 12;

int main() {
    std::vector<long> squares(4);
    std::list<int> queue{1, 2, 3};
    for (long i = 0; i < count; i++)
        squares[i] = i * i; // guilty
    for (int entry : queue)
        std::printf("%d\n", entry);
}
