// An unchecked loop runs over into another vector's strings.
// Expect: heap-overflow
#[inline(never)]
fn fill(start: *mut u64, count: usize) {
    for i in 0..count {
        unsafe { start.add(i).write_volatile(0x1111) }; // guilty
    }
}

fn main() {
    let mut numbers = vec![0u64; 300];
    let names = std::hint::black_box(vec!["name"; 200]);
    fill(numbers.as_mut_ptr(), std::hint::black_box(310));
    println!("{}", names.concat());
}
