//! The messages between a browser tab and the thread that simulates. docs/viewer.md lists them.

use std::collections::BTreeSet;

use phalanx_client::club::ClubRequest;
use phalanx_lockstep::{PlayerId, VoteKind};
use phalanx_scene::{CellRect, Overlay};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::mpsc;

use crate::MatchChoice;

/// An event from a tab's WebSocket, with the tab's id.
pub(crate) enum TabEvent {
    Opened(u64, mpsc::Sender<TabUpdate>),
    Message(u64, TabMessage),
    #[cfg_attr(target_arch = "wasm32", expect(dead_code, reason = "a worker ends with its tab"))]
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
    /// Asks for the player's units of these kinds on the whole map, in the next frame.
    Find(UnitFilter),
    /// An action on the match or replay, which affects all tabs.
    Act {
        action: UserAction,
    },
}

/// The units that a [`TabMessage::Find`] asks for.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct UnitFilter {
    pub kinds: BTreeSet<String>,
    pub only_idle: bool,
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
        /// What the page needs to draw the order until its turn comes. The program only hands it back.
        #[serde(default)]
        preview: Value,
    },
    Chat {
        text: String,
        team: bool,
    },
    Surrender,
    CallVote {
        vote: VoteKind,
        player: PlayerId,
    },
    Vote {
        is_for: bool,
    },
    /// Agrees to go on without the players who are missing after an outage.
    Continue,
    /// Shows the replay of a match that has ended.
    Review,
    /// Goes back from that replay to the match.
    EndReview,
    /// Leaves an offline match for the start screen, or changes the choices there.
    Configure {
        choice: MatchChoice,
    },
    /// Leaves an offline match, and starts it again with the same map and seats.
    Restart {
        new_seed: bool,
    },
    Save,
    /// Looks for saves and unfinished matches again.
    ListStored,
    /// Leaves an offline match for one of those.
    Load {
        file: String,
    },
    /// Leaves the start screen for a host's club.
    JoinHost {
        url: String,
    },
    /// Goes back from that club to the start screen.
    LeaveHost,
    Club {
        action: ClubUserAction,
    },
}

/// A user's action in a club.
#[derive(Debug, Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
pub(crate) enum ClubUserAction {
    /// Connects again, under this name. An empty password leaves the one that was given before.
    SignIn {
        name: String,
        password: String,
    },
    Request {
        request: ClubRequest,
    },
    /// Takes a seat in one of the host's public matches.
    JoinMatch {
        id: String,
        password: String,
    },
    /// Joins the room's match again.
    Rejoin,
    LeaveMatch,
}
