// A view of a temporary string is parsed after the string has gone.
// Expect: use-after-free
#include <string>
#include <string_view>

__attribute__((noinline)) std::string read_setting() {
    return "000000000000000000000000000000000042";
}

int main() {
    std::string_view setting = read_setting(); // guilty
    std::string other(36, 'x');
    return std::stoi(std::string(setting)) - 42;
}
