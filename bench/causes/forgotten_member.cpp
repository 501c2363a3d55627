// A constructor does not set a pointer.
// Expect: uninitialised
#include <cstdio>
#include <string>

struct Node {
    explicit Node(long key) : key(key) {}
    long key, weight = 0, depth = 0;
    Node *parent;
};

Node *volatile node;

int main() {
    std::puts(std::string(35, 'z').c_str());
    node = new Node(4); // guilty
    for (Node *next = node; next != nullptr; next = next->parent)
        std::printf("%ld\n", next->key);
}
