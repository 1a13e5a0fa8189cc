//! Unwinds through probed functions, on the main thread and on others.
use std::panic;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

static DROPPED: AtomicUsize = AtomicUsize::new(0);

struct Guard;

impl Drop for Guard {
    fn drop(&mut self) {
        DROPPED.fetch_add(1, Ordering::Relaxed);
    }
}

#[no_mangle]
#[inline(never)]
pub fn descend(levels: usize, panics: bool) {
    let _guard = Guard;
    if levels > 0 {
        descend(levels - 1, panics);
    } else if panics {
        panic!("at the bottom");
    }
}

fn main() {
    panic::set_hook(Box::new(|_| {}));
    for round in 0..50 {
        let panics = round % 2 == 0;
        assert_eq!(panic::catch_unwind(|| descend(5, panics)).is_err(), panics);
        assert_eq!(thread::spawn(move || descend(5, panics)).join().is_err(), panics);
    }
    println!("dropped {}", DROPPED.load(Ordering::Relaxed));
}
