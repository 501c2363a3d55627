// An option is taken, and unwrapped later.
// Expect: bad-value, null-pointer
struct Job {
    input: Option<Box<u64>>,
}

#[inline(never)]
fn preview(job: &mut Job) {
    let input = job.input.take(); // guilty
    println!("{:?}", input);
}

#[inline(never)]
fn run(job: &Job) -> u64 {
    **job.input.as_ref().unwrap()
}

fn main() {
    let mut job = Job { input: Some(Box::new(7)) };
    preview(&mut job);
    println!("{}", run(std::hint::black_box(&job)));
}
