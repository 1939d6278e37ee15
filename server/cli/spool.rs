//! Writing on a thread of its own, so that a pipe which nobody reads can't stop a host.

use std::sync::{Arc, Condvar, Mutex, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

const MAX_WAITING_LINES: usize = 4096;
/// How long a program that is about to exit waits for a reader that takes nothing.
const PATIENCE: Duration = Duration::from_secs(3);

/// Writes one line. It is told how many were left out just before.
type Writing = Box<dyn FnOnce(u64) + Send>;

#[derive(Debug, Default)]
struct Counts {
    waiting: usize,
    missed: u64,
}

/// A bounded queue of lines. Its thread ends when this is dropped.
#[derive(Debug)]
pub(crate) struct Spool {
    lines: mpsc::Sender<(Writing, u64)>,
    counts: Arc<(Mutex<Counts>, Condvar)>,
}

impl Spool {
    pub(crate) fn start(name: &str) -> std::io::Result<Self> {
        let (lines, inbox) = mpsc::channel::<(Writing, u64)>();
        let counts = Arc::new((Mutex::new(Counts::default()), Condvar::new()));
        let shared = Arc::clone(&counts);
        thread::Builder::new().name(name.to_owned()).spawn(move || {
            for (write, missed) in inbox {
                write(missed);
                shared.0.lock().unwrap_or_else(PoisonError::into_inner).waiting -= 1;
                shared.1.notify_all();
            }
        })?;
        Ok(Self { lines, counts })
    }

    /// Never waits. If the queue is full, the line is left out.
    pub(crate) fn push(&self, write: impl FnOnce(u64) + Send + 'static) {
        let mut counts = self.counts.0.lock().unwrap_or_else(PoisonError::into_inner);
        if counts.waiting == MAX_WAITING_LINES {
            counts.missed += 1;
        } else if self.lines.send((Box::new(write), std::mem::take(&mut counts.missed))).is_ok() {
            counts.waiting += 1;
        }
    }

    /// Waits until all is written, or the reader has stopped taking anything.
    pub(crate) fn flush(&self) {
        let mut counts = self.counts.0.lock().unwrap_or_else(PoisonError::into_inner);
        while counts.waiting > 0 {
            let (after, waited) = self.counts.1.wait_timeout(counts, PATIENCE).unwrap_or_else(PoisonError::into_inner);
            if waited.timed_out() {
                return;
            }
            counts = after;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_beyond_the_limit_are_counted_and_hold_nobody_up() {
        let (spool, (open, gate), (wrote, written)) = (Spool::start("test").unwrap(), mpsc::channel(), mpsc::channel());
        spool.push(move |_| gate.recv().unwrap());
        let push = |line: usize| {
            let wrote = wrote.clone();
            spool.push(move |missed| wrote.send((line, missed)).unwrap());
        };
        (1..MAX_WAITING_LINES + 10).for_each(push);
        open.send(()).unwrap();
        spool.flush();
        push(0);
        spool.flush();
        let expected = (1..MAX_WAITING_LINES).map(|line| (line, 0)).chain([(0, 10)]);
        assert!(written.try_iter().eq(expected));
    }
}
