// SPDX-License-Identifier: GPL-2.0
//! A vector is split between two threads through a raw pointer, and the parts share one element.
use std::ops::Range;
use std::thread;

const COUNT: usize = 8;

struct Part {
    base: *mut u64,
    range: Range<usize>,
}

unsafe impl Send for Part {}

fn fill(part: Part) {
    for index in part.range {
        unsafe { *part.base.add(index) += 1 }; // RACE
    }
}

fn main() {
    let is_fixed = std::env::args().any(|argument| argument == "fixed");
    let mut values = vec![0u64; COUNT];
    let base = values.as_mut_ptr();
    let first_end = COUNT / 2 + usize::from(!is_fixed);
    let threads = [0..first_end, COUNT / 2..COUNT].map(|range| {
        let part = Part { base, range };
        thread::spawn(move || fill(part))
    });

    for thread in threads {
        thread.join().unwrap();
    }
    assert!(values.iter().all(|&value| value > 0));
}
