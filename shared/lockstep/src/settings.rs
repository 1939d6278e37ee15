//! How a host runs a match.

use bincode::{Decode, Encode};

use crate::GameError;
use crate::error::within;

/// A match's house rules. Unlike its [setup](crate::MatchSetup), they never reach the simulation.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
#[non_exhaustive]
pub struct MatchSettings {
    /// How long after the first player joins the lobby stops waiting for the rest, and bots take the open seats.
    pub lobby_wait_s: Option<u32>,
    /// How long a full lobby waits for its players to load.
    pub load_deadline_s: u32,
    /// How often each player may pause.
    pub pauses: u8,
    /// For how long in all each player may pause.
    pub pause_budget_s: u32,
    /// How much of the game a player may miss.
    pub grace_s: u32,
    /// What then becomes of its seat.
    pub disconnect_policy: DisconnectPolicy,
    /// The strategy of bots that fill or take over seats. Empty for the game's first.
    pub replacement_bot: String,
    /// How many may watch.
    pub spectators: u16,
    /// How much of the game lies between the players and the spectators.
    pub spectator_delay_s: u32,
    /// How much of the game lies between two snapshots in the journal.
    pub snapshot_interval_s: u32,
    /// How long a match that has ended waits for clients to reach its last turn.
    pub linger_s: u32,
    /// How long, in real time, a match waits for its players after an outage. It is then abandoned.
    pub outage_wait_s: u32,
    /// Whether the join URL is enough to watch. If not, it takes the spectator URL.
    pub open_spectating: bool,
    /// Whether team chat goes into the replay, where opponents and spectators can read it afterwards.
    pub records_team_chat: bool,
}

/// What becomes of a seat whose player stays away.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
#[non_exhaustive]
pub enum DisconnectPolicy {
    /// The player is out of the match.
    Forfeit,
    /// A bot on the host plays until the player is back.
    Bot,
}

impl Default for MatchSettings {
    fn default() -> Self {
        Self {
            lobby_wait_s: None,
            load_deadline_s: 30,
            pauses: 3,
            pause_budget_s: 120,
            grace_s: 60,
            disconnect_policy: DisconnectPolicy::Forfeit,
            replacement_bot: String::new(),
            spectators: 128,
            spectator_delay_s: 30,
            snapshot_interval_s: 30,
            linger_s: 10,
            outage_wait_s: 900,
            open_spectating: false,
            records_team_chat: false,
        }
    }
}

impl MatchSettings {
    /// Checks that every number is within its limits.
    pub fn check(&self) -> Result<(), GameError> {
        const DAY_S: u64 = 86_400;
        within("the lobby's wait in seconds", self.lobby_wait_s.unwrap_or(0).into(), 0, DAY_S)?;
        within("the deadline for loading in seconds", self.load_deadline_s.into(), 1, 3600)?;
        within("the pause budget in seconds", self.pause_budget_s.into(), 0, DAY_S)?;
        within("the grace period in seconds", self.grace_s.into(), 1, DAY_S)?;
        within("the wait after an outage in seconds", self.outage_wait_s.into(), 1, DAY_S)?;
        within("the number of spectators", self.spectators.into(), 0, 1024)?;
        within("the spectators' delay in seconds", self.spectator_delay_s.into(), 0, 1800)?;
        within("the snapshot interval in seconds", self.snapshot_interval_s.into(), 1, 600)?;
        within("the wait after the end in seconds", self.linger_s.into(), 1, 3600)
    }
}
