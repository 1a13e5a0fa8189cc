//! Static probes as Rust crates make them: a note written by `asm!`, in either syntax.

use std::arch::{asm, global_asm};

global_asm!(
    ".pushsection .stapsdt.base, \"aR\", @progbits",
    ".globl _.stapsdt.base",
    ".hidden _.stapsdt.base",
    "_.stapsdt.base: .byte 0",
    ".popsection"
);

macro_rules! probe {
    ($name:literal, $operands:literal, $($rest:tt)*) => {
        unsafe {
            asm!(
                "990: nop",
                ".pushsection .note.stapsdt, \"\", @note",
                ".balign 4",
                ".long 992f - 991f, 994f - 993f, 3",
                "991: .asciz \"stapsdt\"",
                "992: .balign 4",
                "993: .quad 990b, _.stapsdt.base, 0",
                concat!(".asciz \"demo\", \"", $name, "\", \"", $operands, "\""),
                "994: .balign 4",
                ".popsection",
                $($rest)*
            )
        }
    };
}

fn main() {
    let one = std::env::args().count() as i64;
    let text = "from rust\0";
    probe!("att", "-8@{0} -4@{1:e} 1@{2} 8@{3}", in(reg) -one, in(reg) -2 * one as i32,
           in(reg_byte) 200 * one as u8, in(reg) text.as_ptr(), options(att_syntax, nostack));
    probe!("intel", "-8@{0} -4@{1:e} 1@{2} 8@{3}", in(reg) -one, in(reg) -2 * one as i32,
           in(reg_byte) 200 * one as u8, in(reg) text.as_ptr(), options(nostack));
    println!("done");
}
