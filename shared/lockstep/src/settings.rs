//! The host's settings for a match.

use bincode::{Decode, Encode};

use crate::GameError;
use crate::error::check_range;

/// Host-side settings of a match: lobby, pauses, disconnects and spectators.
///
/// Unlike the [setup](crate::MatchSetup), they never reach the simulation.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
#[non_exhaustive]
pub struct MatchSettings {
    /// How long after the first player joins the lobby stops waiting for the rest, and bots take the open seats.
    pub lobby_wait_s: Option<u32>,
    /// How long a full lobby waits for its players to load.
    pub load_deadline_s: u32,
    /// The number of pauses that each player has.
    pub pauses: u8,
    /// The total time for which each player may pause.
    pub pause_budget_s: u32,
    /// The grace period: how much game time a disconnected player may miss.
    pub grace_s: u32,
    /// What happens to a seat when its grace period runs out.
    pub disconnect_policy: DisconnectPolicy,
    /// The strategy of bots that fill or take over seats. Empty for the game's first.
    pub replacement_bot: String,
    /// The maximum number of spectators.
    pub spectators: u16,
    /// The game time by which spectators lag behind the players.
    pub spectator_delay_s: u32,
    /// The game time between two snapshots in the journal.
    pub snapshot_interval_s: u32,
    /// How long a match that has ended waits for clients to reach its last turn.
    pub linger_s: u32,
    /// How long, in real time, a match waits for its players after an outage. It is then abandoned.
    pub outage_wait_s: u32,
    /// Whether the join URL is enough to watch. If not, spectators need the spectator URL.
    pub open_spectating: bool,
    /// Whether team chat goes into the replay, where opponents and spectators can read it afterwards.
    pub records_team_chat: bool,
    /// Whether the result changes the players' ratings.
    pub is_rated: bool,
}

/// What happens to a seat whose player stays disconnected past the grace period.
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
            is_rated: true,
        }
    }
}

impl MatchSettings {
    /// Checks that every number is within its limits.
    pub fn check(&self) -> Result<(), GameError> {
        const DAY_S: u64 = 86_400;
        check_range("the lobby's wait in seconds", self.lobby_wait_s.unwrap_or(0).into(), 0, DAY_S)?;
        check_range("the deadline for loading in seconds", self.load_deadline_s.into(), 1, 3600)?;
        check_range("the pause budget in seconds", self.pause_budget_s.into(), 0, DAY_S)?;
        check_range("the grace period in seconds", self.grace_s.into(), 1, DAY_S)?;
        check_range("the wait after an outage in seconds", self.outage_wait_s.into(), 1, DAY_S)?;
        check_range("the number of spectators", self.spectators.into(), 0, 1024)?;
        check_range("the spectators' delay in seconds", self.spectator_delay_s.into(), 0, 1800)?;
        check_range("the snapshot interval in seconds", self.snapshot_interval_s.into(), 1, 600)?;
        check_range("the wait after the end in seconds", self.linger_s.into(), 1, 3600)
    }
}
