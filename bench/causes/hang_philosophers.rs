/* Five threads each take the fork on their left, and then the one on their right.
 * Expect: deadlock
 * Hangs: 1 */
use std::sync::{Barrier, Mutex};

fn main() {
    let forks: Vec<Mutex<u32>> = (0..5).map(Mutex::new).collect();
    let seated = Barrier::new(5);
    std::thread::scope(|scope| {
        for seat in 0..5 {
            let (left, right, seated) = (&forks[seat], &forks[(seat + 1) % 5], &seated);
            scope.spawn(move || {
                let first = left.lock().unwrap(); // guilty
                seated.wait();
                *right.lock().unwrap() += *first;
            });
        }
    });
}
