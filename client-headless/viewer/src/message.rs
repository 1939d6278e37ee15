//! The messages between a browser tab and the thread that simulates. docs/viewer.md lists them.

use phalanx_scene::{CellRect, Overlay};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::mpsc;

/// An event from a tab's WebSocket, with the tab's id.
pub(crate) enum TabEvent {
    Opened(u64, mpsc::Sender<TabUpdate>),
    Message(u64, TabMessage),
    Closed(u64),
}

/// The reply to one [`TabMessage::Ready`]: JSON messages for what has changed, and a frame, which is empty if there is
/// no new one.
#[derive(Default)]
pub(crate) struct TabUpdate {
    pub texts: Vec<String>,
    pub frame: Vec<u8>,
}

/// A message from a browser tab.
#[derive(Debug, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum TabMessage {
    /// The tab has drawn the last update, and can take another.
    Ready,
    /// Sets the tab's viewport, the player whose fog it shows, and its debug overlays.
    Look {
        window: CellRect,
        eyes: Option<u8>,
        overlays: Vec<Overlay>,
    },
    Select {
        units: Vec<u32>,
    },
    /// An action on the match or replay, which affects all tabs.
    Act {
        action: UserAction,
    },
}

/// A user's action on the match or replay.
#[derive(Debug, Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
pub(crate) enum UserAction {
    /// Unpauses, or starts a match against bots.
    Play,
    Pause,
    Speed {
        speed: f32,
    },
    Seek {
        tick: u32,
    },
    Step {
        ticks: i32,
    },
    Order {
        order: Value,
    },
    Chat {
        text: String,
        team: bool,
    },
    Surrender,
    /// Agrees to go on without the players who are missing after an outage.
    Continue,
    /// Turns a match that has ended into its replay.
    Review,
}
