// A string is duplicated bit by bit, and both are dropped.
// Expect: double-free
fn main() {
    let name = std::env::args().next().unwrap();
    let copy = unsafe { std::ptr::read(&name) }; // guilty
    let names = std::hint::black_box(vec![name, copy]);
    println!("{}", names.len());
    drop(names); // guilty
}
