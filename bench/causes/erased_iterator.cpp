// A cache keeps an iterator to an entry that it evicts.
// Expect: use-after-free
#include <cstdio>
#include <functional>
#include <list>
#include <string>
#include <unordered_map>

struct Entry {
    std::string key;
    std::function<int()> load;
};

std::list<Entry> recent;
std::unordered_map<std::string, std::list<Entry>::iterator> by_key;

void put(const std::string &key, int value) {
    recent.push_front({key, [value] { return value; }});
    by_key[key] = recent.begin();
    if (recent.size() > 100)
        recent.pop_back(); // guilty
}

int main() {
    for (int i = 0; i < 101; i++)
        put("key" + std::to_string(i), i);
    std::string filler(79, '#');
    std::printf("%d %s\n", by_key["key0"]->load(), filler.c_str());
}
