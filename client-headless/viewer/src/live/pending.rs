//! The player's orders that have been submitted, and are not in the simulation yet.

use std::collections::VecDeque;

use phalanx_client::CommandId;
use serde_json::Value;

/// The largest preview, as JSON. An order with a larger one is sent without it.
const MAX_PREVIEW_BYTES: usize = 16 << 10;

/// The page's previews of the orders that wait for their turns. The session limits how many can wait.
#[derive(Default)]
pub(crate) struct PendingOrders {
    orders: VecDeque<(CommandId, Value)>,
    /// Counts the changes, so that a tab gets a new frame even if the tick stays.
    pub(crate) revision: u32,
}

impl PendingOrders {
    pub(super) fn add(&mut self, command: CommandId, preview: Value) {
        if !preview.is_null() && preview.to_string().len() <= MAX_PREVIEW_BYTES {
            self.orders.push_back((command, preview));
            self.revision = self.revision.wrapping_add(1);
        }
    }

    pub(super) fn remove_settled(&mut self, is_settled: impl Fn(CommandId) -> bool) {
        while self.orders.pop_front_if(|(command, _)| is_settled(*command)).is_some() {
            self.revision = self.revision.wrapping_add(1);
        }
    }

    /// The previews, oldest first.
    pub(crate) fn previews(&self) -> Vec<&Value> {
        self.orders.iter().map(|(_, preview)| preview).collect()
    }
}
