// A worker is sent a zero, and divides by it.
// Expect: bad-value
use std::sync::mpsc::channel;

fn main() {
    let (sender, receiver) = channel::<u64>();
    let worker = std::thread::spawn(move || receiver.iter().map(|parts| 360 / parts).sum::<u64>());
    for size in (1..=std::hint::black_box(6u64)).rev() {
        sender.send(size / 2).unwrap(); // guilty
    }
    drop(sender);
    println!("{}", worker.join().unwrap());
}
