// A cursor is put one past the end, and `at` throws later.
// Expect: bad-value
#include <cstdio>
#include <vector>

struct Playlist {
    std::vector<int> tracks{1, 2, 3};
    size_t cursor = 0;

    __attribute__((noinline)) void go_to_last() {
        cursor = tracks.size(); // guilty
    }

    __attribute__((noinline)) int current() const {
        return tracks.at(cursor);
    }
};

int main() {
    Playlist playlist;
    playlist.go_to_last();
    std::printf("%d\n", playlist.current());
}
