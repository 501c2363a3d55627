// A cursor is put one past the end, and indexing panics later.
// Expect: bad-value
struct Ring {
    items: Vec<u32>,
    head: usize,
}

#[inline(never)]
fn rewind(ring: &mut Ring) {
    ring.head = ring.items.len(); // guilty
}

#[inline(never)]
fn peek(ring: &Ring) -> u32 {
    ring.items[ring.head]
}

fn main() {
    let mut ring = Ring { items: (0..std::env::args().count() as u32 + 6).collect(), head: 0 };
    rewind(&mut ring);
    println!("{}", ring.items.len());
    println!("{}", peek(&ring));
}
