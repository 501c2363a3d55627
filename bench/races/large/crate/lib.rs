//! Tests for `cargo test`. Each feature puts a bug in one of them, with no data race and no `unsafe`.
#![cfg(test)]

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{mpsc, Mutex};
use std::thread;

fn work(rounds: u64) -> u64 {
    let sum = Mutex::new(0);
    (0..rounds).for_each(|round| *sum.lock().unwrap() += round);
    sum.into_inner().unwrap()
}

fn run_pair(task: impl Fn() + Sync) {
    thread::scope(|scope| {
        for rounds in [10, 20_000] {
            let task = &task;
            scope.spawn(move || {
                work(rounds);
                task();
            });
        }
    });
}

#[test]
fn sums_add_up() {
    assert_eq!(work(10_000), 49_995_000);
}

#[test]
fn a_channel_keeps_order() {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || (0..20).for_each(|item| sender.send(item).unwrap()));
    assert!(receiver.iter().eq(0..20));
}

#[test]
fn the_last_item_is_sold_once() {
    let stock = Mutex::new(1);
    run_pair(|| {
        if *stock.lock().unwrap() > 0 {
            let mut stock = stock.lock().unwrap();
            *stock -= i32::from(cfg!(feature = "oversold") || *stock > 0);
        }
    });
    assert_eq!(*stock.lock().unwrap(), 0);
}

#[test]
fn serial_numbers_differ() {
    let last = AtomicU32::new(0);
    run_pair(|| {
        if cfg!(feature = "serial") {
            last.store(last.load(SeqCst) + 1, SeqCst);
        } else {
            last.fetch_add(1, SeqCst);
        }
    });
    assert_eq!(last.load(SeqCst), 2);
}
