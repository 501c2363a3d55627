/* The C++ library's threads, containers and atomics. */
#include "cases.h"

#include <atomic>
#include <barrier>
#include <condition_variable>
#include <future>
#include <iostream>
#include <latch>
#include <map>
#include <memory>
#include <mutex>
#include <queue>
#include <semaphore>
#include <shared_mutex>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

long data;

template <typename First, typename Second> static void together(First first, Second second) {
    std::jthread one(first);
    std::jthread two(second);
}

template <typename Function> static void twice(Function function) {
    together(function, function);
}

CASE(racy_vector) {
    std::vector<int> numbers;
    numbers.reserve(100);
    twice([&] { numbers.push_back(1); }); /* racy_vector */
}

CASE(racy_map) {
    std::map<int, int> numbers{{1, 1}};
    together([&] { numbers[2] = 2; },                      /* racy_map */
             [&] { PAUSE(), use((long)numbers.count(3)); }); /* racy_map */
}

CASE(racy_string) {
    std::string text;
    text.reserve(100);
    twice([&] { text += "more"; }); /* racy_string */
}

CASE(racy_beside_stream) {
    twice([] {
        std::cout << "before " << 1.5 << std::endl;
        data++; /* racy_beside_stream */
        std::cout << "after" << std::endl;
    });
}

CASE(streams) {
    twice([] {
        std::ostringstream text;
        text << 42 << ' ' << 2.5;
        std::cout << text.str() << std::endl;
    });
}

CASE(racy_pointer) {
    auto pointer = std::make_shared<long>(1);
    twice([pointer] { ++*pointer; }); /* racy_pointer */
}

CASE(shared_pointers) {
    auto pointer = std::make_shared<std::string>(100, 'x');
    std::jthread one([pointer, weak = std::weak_ptr(pointer)] { use((long)weak.lock()->size() + (*pointer)[50]); });
    std::jthread two([pointer] { PAUSE(), use((*pointer)[60]); });
    pointer.reset();
}

CASE(racy_delete) {
    auto *numbers = new std::vector<int>(10);
    together([&] { use((*numbers)[3]); },        /* racy_delete */
             [&] { PAUSE(), delete numbers; }); /* racy_delete */
}

static const std::vector<int> &primes() {
    static const std::vector<int> known{2, 3, 5};
    return known;
}

CASE(static_and_once) {
    std::once_flag once;
    twice([&] {
        std::call_once(once, [] { data = 5; });
        use(data);
    });
    twice([] { use(primes()[1]); });
}

CASE(futures) {
    std::promise<std::string> promise;
    auto future = promise.get_future();
    auto task = std::async(std::launch::async, [&] { return (long)future.get().size() + data; });
    data = 1;
    promise.set_value(std::string(50, 'x'));
    data = task.get();
}

CASE(exceptions) {
    twice([] {
        try {
            std::async(std::launch::async, [] { throw std::runtime_error("a message that is too long to be short"); }).get();
        } catch (const std::exception &error) {
            use((long)strlen(error.what()));
        }
    });
}

CASE(work_queue) {
    std::mutex mutex;
    std::condition_variable condition;
    std::queue<std::unique_ptr<std::string>> queue;
    together(
        [&] {
            for (int count = 0; count < 20; count++) {
                std::unique_lock lock(mutex);
                condition.wait(lock, [&] { return !queue.empty(); });
                const auto item = std::move(queue.front());
                queue.pop();
                lock.unlock();
                use((*item)[30]);
            }
        },
        [&] {
            for (int count = 0; count < 20; count++) {
                auto item = std::make_unique<std::string>(40, 'x');
                std::lock_guard lock(mutex);
                queue.push(std::move(item));
                condition.notify_one();
            }
        });
}

CASE(racy_shared_lock) {
    std::shared_mutex mutex;
    twice([&] {
        std::shared_lock lock(mutex);
        data++; /* racy_shared_lock */
    });
}

static void yield() {
    std::this_thread::yield();
}

CASE(atomic_flag_and_pointer) {
    std::atomic<bool> flag{false};
    std::atomic<long *> pointer{nullptr};
    std::atomic<double> level{0};
    together(
        [&] {
            while (!flag) {
                yield();
            }
            pointer.store(new long(data), std::memory_order_release);
            use((long)level.load(std::memory_order_relaxed));
        },
        [&] {
            data = 1;
            flag.store(true, std::memory_order_release);
            level.store(2, std::memory_order_relaxed);
            while (pointer.load(std::memory_order_acquire) == nullptr) {
                yield();
            }
            delete pointer.load(std::memory_order_relaxed);
        });
}

CASE(racy_relaxed) {
    std::atomic<bool> flag{false};
    together(
        [&] {
            while (!flag.load(std::memory_order_relaxed)) {
                yield();
            }
            use(data); /* racy_relaxed */
        },
        [&] {
            data = 1; /* racy_relaxed */
            flag.store(true, std::memory_order_relaxed);
        });
}

CASE(latches_and_barriers) {
    std::latch latch(1);
    std::barrier barrier(2);
    std::binary_semaphore semaphore(0);
    std::atomic<int> stage{0};
    together(
        [&] {
            latch.wait();
            data++;
            barrier.arrive_and_wait();
            semaphore.acquire();
            data++;
            stage = 1;
            stage.notify_one();
        },
        [&] {
            data++;
            latch.count_down();
            barrier.arrive_and_wait();
            data++;
            semaphore.release();
            stage.wait(0);
            data++;
        });
}
