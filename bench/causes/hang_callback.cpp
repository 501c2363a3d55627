/* An observer is called with the registry's lock held, and calls back in.
 * Expect: deadlock
 * Hangs: 1 */
#include <functional>
#include <mutex>
#include <shared_mutex>
#include <vector>

class registry {
    std::shared_mutex mutex;
    std::vector<std::function<void()>> observers;

  public:
    void add(std::function<void()> observer) {
        std::unique_lock lock(mutex);
        observers.push_back(std::move(observer));
    }

    void notify() {
        std::shared_lock lock(mutex); /* guilty */
        for (auto &observer : observers) {
            observer();
        }
    }
};

int main() {
    auto *events = new registry;
    events->add([&] { events->add([] {}); });
    events->notify();
}
