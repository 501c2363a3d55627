//! Rust's threads, locks and channels. Cases are named and marked as in cases.h.
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{mpsc, Arc, Barrier, Condvar, Mutex, Once, RwLock};
use std::{hint::spin_loop, thread, time::Duration};

static mut DATA: u64 = 0;

fn pause() {
    thread::sleep(Duration::from_millis(20));
}

#[inline(never)]
fn count() {
    unsafe { DATA += 1 }; /* racy_static racy_scoped racy_beside_printing racy_relaxed */
}

fn twice(work: impl Fn() + Sync) {
    thread::scope(|scope| {
        scope.spawn(&work);
        scope.spawn(&work);
    });
}

fn hand_over(store: Ordering, load: Ordering) {
    let flag = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            count();
            flag.store(true, store);
        });
        while !flag.load(load) {
            thread::yield_now();
        }
        count();
    });
}

fn channels() {
    let (sender, receiver) = mpsc::channel();
    let (bounded, bounded_receiver) = mpsc::sync_channel(1);
    for _ in 0..3 {
        let sender = sender.clone();
        thread::spawn(move || (0..50).for_each(|index| sender.send(vec![index; 10]).unwrap()));
    }
    drop(sender);
    let relay = thread::spawn(move || receiver.iter().for_each(|item| bounded.send(item).unwrap()));
    println!("{}", bounded_receiver.iter().map(|item: Vec<u64>| item[9]).sum::<u64>());
    relay.join().unwrap();
}

fn locks() {
    let shared = Arc::new((Mutex::new(Vec::new()), Condvar::new(), RwLock::new(0), Barrier::new(3), Once::new()));
    let threads: Vec<_> = (0..3).map(|index| {
        let shared = shared.clone();
        thread::spawn(move || {
            let (mutex, condition, level, barrier, once) = &*shared;
            once.call_once(count);
            *level.write().unwrap() += unsafe { DATA };
            barrier.wait();
            let mut names = mutex.lock().unwrap();
            names.push(format!("{index} {}", level.read().unwrap()));
            condition.notify_all();
            condition.wait_while(names, |names| names.len() < 3).unwrap().concat()
        })
    }).collect();
    drop(shared);
    threads.into_iter().for_each(|thread| println!("{}", thread.join().unwrap()));
}

fn main() {
    match std::env::args().nth(1).unwrap_or_default().as_str() {
        "racy_static" => {
            let first = thread::spawn(count);
            pause();
            thread::spawn(count).join().unwrap();
            first.join().unwrap();
        }
        "racy_scoped" => thread::scope(|scope| {
            scope.spawn(count);
            pause();
            scope.spawn(count);
        }),
        "racy_beside_printing" => twice(|| {
            println!("before");
            count();
            println!("after");
        }),
        "racy_relaxed" => {
            let turn = AtomicUsize::new(0);
            twice(|| {
                turn.fetch_add(1, Ordering::Relaxed);
                count();
                turn.fetch_add(1, Ordering::Relaxed);
            })
        }
        "release_and_acquire" => hand_over(Ordering::Release, Ordering::Acquire),
        "spin_lock" => {
            let is_taken = AtomicBool::new(false);
            twice(|| {
                while is_taken.swap(true, Ordering::Acquire) {
                    spin_loop();
                }
                count();
                is_taken.store(false, Ordering::Release);
            })
        }
        "channels" => channels(),
        "locks" => locks(),
        "panics" => twice(|| assert!(thread::spawn(|| panic!("on purpose")).join().is_err())),
        _ => std::process::exit(2),
    }
    println!("{}", unsafe { DATA });
}
