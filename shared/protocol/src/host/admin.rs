//! What an admin can do to a match, and learn of it.

use phalanx_lockstep::text::sanitize;
use phalanx_lockstep::{NoteKind, PlayerId, PlayerInfo, TeamId, Tick};
use web_time::Instant;

use super::{HostSession, PeerId, Phase, SeatOwner};
use crate::limits::MAX_CHAT_CHARS;
use crate::{DisconnectReason, Status};

/// An admin's word. Each leaves a [note](NoteKind) in the replay. Texts are cut to the length of a line of chat.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AdminCommand {
    /// Tell everyone this.
    Announce(String),
    /// Stop the clock for this reason, without a time limit and beyond a restart of the host.
    Pause(String),
    /// End an admin's pause, and any player's. If there is neither, go on without those who are missing after an outage.
    Unpause,
    /// Send a player away. In a lobby that frees an open seat. After the start, the seat is treated as overdue for good.
    Kick {
        /// Whom.
        player: PlayerId,
        /// Why. The player is told.
        reason: String,
        /// Whether the driver bans its address too.
        banned: bool,
    },
}

/// Why a [`AdminCommand`] was not carried out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AdminCommandError {
    /// It has ended.
    #[error("the match is over")]
    Over,
    /// It is in its lobby.
    #[error("the match has not started")]
    NotStarted,
    /// The seat does not exist.
    #[error("the match has no seat {0}")]
    NoSuchSeat(PlayerId),
    /// The seat is open, a bot's, or its player has been kicked.
    #[error("seat {0} has no player to send away")]
    NobodyThere(PlayerId),
    /// There is nothing to say.
    #[error("the text is empty")]
    Empty,
    /// An admin has paused it already.
    #[error("the match is paused already")]
    Paused,
    /// Nobody has paused it.
    #[error("the match is not paused")]
    NotPaused,
    /// It waits after an outage, and has no player to go on with.
    #[error("the match waits for its players, and none is back")]
    NobodyBack,
}

/// How far a match has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bincode::Encode, bincode::Decode)]
#[non_exhaustive]
pub enum MatchPhase {
    /// It waits for players.
    Lobby,
    /// It has started. It may be paused, or wait for its players after a restart.
    Running,
    /// It is over, and waits for clients to hear so.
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

/// How a match stands.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MatchInfo {
    /// How far it has come.
    pub progress: MatchPhase,
    /// The last tick that the host has simulated.
    pub tick: Tick,
    /// The map's name.
    pub map_name: String,
    /// What the players are told.
    pub status: Status,
    /// What else is known of each seat.
    pub seats: Vec<SeatInfo>,
    /// How many watch.
    pub spectators: usize,
    /// Whether it takes a password to join or watch.
    pub has_password: bool,
    /// Whether the join URL is enough to watch.
    pub open_spectating: bool,
    /// Who plays, as the result will say it.
    pub players: Vec<PlayerInfo>,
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
    /// Whether the first comer gets it.
    pub is_open: bool,
    /// Whether it is defeated, or has resigned.
    pub is_out: bool,
}

impl HostSession {
    /// How far the match has come.
    pub fn progress(&self) -> MatchPhase {
        match self.committed {
            _ if self.has_ended() => MatchPhase::Ended,
            true => MatchPhase::Running,
            false => MatchPhase::Lobby,
        }
    }

    /// How the match stands.
    pub fn info(&self) -> MatchInfo {
        let seats = self.seats.iter().zip(&self.teams).map(|(seat, &team)| SeatInfo {
            team,
            peer: seat.peer,
            is_open: seat.assignment.owner == SeatOwner::Nobody,
            is_out: seat.out,
        });
        MatchInfo {
            progress: self.progress(),
            tick: self.tick(),
            map_name: self.map_name.clone(),
            status: self.status(),
            seats: seats.collect(),
            spectators: self.links.values().filter(|link| link.player.is_none()).count(),
            has_password: self.password.is_some(),
            open_spectating: self.settings.open_spectating,
            players: self.player_infos(),
        }
    }

    /// Who plays, by seat. A seat that nobody has taken or named is called by its number.
    pub fn player_infos(&self) -> Vec<PlayerInfo> {
        let info = |player: PlayerId| {
            let assignment = &self.seats[player.index()].assignment;
            let name = match assignment.shown_name() {
                "" => self.distinct_name(player, &format!("player {player}")),
                name => name.to_owned(),
            };
            let (team, bot) = (self.teams[player.index()], matches!(assignment.owner, SeatOwner::Bot(_)));
            PlayerInfo { player, name, team, bot, entrant: assignment.label.entrant.clone() }
        };
        self.players().map(info).collect()
    }

    /// Does what an admin says.
    pub fn execute(&mut self, now: Instant, command: AdminCommand) -> Result<(), AdminCommandError> {
        self.now = now;
        match command {
            _ if self.has_ended() => return Err(AdminCommandError::Over),
            AdminCommand::Announce(text) => match sanitize(&text, MAX_CHAT_CHARS) {
                text if text.is_empty() => return Err(AdminCommandError::Empty),
                text => self.note(None, NoteKind::Announced { text }),
            },
            AdminCommand::Pause(_) if !self.committed => return Err(AdminCommandError::NotStarted),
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
            AdminCommand::Kick { player, reason, banned } => {
                self.kick(player, sanitize(&reason, MAX_CHAT_CHARS), banned)?
            }
        }
        Ok(())
    }

    /// Sends away a connection from an address that has been banned, and kicks its player if it has one.
    pub fn expel(&mut self, now: Instant, peer: PeerId, reason: &str) {
        let player = self.links.get(&peer).and_then(|link| link.player);
        let kick = |player| self.execute(now, AdminCommand::Kick { player, reason: reason.to_owned(), banned: true });
        if player.map(kick).is_none_or(|kicked| kicked.is_err()) {
            self.dismiss(peer, DisconnectReason::kicked(reason));
        }
    }

    fn kick(&mut self, player: PlayerId, reason: String, banned: bool) -> Result<(), AdminCommandError> {
        let seat = self.seats.get_mut(player.index()).ok_or(AdminCommandError::NoSuchSeat(player))?;
        let is_taken = matches!(seat.assignment.owner, SeatOwner::Token(_)) && (self.committed || seat.peer.is_some());
        if !is_taken || seat.kicked {
            return Err(AdminCommandError::NobodyThere(player));
        }
        seat.kicked = self.committed;
        let (peer, dismissal) = (seat.peer, DisconnectReason::kicked(&reason));
        if self.pauser() == Some(player) {
            self.unpause();
        }
        self.note(Some(player), NoteKind::Kicked { reason, banned });
        peer.into_iter().for_each(|peer| self.dismiss(peer, dismissal.clone()));
        Ok(())
    }

    /// Has the turns fall due this share of their period after `epoch`, so that a host's matches don't all step at once.
    pub fn stagger(&mut self, epoch: Instant, share: u16) {
        self.beat = Some((epoch, share));
        if matches!(self.phase, Phase::Running { .. }) {
            self.restart_clock();
        }
    }

    /// When the last turn that was sealed was due.
    pub fn last_due(&self) -> Instant {
        self.last_due
    }
}
