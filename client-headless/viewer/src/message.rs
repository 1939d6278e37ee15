//! What passes between a tab and the thread that simulates. docs/viewer.md lists the messages.

use phalanx_scene::{CellRect, Overlay};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::mpsc;

pub(crate) enum Inbound {
    Opened(u64, mpsc::Sender<Batch>),
    Wish(u64, Wish),
    Closed(u64),
}

/// One answer to [`Wish::Ready`]: what has changed as JSON, and then a frame. That is empty if there is no new one.
#[derive(Default)]
pub(crate) struct Batch {
    pub texts: Vec<String>,
    pub frame: Vec<u8>,
}

/// What a tab says.
#[derive(Debug, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Wish {
    /// It has drawn the last batch.
    Ready,
    Look {
        window: CellRect,
        eyes: Option<u8>,
        overlays: Vec<Overlay>,
    },
    Select {
        units: Vec<u32>,
    },
    /// Something that changes the show for all tabs.
    Act {
        action: Action,
    },
}

#[derive(Debug, Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
pub(crate) enum Action {
    /// Also starts a match against bots.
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
