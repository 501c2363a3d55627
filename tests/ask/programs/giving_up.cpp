// Fails in the way that its argument names.
#include <condition_variable>
#include <future>
#include <mutex>
#include <stdexcept>
#include <thread>

struct spoilt : std::exception {
    const char *what() const noexcept override { return "its own words"; }
};

static std::mutex left, right;

__attribute__((noinline)) static void parse(int level) {
    if (level > 0) {
        throw std::invalid_argument("level " + std::to_string(level)); /* throws */
    }
}

int main(int, char **words) {
    const std::string how = words[1];
    try {
        parse(1);
    } catch (const std::exception &) {
    }
    if (how == "uncaught") {
        parse(2);
    } else if (how == "custom") {
        throw spoilt(); /* throws custom */
    } else if (how == "noexcept") {
        [&]() noexcept { parse(3); }();
    } else if (how == "future") {
        std::async(std::launch::async, parse, 4).get();
    } else if (how == "terminate") {
        std::terminate(); /* terminates */
    } else if (how == "deadlock") {
        std::promise<void> holding;
        std::lock_guard<std::mutex> first(left); /* takes left */
        std::thread other([&] {
            std::lock_guard<std::mutex> first(right); /* takes right */
            holding.set_value();
            std::lock_guard<std::mutex> second(left); /* wants left */
        });
        holding.get_future().wait();
        std::lock_guard<std::mutex> second(right); /* wants right */
        other.join();
    }
}
