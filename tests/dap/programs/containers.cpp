/* One of each of the library's containers, and an exception that passes over a frame. */
#include <array>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

struct point {
    int x, y;
};

struct person : point {
    std::string name;
};

static void fail() {
    throw std::runtime_error("no"); /* throw */
}

static void pass() {
    fail(); /* doomed */
}

int main() {
    std::string text = "a string too long to be kept inside";
    std::vector<int> many(100000, 7);
    std::vector<bool> bits{true, false, true};
    std::vector<person> people{{{1, 2}, "Ada"}};
    std::map<std::string, int> ages{{"b", 2}, {"a", 1}, {"c", 3}};
    std::set<int> ordered;
    std::deque<int> queue;
    std::unordered_map<int, long double> hashed{{4, 0.5}};
    std::list<std::string> words{"x", "y"};
    std::array<short, 2> pair{5, 6};
    auto unique = std::make_unique<point>(point{3, 4});
    std::unique_ptr<point> null;
    auto shared = std::make_shared<std::string>("shared");
    std::optional<int> some = 9, none;
    const auto &reference = words;
    for (int index = 0; index < 300; index++) {
        ordered.insert(index * 7 % 300);
        queue.push_front(index);
    }
    many.back() = 8;
    try {
        pass();                            /* filled */
    } catch (const std::exception &error) {
        many.clear();                      /* caught */
    }
    return static_cast<int>(reference.size() + many.size()) - 2;
}
