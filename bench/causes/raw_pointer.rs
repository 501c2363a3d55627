// A raw pointer outlives its box.
// Expect: use-after-free
struct Entry {
    pad: [u64; 2],
    name: &'static str,
}

#[inline(never)]
fn evict(entry: Box<Entry>) {
    drop(std::hint::black_box(entry)); // guilty
}

fn main() {
    let entry = Box::new(Entry { pad: [0; 2], name: "entry" });
    let raw: *const Entry = &*entry;
    evict(entry);
    let other = std::hint::black_box(vec![9u64; 4]);
    println!("{} {}", unsafe { (*raw).name }, other.len());
}
