// A cycle of parents makes a recursion endless.
// Expect: stack-overflow
#[inline(never)]
fn depth(parents: &[usize], node: usize) -> usize {
    if node == 0 {
        return 0;
    }
    std::hint::black_box(depth(parents, parents[node])) + 1 // guilty
}

fn main() {
    println!("{}", depth(std::hint::black_box(&[0, 2, 3, 1]), 1));
}
