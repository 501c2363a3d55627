// Calls that an exception passes over, again and again from one place.
#include <stdexcept>

namespace shop {
struct Till {
    int total = 0;
    __attribute__((noinline)) int add(int price) {
        if (price % 2 != 0) {
            throw std::range_error("odd");
        }
        return total += price;
    }
};
} // namespace shop

int main(int count, char **) {
    shop::Till till;
    volatile int last = 0;
    for (int price = count; price <= 4; price++) {
        try {
            last = till.add(price);
        } catch (const std::exception &) {
        }
    }
    return last == 6 ? 0 : 1;
}
