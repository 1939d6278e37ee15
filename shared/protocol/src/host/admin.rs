//! Admin commands, and the match information that admins can query.

use phalanx_lockstep::text::sanitize;
use phalanx_lockstep::{NoteKind, PlayerId, PlayerInfo, PlayerKey, TeamId, Tick};
use web_time::Instant;

use super::{HostSession, PeerId, SeatOwner, SessionPhase};
use crate::limits::{MAX_CHAT_CHARS, MAX_KICKED};
use crate::{DisconnectReason, Status};

/// An admin's command to a match. Each leaves a [note](NoteKind) in the replay. Texts are truncated like chat messages.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AdminCommand {
    /// Send this announcement to everyone.
    Announce(String),
    /// Stop the clock for this reason, without a time limit and beyond a restart of the host.
    Pause(String),
    /// End an admin's pause, and any player's. If there is neither, go on without those who are missing after an outage.
    Unpause,
    /// Kick a player. In a lobby, that frees an open seat and keeps the player out. After the start, the disconnect
    /// policy applies at once and for good.
    Kick {
        /// The player to kick.
        player: PlayerId,
        /// The reason, which the player is sent.
        reason: String,
        /// Whether the driver bans it too.
        banned: bool,
    },
    /// Let a bot play the seat of a player who has left, until that is back.
    HandToBot(PlayerId),
}

/// Why an [`AdminCommand`] was not carried out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AdminCommandError {
    /// The match has ended.
    #[error("the match is over")]
    Over,
    /// The match is still in its lobby.
    #[error("the match has not started")]
    NotStarted,
    /// The seat does not exist.
    #[error("the match has no seat {0}")]
    NoSuchSeat(PlayerId),
    /// The seat is open, a bot's, or its player has been kicked.
    #[error("seat {0} has no player to send away")]
    NobodyThere(PlayerId),
    /// The seat's player is connected or out, a bot plays it already, or the game has no bots.
    #[error("seat {0} can't go to a bot: that takes a player who has left and is not out, and a game with bots")]
    NoLeaver(PlayerId),
    /// The announcement is empty.
    #[error("the text is empty")]
    Empty,
    /// An admin has paused the match already.
    #[error("the match is paused already")]
    Paused,
    /// The match is not paused.
    #[error("the match is not paused")]
    NotPaused,
    /// The match is waiting after an outage, and no player has reconnected.
    #[error("the match waits for its players, and none is back")]
    NobodyBack,
    /// The command has taken effect, but the match's journal can't be written.
    #[error("it is done, but the journal can't be written, so a restart of the host before then would undo it")]
    NotSaved,
}

/// The phase of a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bincode::Encode, bincode::Decode, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MatchPhase {
    /// It waits for players.
    Lobby,
    /// It has started. It may be paused, or wait for its players after a restart.
    Running,
    /// It is over, and waits for clients to receive the result.
    Ended,
}

impl MatchPhase {
    /// Its name in JSON and for people.
    pub fn name(self) -> &'static str {
        match self {
            Self::Lobby => "lobby",
            Self::Running => "running",
            Self::Ended => "ended",
        }
    }
}

/// A summary of a match's current state, for admins and listings.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MatchInfo {
    /// The match's phase.
    pub phase: MatchPhase,
    /// The last tick that the host has simulated.
    pub tick: Tick,
    /// The map's name.
    pub map_name: String,
    /// The status that the players see.
    pub status: Status,
    /// Further details of each seat.
    pub seats: Vec<SeatInfo>,
    /// The number of spectators.
    pub spectators: usize,
    /// Whether a password is needed to join or watch.
    pub has_password: bool,
    /// Whether the join URL is enough to watch.
    pub open_spectating: bool,
    /// The players, as the result will list them.
    pub players: Vec<PlayerInfo>,
    /// The organiser's own data, as JSON.
    pub metadata: Option<String>,
}

