//! A host's standard output, which it never waits for.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};
use tokio::sync::oneshot;
use tracing::warn;

use crate::failure::Failure;
use crate::output::Output;
use crate::spool::Spool;

pub(super) struct Printer {
    output: Output,
    spool: Spool,
    is_failing: Arc<AtomicBool>,
}

impl Printer {
    pub(super) fn start(output: Output) -> Result<Self, Failure> {
        Ok(Self { output, spool: Spool::start("phalanx-print")?, is_failing: Arc::default() })
    }

    /// Queues a line. Whoever can't do without it may wait for the answer; otherwise a failure is logged.
    pub(super) fn print(&self, fields: Value, text: String) -> oneshot::Receiver<Result<(), Failure>> {
        let (output, is_failing, (answer, answered)) = (self.output, Arc::clone(&self.is_failing), oneshot::channel());
        self.spool.push(move |missed| {
            tell_missed(output, missed);
            let result = output.announce(&fields, text);
            // The output may be a file on the disk that has just filled up, which the matches have to outlast.
            if !is_failing.swap(result.is_err(), Ordering::Relaxed)
                && let Err(failure) = &result
            {
                warn!("some events may be missing: {failure}");
            }
            let _ = answer.send(result);
        });
        answered
    }

    /// Queues a line that is only for people.
    pub(super) fn say(&self, text: String) {
        let output = self.output;
        // A failure shows in the lines around it.
        self.spool.push(move |missed| {
            tell_missed(output, missed);
            let _ = output.say(text);
        });
    }

    pub(super) fn flush(&self) {
        self.spool.flush();
    }
}

fn tell_missed(output: Output, missed: u64) {
    if missed > 0 {
        let text = format!("{missed} lines are left out here, because the output was not being read");
        let _ = output.announce(&json!({"event": "lines_missed", "count": missed}), text);
    }
}
