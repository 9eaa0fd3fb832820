// SPDX-License-Identifier: GPL-2.0
//! A mailbox claims to be `Sync`, but raises its flag before it stores the message.
use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

struct Mailbox {
    is_full: AtomicBool,
    message: UnsafeCell<u64>,
}

unsafe impl Sync for Mailbox {}

static MAILBOX: Mailbox = Mailbox {
    is_full: AtomicBool::new(false),
    message: UnsafeCell::new(0),
};

fn send(is_fixed: bool) {
    if !is_fixed {
        MAILBOX.is_full.store(true, Ordering::Release);
    }
    unsafe { *MAILBOX.message.get() = 42 }; // RACE
    if is_fixed {
        MAILBOX.is_full.store(true, Ordering::Release);
    }
}

fn receive() -> u64 {
    while !MAILBOX.is_full.load(Ordering::Acquire) {
        thread::yield_now();
    }
    unsafe { *MAILBOX.message.get() } // RACE
}

fn main() {
    let is_fixed = std::env::args().any(|argument| argument == "fixed");
    let sender = thread::spawn(move || send(is_fixed));
    let receiver = thread::spawn(receive);

    sender.join().unwrap();
    assert!(receiver.join().unwrap() <= 42);
}