/// One seat of a [`MatchInfo`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SeatInfo {
    /// Its team.
    pub team: TeamId,
    /// Its player's connection.
    #[doc(hidden)]
    pub peer: Option<PeerId>,
    /// Whether anyone may take the seat.
    pub is_open: bool,
    /// Whether it is defeated, or has resigned.
    pub is_out: bool,
}

impl HostSession {
    /// Whether a room of the club opened the match.
    pub fn is_from_room(&self) -> bool {
        self.is_from_room
    }

    /// The match's phase.
    pub fn phase(&self) -> MatchPhase {
        match self.has_started {
            _ if self.has_ended() => MatchPhase::Ended,
            true => MatchPhase::Running,
            false => MatchPhase::Lobby,
        }
    }

    /// A summary of the match's current state.
    pub fn info(&self) -> MatchInfo {
        let seats = self.seats.iter().zip(&self.teams).map(|(seat, &team)| SeatInfo {
            team,
            peer: seat.peer_id,
            is_open: seat.assignment.owner == SeatOwner::Nobody,
            is_out: seat.out,
        });
        MatchInfo {
            phase: self.phase(),
            tick: self.tick(),
            map_name: self.map_name.clone(),
            status: self.status(),
            seats: seats.collect(),
            spectators: self.peers.values().filter(|peer| peer.player.is_none()).count(),
            has_password: self.password.is_some(),
            open_spectating: self.settings.open_spectating,
            players: self.player_infos(),
            metadata: self.metadata.clone(),
        }
    }

    /// The players, by seat. A seat that nobody has taken or named is called by its number.
    pub fn player_infos(&self) -> Vec<PlayerInfo> {
        let info = |player: PlayerId| {
            let assignment = &self.seats[player.index()].assignment;
            let name = match assignment.shown_name() {
                "" => self.distinct_name(player, &format!("player {player}")),
                name => name.to_owned(),
            };
            let team = self.teams[player.index()];
            let bot = matches!(assignment.owner, SeatOwner::Bot(_));
            PlayerInfo { player, name, team, bot, entrant: assignment.label.entrant.clone(), key: assignment.key }
        };
        self.players().map(info).collect()
    }

    /// Carries out an admin's command.
    pub fn execute(&mut self, now: Instant, command: AdminCommand) -> Result<(), AdminCommandError> {
        self.now = now;
        match command {
            _ if self.has_ended() => return Err(AdminCommandError::Over),
            AdminCommand::Announce(text) => match sanitize(&text, MAX_CHAT_CHARS) {
                text if text.is_empty() => return Err(AdminCommandError::Empty),
                text => self.note(None, NoteKind::Announced { text }),
            },
            AdminCommand::Pause(_) | AdminCommand::HandToBot(_) if !self.has_started => {
                return Err(AdminCommandError::NotStarted);
            }
            AdminCommand::Pause(_) if self.admin_pause.is_some() => return Err(AdminCommandError::Paused),
            AdminCommand::Pause(reason) => {
                // A player's budget must not run down meanwhile.
                self.unpause();
                let reason = self.admin_pause.insert(sanitize(&reason, MAX_CHAT_CHARS)).clone();
                self.note(None, NoteKind::AdminPaused { reason });
            }
            AdminCommand::Unpause if self.admin_pause.is_none() && self.pause.is_none() => {
                if !self.can_end_outage() {
                    return Err(if self.outage.is_some() {
                        AdminCommandError::NobodyBack
                    } else {
                        AdminCommandError::NotPaused
                    });
                }
                self.note(None, NoteKind::AdminUnpaused);
                self.end_outage();
            }
            AdminCommand::Unpause => {
                self.unpause();
                self.admin_pause = None;
                self.restart_clock();
                self.note(None, NoteKind::AdminUnpaused);
            }
            AdminCommand::HandToBot(player) if player.index() >= self.seats.len() => {
                return Err(AdminCommandError::NoSuchSeat(player));
            }
            AdminCommand::HandToBot(player) if !self.can_hand_to_bot(player) => {
                return Err(AdminCommandError::NoLeaver(player));
            }
            AdminCommand::HandToBot(player) => self.hand_to_bot(player),
            AdminCommand::Kick { player, reason, banned } => {
                self.kick(player, sanitize(&reason, MAX_CHAT_CHARS), banned)?
            }
        }
        Ok(())
    }

