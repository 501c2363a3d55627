// A fee is charged twice, and an assertion on the total fails.
// Expect: bad-value
use std::collections::HashMap;

#[inline(never)]
fn transfer(books: &mut HashMap<u32, i64>, from: u32, to: u32, amount: i64) {
    *books.get_mut(&from).unwrap() -= amount;
    *books.get_mut(&to).unwrap() += amount;
    if amount == 13 {
        *books.get_mut(&to).unwrap() -= 1; // guilty
    }
}

fn main() {
    let mut books: HashMap<u32, i64> = (0..4).map(|id| (id, 100)).collect();
    for step in 0..40 {
        transfer(&mut books, step % 4, (step + 1) % 4, step as i64);
    }
    assert_eq!(books.values().sum::<i64>(), 400);
}
