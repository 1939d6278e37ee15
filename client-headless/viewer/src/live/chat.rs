//! The player's chat lines, from when they are typed until the host repeats them or they are known to have failed.

use std::time::Duration;

use phalanx_client::Request;
use phalanx_lockstep::Audience;
use serde::Serialize;
use web_time::Instant;

/// The most lines that wait at a time. A host takes that many at once.
const MAX_LINES: usize = 10;
/// How long a working connection may take to repeat a line.
const ECHO_TIMEOUT: Duration = Duration::from_secs(5);

/// One line of the player's.
#[derive(Serialize)]
pub(super) struct ChatLine {
    pub(super) audience: Audience,
    /// Sanitized as the host does it, so that the echo is the same.
    pub(super) text: String,
    /// When it was sent, or when the connection last came back after that. `None` while it waits to be sent.
    #[serde(skip)]
    sent_at: Option<Instant>,
    /// The reason of the last request that the host has denied since. Denials don't say which request they answer.
    #[serde(skip)]
    denial: Option<String>,
}

/// The send queue for chat. Lines that are typed without a connection are sent when it is back.
///
/// No line is sent twice, since only its echo may have been lost.
#[derive(Default, Serialize)]
pub(super) struct ChatOutbox(Vec<ChatLine>);

impl ChatOutbox {
    /// Queues a line, or gives it back if the queue is full.
    pub(super) fn push(&mut self, audience: Audience, text: String) -> Result<(), ChatLine> {
        let line = ChatLine { audience, text, sent_at: None, denial: None };
        if self.0.len() >= MAX_LINES {
            return Err(line);
        }
        self.0.push(line);
        Ok(())
    }

    /// Offers the waiting lines to `send`, in order, until that returns false.
    pub(super) fn flush(&mut self, now: Instant, mut send: impl FnMut(Request) -> bool) {
        for line in self.0.iter_mut().filter(|line| line.sent_at.is_none()) {
            if !send(Request::Chat(line.audience, line.text.clone())) {
                break;
            }
            line.sent_at = Some(now);
        }
    }

    pub(super) fn handle_echo(&mut self, text: &str) {
        if let Some(index) = self.0.iter().position(|line| line.sent_at.is_some() && line.text == text) {
            self.0.remove(index);
        }
    }

    pub(super) fn handle_denial(&mut self, reason: &str) {
        for line in self.0.iter_mut().filter(|line| line.sent_at.is_some()) {
            line.denial = Some(reason.to_owned());
        }
    }

    /// Restarts the timeouts, since a connection that was only silent still delivers what it was given.
    pub(super) fn handle_reconnect(&mut self, now: Instant) {
        for sent_at in self.0.iter_mut().filter_map(|line| line.sent_at.as_mut()) {
            *sent_at = now;
        }
    }

    /// Removes the lines whose echo is overdue, and returns each with the reason.
    pub(super) fn take_overdue(&mut self, now: Instant) -> Vec<(ChatLine, String)> {
        let overdue = self.0.extract_if(.., |line| line.sent_at.is_some_and(|sent_at| now >= sent_at + ECHO_TIMEOUT));
        let with_reason = |mut line: ChatLine| {
            let reason =
                line.denial.take().unwrap_or_else(|| "the connection was lost before the host confirmed it".to_owned());
            (line, reason)
        };
        overdue.map(with_reason).collect()
    }

    pub(super) fn take_all(&mut self) -> Vec<ChatLine> {
        std::mem::take(&mut self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_sent_once_and_fails_with_the_reason_unless_it_is_repeated() {
        let start = Instant::now();
        let mut outbox = ChatOutbox::default();
        let mut sent = 0;
        for text in ["heard", "denied", "lost"] {
            assert!(outbox.push(Audience::All, text.to_owned()).is_ok());
            outbox.flush(start, |_| false);
            outbox.flush(start, |_| {
                sent += 1;
                true
            });
            if text == "denied" {
                outbox.handle_denial("you are chatting too fast");
            }
        }
        outbox.handle_echo("heard");
        outbox.handle_reconnect(start + ECHO_TIMEOUT);
        assert!(outbox.take_overdue(start + ECHO_TIMEOUT).is_empty());
        let failed = outbox.take_overdue(start + 2 * ECHO_TIMEOUT);
        let failed = Vec::from_iter(failed.iter().map(|(line, reason)| (line.text.as_str(), &reason[..14])));
        assert_eq!((sent, failed), (3, vec![("denied", "you are chatti"), ("lost", "the connection")]));
    }
}
