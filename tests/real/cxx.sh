# shellcheck shell=bash
# C++ exceptions, thrown on several threads and carried between them.

cat >main.cc <<'END'
#include <future>
#include <iostream>
#include <random>
#include <vector>
static void descend(unsigned depth) {
    std::string name = std::to_string(depth);
    if (depth == 0) throw std::runtime_error(std::to_string(std::random_device("/dev/urandom")()));
    descend(depth - 1);
}
int main() {
    std::vector<std::future<void>> results;
    for (int worker = 0; worker < 4; worker++) results.push_back(std::async(std::launch::async, [] {
        for (int lap = 0; lap < 500; lap++) try { descend(10); } catch (const std::exception &) {}
        descend(3);
    }));
    for (auto &result : results)
        try { result.get(); } catch (const std::exception &error) { std::cout << "caught " << error.what() << '\n'; }
}
END
g++ -O1 -pthread -o main main.cc
repeat_round_trip '^caught [0-9]' ./main
