//! Non-blocking output, so that a pipe which nobody reads can't stall a host.

use std::sync::{Arc, Condvar, Mutex, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

const MAX_WAITING_LINES: usize = 4096;
/// How long a program that is about to exit waits for a reader that takes nothing.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(3);

/// Callback that writes one line. Its argument is the number of lines that were dropped just before it.
type WriteLine = Box<dyn FnOnce(u64) + Send>;

#[derive(Debug, Default)]
struct QueueCounts {
    waiting: usize,
    dropped: u64,
}

/// Bounded queue of lines that a thread of its own writes. The thread ends when this is dropped.
#[derive(Debug)]
pub(crate) struct NonBlockingWriter {
    lines: mpsc::Sender<(WriteLine, u64)>,
    counts: Arc<(Mutex<QueueCounts>, Condvar)>,
}

impl NonBlockingWriter {
    pub(crate) fn start(name: &str) -> std::io::Result<Self> {
        let (lines, receiver) = mpsc::channel::<(WriteLine, u64)>();
        let counts = Arc::new((Mutex::new(QueueCounts::default()), Condvar::new()));
        let shared = Arc::clone(&counts);
        thread::Builder::new().name(name.to_owned()).spawn(move || {
            for (write, dropped) in receiver {
                write(dropped);
                shared.0.lock().unwrap_or_else(PoisonError::into_inner).waiting -= 1;
                shared.1.notify_all();
            }
        })?;
        Ok(Self { lines, counts })
    }

    /// Queues a line without blocking. If the queue is full, the line is dropped and counted.
    pub(crate) fn push(&self, write: impl FnOnce(u64) + Send + 'static) {
        let mut counts = self.counts.0.lock().unwrap_or_else(PoisonError::into_inner);
        if counts.waiting == MAX_WAITING_LINES {
            counts.dropped += 1;
        } else if self.lines.send((Box::new(write), std::mem::take(&mut counts.dropped))).is_ok() {
            counts.waiting += 1;
        }
    }

    /// Waits until all is written, or the reader has stopped taking anything.
    pub(crate) fn flush(&self) {
        let mut counts = self.counts.0.lock().unwrap_or_else(PoisonError::into_inner);
        while counts.waiting > 0 {
            let (after, waited) =
                self.counts.1.wait_timeout(counts, FLUSH_TIMEOUT).unwrap_or_else(PoisonError::into_inner);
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
    fn lines_beyond_the_limit_are_dropped_and_counted_without_blocking() {
        let (writer, (open, gate), (wrote, written)) =
            (NonBlockingWriter::start("test").unwrap(), mpsc::channel(), mpsc::channel());
        writer.push(move |_| gate.recv().unwrap());
        let push = |line: usize| {
            let wrote = wrote.clone();
            writer.push(move |dropped| wrote.send((line, dropped)).unwrap());
        };
        (1..MAX_WAITING_LINES + 10).for_each(push);
        open.send(()).unwrap();
        writer.flush();
        push(0);
        writer.flush();
        let expected = (1..MAX_WAITING_LINES).map(|line| (line, 0)).chain([(0, 10)]);
        assert!(written.try_iter().eq(expected));
    }
}
