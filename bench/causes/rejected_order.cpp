// A discount is taken twice, and a check throws on the negative price.
// Expect: bad-value
#include <map>
#include <stdexcept>
#include <string>

std::map<std::string, int> prices{{"tea", 30}, {"cake", 50}};

__attribute__((noinline)) void discount(const std::string &name, int amount) {
    prices[name] -= 2 * amount; // guilty
}

__attribute__((noinline)) void validate() {
    for (const auto &[name, price] : prices)
        if (price < 0)
            throw std::runtime_error("the price of " + name + " is " + std::to_string(price));
}

int main() {
    discount("tea", 20);
    validate();
}
