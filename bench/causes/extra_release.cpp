// An error path drops a reference that it does not hold.
// Expect: use-after-free
#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

struct Texture {
    long header[2];
    int references = 1;
    const char *name = "grass";
    __attribute__((noinline)) void retain() { references++; }
    __attribute__((noinline)) void release() {
        if (--references == 0) // guilty
            delete this;
    }
};

__attribute__((noinline)) bool draw(Texture *texture, int frame) {
    texture->retain();
    if (frame == 40)
        texture->release(); // guilty
    texture->release();
    return frame < 40;
}

int main() {
    Texture *texture = new Texture;
    for (int frame = 0; draw(texture, frame); frame++) {
    }
    std::vector<std::string> log(30, std::string(31, '.'));
    std::printf("%zu\n", std::strlen(texture->name));
}
