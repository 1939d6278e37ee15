//! A bot's orders, kept so that a refusal can quote the one that it is about.

use std::collections::BTreeMap;

use phalanx_lockstep::text::sanitize;
use phalanx_protocol::CommandId;
use phalanx_protocol::limits::MAX_PENDING_COMMANDS;
use serde_json::{Value, json};

const MAX_KEPT_ORDERS: usize = 2 * MAX_PENDING_COMMANDS;
const MAX_KEPT_BYTES: usize = 16 << 20;
const MAX_QUOTED_REFUSALS: usize = 3;
const MAX_QUOTED_CHARS: usize = 200;

/// A bot's recently submitted orders, and their refusals.
#[derive(Debug, Default)]
pub(super) struct OrderLog {
    /// The latest orders, as text, which is smaller than a `Value`.
    /// Applied orders are not reported, so old ones are evicted.
    sent: BTreeMap<CommandId, String>,
    sent_bytes: usize,
    /// The refusals that the bot has not been told of.
    refused: Vec<Value>,
    pub(super) refusals: u64,
    pub(super) first_refusals: Vec<String>,
}

impl OrderLog {
    /// Remembers the order that a command was made from.
    pub(super) fn record_sent(&mut self, command: CommandId, order: &Value) {
        let text = order.to_string();
        self.sent_bytes += text.len();
        self.sent_bytes -= self.sent.insert(command, text).map_or(0, |replaced| replaced.len());
        while self.sent.len() > MAX_KEPT_ORDERS || self.sent_bytes > MAX_KEPT_BYTES {
            self.sent_bytes -= self.sent.pop_first().map_or(0, |(_, text)| text.len());
        }
    }

    /// Records the refusal of a submitted command.
    ///
    /// Its order is `null` if it is no longer known, or was given by an earlier program in this seat.
    pub(super) fn refuse_sent(&mut self, command: CommandId, reason: &str) {
        let text = self.sent.remove(&command).unwrap_or_default();
        self.sent_bytes -= text.len();
        self.refuse(&serde_json::from_str(&text).unwrap_or_default(), reason);
    }

    pub(super) fn refuse(&mut self, order: &Value, reason: &str) {
        self.refusals += 1;
        if self.first_refusals.len() < MAX_QUOTED_REFUSALS {
            let [order, reason] = [&order.to_string(), reason].map(|text| sanitize(text, MAX_QUOTED_CHARS));
            self.first_refusals.push(format!("{order}: {reason}"));
        }
        self.refused.push(json!({"order": order, "reason": reason}));
    }

    /// Takes the refusals for the next line to the bot.
    pub(super) fn take_refused(&mut self) -> Vec<Value> {
        std::mem::take(&mut self.refused)
    }
}
