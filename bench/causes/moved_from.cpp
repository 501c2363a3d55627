// A unique_ptr is used after it was moved from.
// Expect: null-pointer
#include <cstdio>
#include <memory>
#include <vector>

struct Engine {
    int power = 90;
};

struct Car {
    std::unique_ptr<Engine> engine = std::make_unique<Engine>();
};

std::vector<std::unique_ptr<Engine>> spares;

__attribute__((noinline)) void service(Car &car) {
    spares.push_back(std::move(car.engine)); // guilty
}

int main() {
    std::vector<Car> cars(5);
    service(cars[3]);
    for (const Car &car : cars)
        std::printf("%d\n", car.engine->power);
}
