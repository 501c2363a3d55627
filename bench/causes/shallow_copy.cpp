// A class with a destructor has the default copy.
// Expect: double-free
#include <cstdio>

struct Buffer {
    char *bytes = new char[40]();
    ~Buffer() { delete[] bytes; } // guilty
};

__attribute__((noinline)) void show(Buffer buffer) {
    std::printf("%p\n", buffer.bytes);
}

int main() {
    Buffer buffer;
    show(buffer);
}
