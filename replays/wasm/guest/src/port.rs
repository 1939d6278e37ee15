//! The bytes that go into and out of a module's memory.

use std::cell::RefCell;
use std::panic;

use phalanx_lockstep::Game;

use crate::guest::{Answer, Guest};
use crate::interface::{Call, DONE, REFUSED};

thread_local! {
    /// Apart from the port, which stays borrowed when a panic traps.
    static PANIC: RefCell<String> = const { RefCell::new(String::new()) };
}

type Answerer = Box<dyn FnMut(Call, &[u8]) -> Answer>;

/// Holds a call's input until it is made, and its reply until the next.
pub struct Port {
    answer: Answerer,
    input: Vec<u8>,
    reply: Vec<u8>,
}

impl Port {
    /// The port of a guest. From now on the messages of panics are kept for [`last_panic`].
    pub fn new<G: Game>(mut guest: Guest<G>) -> Self {
        panic::set_hook(Box::new(|info| PANIC.set(info.payload_as_str().unwrap_or("no message").to_owned())));
        Self { answer: Box::new(move |call, input| guest.answer(call, input)), input: Vec::new(), reply: Vec::new() }
    }

    /// Room for the next call's input.
    pub fn input(&mut self, length: usize) -> &mut [u8] {
        self.input = vec![0; length];
        &mut self.input
    }

    /// Makes a call, and gives the place of its reply.
    pub fn call(&mut self, call: Call) -> u64 {
        let (first, rest) = match (self.answer)(call, &std::mem::take(&mut self.input)) {
            Ok(answer) => (DONE, answer),
            Err(reason) => (REFUSED, reason.to_string().into_bytes()),
        };
        self.reply = rest;
        self.reply.insert(0, first);
        place(&self.reply)
    }
}

/// The place of the last panic's message.
pub fn last_panic() -> u64 {
    PANIC.with_borrow(|message| place(message.as_bytes()))
}

fn place(bytes: &[u8]) -> u64 {
    (bytes.as_ptr().expose_provenance() as u64) << 32 | bytes.len() as u64
}
