// A GoogleTest suite of 243 cases, 43 of which have threads. -DBUG=NAME puts a bug in one of those.
#include <gtest/gtest.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <numeric>
#include <thread>

enum Bug { none, statistics, registry, transfer };

#ifdef FIXED
constexpr Bug bug = none;
#else
constexpr Bug bug = BUG;
#endif

static int Work(int size) {
    std::vector<int> numbers(size);
    std::iota(numbers.rbegin(), numbers.rend(), 0);
    std::sort(numbers.begin(), numbers.end());
    return numbers.back();
}

template <typename First, typename Second> static void RunPair(First first, Second second) {
    std::thread one([&] { Work(50), first(); });
    std::thread two([&] { Work(3000), second(); });
    one.join();
    two.join();
}

class Sorting : public testing::TestWithParam<int> {};
TEST_P(Sorting, FindsTheLargest) {
    EXPECT_EQ(Work(GetParam()), GetParam() - 1);
}
INSTANTIATE_TEST_SUITE_P(Sizes, Sorting, testing::Range(1, 201));

class Queue : public testing::TestWithParam<int> {};
TEST_P(Queue, KeepsOrder) {
    std::mutex mutex;
    std::condition_variable filled;
    std::deque<int> items;
    std::thread consumer([&] {
        for (int item = 0; item < GetParam(); item++) {
            std::unique_lock<std::mutex> lock(mutex);
            filled.wait(lock, [&] { return !items.empty(); });
            EXPECT_EQ(items.front(), item);
            items.pop_front();
        }
    });
    for (int item = 0; item < GetParam(); item++) {
        std::lock_guard<std::mutex> lock(mutex);
        items.push_back(item);
        filled.notify_one();
    }
    consumer.join();
}
INSTANTIATE_TEST_SUITE_P(Lengths, Queue, testing::Range(1, 41));

class Service : public testing::TestWithParam<int> {};

// A lost update.
TEST_P(Service, CountsRequests) {
    std::mutex mutex;
    int requests = 0;
    auto serve = [&] {
        std::unique_lock<std::mutex> lock(mutex, std::defer_lock);
        if (bug != statistics) {
            lock.lock();
        }
        requests++;
    };
    RunPair(serve, serve);
    EXPECT_EQ(requests, 2);
}

// Two sections that should be one.
TEST_P(Service, RegistersOnce) {
    std::mutex mutex;
    std::multimap<int, int> names;
    auto enrol = [&] {
        std::unique_lock<std::mutex> lock(mutex);
        const bool is_new = names.count(GetParam()) == 0;
        if (bug == registry) {
            lock.unlock();
            lock.lock();
        }
        if (is_new) {
            names.emplace(GetParam(), 0);
        }
    };
    RunPair(enrol, enrol);
    EXPECT_EQ(names.size(), 1U);
}

// A deadlock.
TEST_P(Service, TransfersBothWays) {
    std::mutex accounts[2];
    auto move = [&](int from) {
        std::lock_guard<std::mutex> outer(accounts[bug == transfer ? from : 0]);
        std::lock_guard<std::mutex> inner(accounts[bug == transfer ? 1 - from : 1]);
    };
    RunPair([&] { move(0); }, [&] { move(1); });
}
INSTANTIATE_TEST_SUITE_P(Once, Service, testing::Values(7));
