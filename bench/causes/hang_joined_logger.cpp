/* A destructor joins its thread while it holds the lock that the thread needs in order to stop.
 * Expect: deadlock
 * Hangs: 1 */
#include <condition_variable>
#include <mutex>
#include <thread>

struct logger {
    std::mutex mutex;
    std::condition_variable changed;
    bool is_closing = false;
    std::thread writer{[this] {
        std::unique_lock lock(mutex);
        changed.wait(lock, [this] { return is_closing; });
    }};

    ~logger() {
        std::lock_guard lock(mutex); /* guilty */
        is_closing = true;
        changed.notify_one();
        writer.join();
    }
};

int main() {
    logger log;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
}
