// Fails in the way that its argument names.
use std::sync::{Arc, Barrier, Condvar, Mutex, RwLock};
use std::thread;

static TABLE: RwLock<u32> = RwLock::new(0);

#[inline(never)]
fn pick(index: usize) -> u8 {
    vec![1, 2, 3][index] /* indexes */
}

fn deadlock() {
    let left = Arc::new(Mutex::new(0));
    let right = Arc::new(Mutex::new(0));
    let meeting = Arc::new(Barrier::new(2));
    let (other_left, other_right, other_meeting) = (left.clone(), right.clone(), meeting.clone());
    thread::spawn(move || {
        let _first = other_right.lock().unwrap(); /* takes right */
        other_meeting.wait();
        *other_left.lock().unwrap() += 1; /* wants left */
    });
    let _first = left.lock().unwrap(); /* takes left */
    meeting.wait();
    *right.lock().unwrap() += 1; /* wants right */
}

fn late_wait() {
    let (ready, changed) = (Mutex::new(false), Condvar::new());
    thread::scope(|scope| {
        scope.spawn(|| {
            *ready.lock().unwrap() = true;
            changed.notify_one(); /* notifies */
        });
    });
    drop(changed.wait(ready.lock().unwrap())); /* waits late */
}

#[test]
fn fails() {
    pick(7);
}

#[test]
#[should_panic]
fn is_meant_to_panic() {
    panic!("as expected");
}

fn main() {
    let how = std::env::args().nth(1).unwrap();
    let _ = std::panic::catch_unwind(|| panic!("survived"));
    match how.as_str() {
        "thread" => println!("{}", thread::spawn(move || pick(how.len())).join().unwrap()),
        "deadlock" => deadlock(),
        "upgrade" => {
            let old = TABLE.read().unwrap(); /* reads table */
            *TABLE.write().unwrap() = *old + 1; /* writes table */
        }
        _ => late_wait(),
    }
}
