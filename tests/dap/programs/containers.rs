// One of each of the library's containers, and a panic.
use std::collections::{HashMap, HashSet, VecDeque};
use std::rc::Rc;

#[allow(dead_code)]
enum Shape {
    Circle { radius: u8 },
    Dot,
}

#[allow(unused_variables)]
fn main() {
    let text = String::from("héllo");
    let numbers = vec![1, 2, 3];
    let slice = &numbers[1..];
    let word = "word";
    let some = Some(String::from("in"));
    let none: Option<i32> = None;
    let boxed = Box::new((4, true));
    let shape = Shape::Circle { radius: 2 };
    let counted = Rc::new(vec!["a"]);
    let table: HashMap<u32, u32> = (0..50).map(|key| (key, key * key)).collect();
    let set = HashSet::from([6]);
    let mut ring = VecDeque::from([1, 2, 3]);
    ring.rotate_left(1);
    let total: i32 = numbers.iter().sum(); /* filled */
    assert!(total == 0); /* panic */
}
