// A queue is emptied between a check under its lock and a pop under it.
// Expect: data-race
#include <cassert>
#include <chrono>
#include <mutex>
#include <thread>

struct Stock {
    std::mutex lock;
    int count = 1;
    int available() {
        std::lock_guard<std::mutex> guard(lock);
        return count;
    }
    void take() {
        std::lock_guard<std::mutex> guard(lock);
        count--; // guilty
    }
} stock;

void buy() {
    if (stock.available() > 0) {
        std::this_thread::sleep_for(std::chrono::milliseconds(200));
        stock.take();
    }
}

int main() {
    std::thread first(buy), second(buy);
    first.join();
    second.join();
    assert(stock.available() == 0);
}
