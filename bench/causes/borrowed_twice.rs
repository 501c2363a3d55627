// A borrow is leaked, and a later one panics.
// Expect: bad-value
use std::cell::RefCell;

#[inline(never)]
fn inspect(cell: &RefCell<Vec<u8>>) {
    std::mem::forget(cell.borrow()); // guilty
}

fn main() {
    let cell = RefCell::new(vec![1]);
    inspect(&cell);
    println!("inspected");
    std::hint::black_box(&cell).borrow_mut().push(2);
}
