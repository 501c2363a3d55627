// Has the kinds of name that C++ adds, and an exception.
#define APART __attribute__((noinline))

static volatile int sink;

extern "C" APART int leaf(int value) {
    sink = value;
    return sink;
}

namespace shapes {
enum class Kind { ROUND, SQUARE };
int made = 3;

struct Box {
    struct Lid {
        int size;
    };
    static int count;
    Lid lid;
    APART explicit Box(int size) : lid{leaf(size)} {}
    APART ~Box() { sink = leaf(lid.size) + 1; }
    APART int area() const;
    APART int area(int scale) const { return leaf(scale) * lid.size; }
    APART bool operator<(const Box &other) const { return leaf(lid.size) < other.lid.size; }
};

int Box::count;

int Box::area() const {
    return leaf(lid.size) + count;
}

template <typename T> struct Holder {
    T held;
    __attribute__((always_inline)) int get() { return leaf(static_cast<int>(held)) + 1; }
    template <typename U> APART int convert(U other) { return get() + static_cast<int>(other); }
};
} // namespace shapes

namespace {
volatile shapes::Kind hidden = shapes::Kind::SQUARE;

APART int throws(int value) {
    shapes::Box box(value);
    if (leaf(value) > 0) {
        throw value;
    }
    return 0;
}
} // namespace

int main(int count, char **) {
    shapes::Box box(count);
    sink = box.area() + box.area(count) + (box < box);
    sink = shapes::Holder<int>{count}.convert(1.5) + shapes::Holder<char>{'a'}.convert(count);
    try {
        sink = throws(count);
    } catch (int thrown) {
        sink = leaf(thrown + static_cast<int>(hidden));
    }
    return 0;
}
