// A callback captures a local variable by reference.
// Expect: bad-value
#include <cstdio>
#include <functional>
#include <vector>

std::vector<std::function<int()>> callbacks;

__attribute__((noinline)) void subscribe(int *target) {
    struct {
        int *target;
        long more[16];
    } state = {target, {}};
    callbacks.push_back([&state] { return *state.target; }); // guilty
}

__attribute__((noinline)) void work() {
    volatile long scratch[64];
    for (auto &word : scratch)
        word = 0;
}

int main() {
    static int value;
    subscribe(&value);
    work();
    return callbacks[0]();
}
