// A reference into a vector outlives the vector's growth.
// Expect: use-after-free
#include <cstdio>
#include <string>
#include <vector>

struct Task {
    const char *name;
    int *progress;
};

int main() {
    static int progress;
    std::vector<Task> tasks{{"first", &progress}};
    Task &first = tasks.front();
    std::vector<std::string> notes;
    for (int i = 0; i < 50; i++) {
        tasks.push_back({"more", &progress}); // guilty
        notes.emplace_back(20, 'n');
    }
    std::printf("%d\n", *first.progress);
}
