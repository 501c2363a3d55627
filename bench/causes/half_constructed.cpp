// A map's default value is a null pointer, which is kept and called later.
// Expect: null-pointer
#include <cstdio>
#include <map>
#include <memory>
#include <string>
#include <vector>

struct Shape {
    virtual double area() const { return 1; }
};

int main() {
    std::map<std::string, std::shared_ptr<Shape>> shapes{{"square", std::make_shared<Shape>()}};
    std::vector<std::shared_ptr<Shape>> scene;
    for (const char *name : {"square", "sqaure", "square"})
        scene.push_back(shapes[name]); // guilty
    for (int i = 0; i < 100; i++)
        scene.push_back(scene[0]);
    double total = 0;
    for (const auto &shape : scene)
        total += shape->area();
    std::printf("%f\n", total);
}
