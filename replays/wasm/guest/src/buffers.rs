//! The input and reply buffers in a module's memory.

use std::cell::RefCell;
use std::panic;

use phalanx_lockstep::Game;

use crate::guest::{CallResult, Guest};
use crate::interface::{Call, DONE, REFUSED};

thread_local! {
    /// The last panic's message. It is outside [`CallBuffers`], which stays borrowed when a panic traps.
    static PANIC: RefCell<String> = const { RefCell::new(String::new()) };
}

type CallHandler = Box<dyn FnMut(Call, &[u8]) -> CallResult>;

/// The call buffers of a module. It holds a call's input until the call is made, and its reply until the next.
pub struct CallBuffers {
    answer: CallHandler,
    input: Vec<u8>,
    reply: Vec<u8>,
}

impl CallBuffers {
    /// Creates the buffers for a guest. From now on the messages of panics are kept for [`last_panic`].
    pub fn new<G: Game>(mut guest: Guest<G>) -> Self {
        panic::set_hook(Box::new(|info| PANIC.set(info.payload_as_str().unwrap_or("no message").to_owned())));
        Self { answer: Box::new(move |call, input| guest.answer(call, input)), input: Vec::new(), reply: Vec::new() }
    }

    /// Allocates the next call's input buffer.
    pub fn input(&mut self, length: usize) -> &mut [u8] {
        self.input = vec![0; length];
        &mut self.input
    }

    /// Makes a call, and returns the packed pointer to its reply.
    pub fn call(&mut self, call: Call) -> u64 {
        let (first, rest) = match (self.answer)(call, &std::mem::take(&mut self.input)) {
            Ok(answer) => (DONE, answer),
            Err(reason) => (REFUSED, reason.to_string().into_bytes()),
        };
        self.reply = rest;
        self.reply.insert(0, first);
        pack_pointer(&self.reply)
    }
}

/// Returns the packed pointer to the last panic's message.
pub fn last_panic() -> u64 {
    PANIC.with_borrow(|message| pack_pointer(message.as_bytes()))
}

/// Packs a slice's address into the high half of a `u64`, and its length into the low half.
fn pack_pointer(bytes: &[u8]) -> u64 {
    (bytes.as_ptr().expose_provenance() as u64) << 32 | bytes.len() as u64
}
