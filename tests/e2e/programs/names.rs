//! A function with a mangled name, called five times.

mod geometry {
    #[inline(never)]
    pub fn area(side: usize) -> usize {
        side * side
    }
}

fn main() {
    let first = std::env::args().count();
    println!("{}", (first..first + 5).map(geometry::area).sum::<usize>());
}
