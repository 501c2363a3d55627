// An observer is destroyed while a subject still lists it.
// Expect: use-after-free
#include <cstdio>
#include <memory>
#include <vector>

struct Observer {
    virtual ~Observer() = default;
    virtual void notify(int) = 0;
};

struct Printer : Observer {
    void notify(int value) override { std::printf("%d\n", value); }
};

std::vector<Observer *> observers;
std::vector<std::unique_ptr<Observer>> owned;

int main() {
    for (int i = 0; i < 3; i++) {
        owned.push_back(std::make_unique<Printer>());
        observers.push_back(owned.back().get());
    }
    owned[1].reset(); // guilty
    for (Observer *observer : observers)
        observer->notify(7);
}
