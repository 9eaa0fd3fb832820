// SPDX-License-Identifier: GPL-2.0
//! Two threads add to a `static mut`. The twin holds a `Mutex` while it does.
use std::sync::Mutex;
use std::thread;

static GUARD: Mutex<()> = Mutex::new(());
static mut TOTAL: u64 = 0;

fn add(is_fixed: bool) {
    let _hold = is_fixed.then(|| GUARD.lock().unwrap());
    unsafe { TOTAL += 5 }; // RACE
}

fn main() {
    let is_fixed = std::env::args().any(|argument| argument == "fixed");
    let first = thread::spawn(move || add(is_fixed));
    let second = thread::spawn(move || add(is_fixed));

    first.join().unwrap();
    second.join().unwrap();
    assert!(unsafe { TOTAL } >= 5);
}
