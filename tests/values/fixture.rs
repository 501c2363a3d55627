// Rust's values. compare_with_gdb.py reads the comments.
#![allow(dead_code)]

// The standard one is newer than Debian 12's rustc.
#[inline(never)]
fn black_box<T: Copy>(value: T) {
    unsafe { std::ptr::read_volatile(&value) };
}

struct Point { x: i32, y: f64 }
struct Pair(u8, bool);
enum Plain { First, Second }
enum Shape { Dot, Circle(u32), Box { wide: u16, high: u16 } }

#[no_mangle]
#[inline(never)]
fn checkpoint() {
    black_box(0);
}

// known: point => fixture::Point \{x: 1, y: 2.5\}
// known: point.x + 1 => 2
// known: pair => fixture::Pair \(7, true\)
// known: tuple => \(1, 120 'x'\)
// known: tuple.0 => 1
// known: plain => fixture::Plain::Second
// known: shapes[0] => fixture::Shape::Dot
// known: shapes[1] => fixture::Shape::Circle\(3\)
// known: shapes[2] => fixture::Shape::Box\{wide: 4, high: 5\}
// known: shapes[1].Circle.0 => 3
// known: shapes[0].Circle.0 => <error: the enum holds another variant>
// known: some => core::option::Option<&str>::Some\("inner"\)
// known: none => core::option::Option<&str>::None
// known: text => "café"
// known: text == "café" && text != "caf" => true
// known: slice => \[2, 3\]
// known: slice[1] => 3
// known: array => \[1, 2, 3\]
// known: unit => \(\)
fn main() {
    let point = Point { x: 1, y: 2.5 };
    let pair = Pair(7, true);
    let tuple = (1i64, 'x');
    let plain = Plain::Second;
    let shapes = [Shape::Dot, Shape::Circle(3), Shape::Box { wide: 4, high: 5 }];
    let some = Some("inner");
    let none: Option<&str> = None;
    let text = "café";
    let array = [1u8, 2, 3];
    let slice = &array[1..];
    let unit = ();
    black_box((&point, &pair, &tuple, &plain, &shapes, &some, &none, &text, &slice, &unit));
    checkpoint();
    black_box((&point, &pair, &tuple, &plain, &shapes, &some, &none, &text, &slice, &unit));
}
