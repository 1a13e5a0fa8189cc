// Calls mark() through a closure and a trait object, on two threads.
#[no_mangle]
#[inline(never)]
pub extern "C" fn mark(number: u32) {
    println!("{}", number);
}

#[inline(never)]
fn apply(function: &dyn Fn(u32), levels: u32) {
    if levels > 0 {
        apply(function, levels - 1);
    }
    function(levels);
}

fn main() {
    apply(&|number| mark(number), 2);
    std::thread::spawn(|| apply(&|number| mark(number), 1)).join().unwrap();
}
