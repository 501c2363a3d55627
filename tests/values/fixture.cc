// Values of the kinds that C++ adds. compare_with_gdb.py reads the comments.
#include <map>
#include <memory>
#include <string>
#include <vector>

#define APART __attribute__((noinline))

extern "C" APART void checkpoint(const void *kept) {
    __asm__ volatile("" : : "r"(kept) : "memory");
}

namespace shapes {
enum class Kind : char { round, square };
enum Side { left, right };
int made = 3;
struct Empty {};
struct Named {
    const char *name = "shape";
};
struct Sized {
    long size = 9;
    static int largest;
};
int Sized::largest = 100;
struct Shared {
    int shared = 4;
};
struct Branch : virtual Shared {
    int branch = 5;
};

class Shape : public Named, public Sized, Empty {
    Kind kind = Kind::square;
    Side side = right;
    int &count = made;

  public:
    virtual ~Shape() = default;
    int measure(const std::string &label, std::vector<int> &items, Named &&moved);
};
} // namespace shapes

namespace {
volatile int unnamed = 8;
}
shapes::Branch branch;
std::map<int, std::string> table{{1, "one"}};
std::unique_ptr<int> owned(new int(6));
char16_t utf16[] = u"sixteen";
char32_t letter = U'x';

// print: *this ; this ; name ; size + 1 ; kind ; side ; count ; count + 1 ; &count ; this->size ; largest
// print: made ; shapes::made ; unnamed ; ::letter ; shapes::Sized::largest ; this->largest ; shapes::Kind::round ; left
// print: label ; label._M_dataplus._M_p ; items ; *items._M_impl._M_start@3 ; moved ; moved.name ; table
// print: (shapes::Sized *)this ; *(shapes::Sized *)this ; (shapes::Shape *)(shapes::Sized *)this ; owned
// print: branch.shared ; branch.branch ; utf16 ; letter ; size > 3 ; true ; !size ; sizeof(shapes::Shape)
// print: kind == shapes::Kind::square ; sizeof label ; (bool)size
// known: this != nullptr => true
// known: branch => \{<shapes::Shared> = \{shared = 4\}, _vptr.Branch = 0x.*, branch = 5\}
APART int shapes::Shape::measure(const std::string &label, std::vector<int> &items, Named &&moved) {
    checkpoint(this);
    __asm__ volatile("" : : "r"(this), "r"(&label), "r"(&items), "r"(&moved) : "memory");
    return count + int(kind) + side + unnamed;
}

struct Plain {
    int first;
    double second;
};
struct Owner {
    long held;
    ~Owner() { unnamed = 1; }
};

// result: give_plain give_owner give_reference give_string
APART Plain give_plain(int seed) { return {seed, 2.5}; }
APART Owner give_owner(int seed) {
    checkpoint(nullptr);
    return {seed};
}
APART int &give_reference(int seed) {
    return seed > 0 ? shapes::made : *owned;
}
APART std::string give_string(int seed) { return std::string(size_t(seed) + 2, 'z'); }

// step: total 60
APART int total(const std::vector<int> &items, Plain plain) {
    int sum = 0;
    auto scale = [plain](int item) { return item * plain.first; };
    for (int item : items) {
        sum += scale(item);
        checkpoint(nullptr);
    }
    return sum;
}

int main(int count, char **) {
    shapes::Shape shape;
    std::vector<int> items{1, 2, 3};
    unnamed = shape.measure("label", items, shapes::Named());
    Plain plain = give_plain(count);
    unnamed = int(give_owner(count).held);
    unnamed = give_reference(count);
    unnamed = give_string(count)[0];
    return total(items, plain) == 0;
}
