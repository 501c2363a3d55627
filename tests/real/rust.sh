# shellcheck shell=bash
# Rust threads that contend for a mutex.

cat >main.rs <<'END'
use std::{collections::HashMap, sync::Mutex, thread};
fn main() {
    let table = Mutex::new(HashMap::new());
    thread::scope(|scope| {
        for worker in 0..4u64 {
            let table = &table;
            scope.spawn(move || for lap in 0..500_000 {
                let mut table = table.lock().unwrap();
                let entry = table.entry(lap % 7).or_insert(0u64);
                *entry = entry.wrapping_mul(3).wrapping_add(worker);
            });
        }
    });
    println!("table {:?}", table.lock().unwrap());
}
END
rustc -O main.rs
repeat_round_trip '^table .[0-9]' ./main