    /// The key that an admitted connection plays under: its seat's, or else the one that it has proven.
    pub fn key_of(&self, peer_id: PeerId) -> Option<PlayerKey> {
        let peer = self.peers.get(&peer_id)?;
        peer.player.and_then(|player| self.seats[player.index()].assignment.key).or(peer.key)
    }

    /// Whether a connection has been admitted to a seat.
    pub fn is_player(&self, peer_id: PeerId) -> bool {
        self.peers.get(&peer_id).is_some_and(|peer| peer.player.is_some())
    }

    /// Refuses a connection's chat from now on, or takes it again.
    pub fn set_muted(&mut self, peer_id: PeerId, is_muted: bool) {
        if let Some(peer) = self.peers.get_mut(&peer_id) {
            peer.is_muted = is_muted;
        }
    }

    /// Disconnects a peer that has been banned, and kicks its player if it has one.
    pub fn disconnect_banned(&mut self, now: Instant, peer_id: PeerId, reason: &str) {
        let kicked = match self.peers.get(&peer_id).and_then(|peer| peer.player) {
            Some(player) => {
                self.execute(now, AdminCommand::Kick { player, reason: reason.to_owned(), banned: true }).is_ok()
            }
            None => false,
        };
        if !kicked {
            self.disconnect(peer_id, DisconnectReason::kicked(reason));
        }
    }

    fn kick(&mut self, player: PlayerId, reason: String, banned: bool) -> Result<(), AdminCommandError> {
        let seat = self.seats.get(player.index()).ok_or(AdminCommandError::NoSuchSeat(player))?;
        let is_taken =
            matches!(seat.assignment.owner, SeatOwner::Token(_)) && (self.has_started || seat.peer_id.is_some());
        if !is_taken || seat.kicked {
            return Err(AdminCommandError::NobodyThere(player));
        }
        if let Some(peer) = self.peer_of(player).filter(|_| !self.has_started) {
            self.kicked_from_lobby.push_back((peer.key, peer.token));
            if self.kicked_from_lobby.len() > MAX_KICKED {
                self.kicked_from_lobby.pop_front();
            }
        }
        let disconnect_reason = DisconnectReason::kicked(&reason);
        self.note(Some(player), NoteKind::Kicked { reason, banned });
        self.remove_kicked(player, disconnect_reason);
        let assignment = &mut self.seats[player.index()].assignment;
        if !self.has_started && !assignment.name.is_empty() {
            // The next holder of the reserved seat's token may be somebody else.
            assignment.name.clear();
            assignment.key = None;
            self.publish_status();
        }
        Ok(())
    }

    /// Disconnects a kicked player. After the start, it can't come back.
    pub(super) fn remove_kicked(&mut self, player: PlayerId, reason: DisconnectReason) {
        self.seats[player.index()].kicked = self.has_started;
        if self.paused_by() == Some(player) {
            self.unpause();
        }
        if let Some(peer_id) = self.seats[player.index()].peer_id {
            self.disconnect(peer_id, reason);
        }
    }

    /// Offsets the turn clock from `reference` by `share` 65,536ths of a period.
    ///
    /// This keeps a host's matches from all stepping at once.
    pub fn stagger(&mut self, reference: Instant, share: u16) {
        self.phase_offset = Some((reference, share));
        if matches!(self.phase, SessionPhase::Running { .. }) {
            self.restart_clock();
        }
    }

    /// When the last turn that was sealed was due.
    pub fn last_due(&self) -> Instant {
        self.last_due
    }
}
