//! Bringing a session back from its journal.

use std::time::Duration;

use phalanx_lockstep::codec::{self, DecodeError};
use phalanx_lockstep::text::sanitize;
use phalanx_lockstep::{Compressed, MatchEnd, MatchSetup, Note, NoteKind, PlayerId, Refusal, StateHash, Tick, Turn};
use web_time::Instant;

use super::{HostAction, HostPace, HostSession, MatchManifest, SeatOwner};
use crate::CommandTally;
use crate::limits::{MAX_CHAT_CHARS, MAX_NAME_CHARS};
use crate::message::MAX_COMMANDS;

/// Every seat's refusals, at their limit.
const LEDGER_MEMORY_BYTES: usize = 128 << 20;

/// A match that an earlier host started, or one that takes over from another's replay.
///
/// Give it every record of the journal in order. Then simulate the turns since the last snapshot, telling it of each.
#[derive(Debug)]
pub struct SessionRecovery {
    session: HostSession,
    /// Whose pause has no end on record, and for how many milliseconds it is known to have lasted.
    pause: Option<(PlayerId, u32)>,
    /// The last note of a takeover. It comes before the turns, and the match starts with the snapshot of its tick.
    takeover: Option<Note>,
    /// By seat, the tick at which a player who is no longer connected was last heard.
    silent_from: Vec<Option<Tick>>,
}

impl SessionRecovery {
    /// Starts from the manifest that [`HostAction::Start`](crate::HostAction::Start) gave.
    pub fn new(setup: &MatchSetup, manifest: MatchManifest, pace: HostPace, now: Instant) -> Self {
        let mut session = HostSession { committed: true, ..HostSession::blank(setup, manifest, pace, now) };
        // That of the start. The present one has to wait out the spectators' delay.
        session.gallery.status = session.status();
        Self { session, pause: None, takeover: None, silent_from: vec![None; setup.players()] }
    }

    /// The ledger of a snapshot before which these seats have given no command.
    pub fn blank_ledger(players: usize) -> Vec<u8> {
        codec::encode(&(vec![CommandTally::default(); players], 0u64))
    }

    /// The next turn, with the hash of the state before it.
    pub fn turn(&mut self, hash: StateHash, turn: &Turn) {
        self.session.history.keep_hash(hash);
        self.session.history.keep_turn(turn.inputs.clone());
    }

    /// A note. Pauses stay spent, what an admin did stands, a bot that stood in goes on, and a player who came late keeps its name.
    pub fn note(&mut self, note: &Note) {
        match &note.kind {
            NoteKind::TakenOver { .. } => self.takeover = Some(note.clone()),
            NoteKind::AdminPaused { reason } => self.session.admin_pause = Some(sanitize(reason, MAX_CHAT_CHARS)),
            NoteKind::AdminUnpaused => self.session.admin_pause = None,
            NoteKind::Resumed => {
                for silent_from in &mut self.silent_from {
                    silent_from.get_or_insert(note.tick);
                }
            }
            _ => {}
        }
        let Some(player) = note.player else { return };
        let Some(seat) = self.session.seats.get_mut(player.index()) else { return };
        match note.kind {
            NoteKind::Left { silent_from } => self.silent_from[player.index()] = Some(silent_from),
            NoteKind::Joined { .. } | NoteKind::Rejoined => self.silent_from[player.index()] = None,
            _ => {}
        }
        match note.kind {
            NoteKind::Paused => {
                (seat.pauses_left, self.pause) = (seat.pauses_left.saturating_sub(1), Some((player, 0)))
            }
            NoteKind::StillPaused { lasted_ms } => self.pause = Some((player, lasted_ms)),
            NoteKind::Unpaused { lasted_ms } => {
                seat.pause_left = seat.pause_left.saturating_sub(Duration::from_millis(lasted_ms.into()));
                self.pause = None;
            }
            NoteKind::Kicked { .. } => seat.kicked = true,
            NoteKind::BotTookOver => seat.proxied = true,
            NoteKind::Joined { ref name } => {
                (seat.assignment.name, seat.proxied) = (sanitize(name, MAX_NAME_CHARS), false)
            }
            NoteKind::Rejoined => seat.proxied = false,
            _ => {}
        }
    }

    /// A snapshot of the state after the turns so far, with its [ledger](crate::HostAction::TakeSnapshot).
    pub fn snapshot(&mut self, state: Compressed, session_state: &[u8]) -> Result<(), DecodeError> {
        let session = &mut self.session;
        let (tallies, orders_applied) =
            codec::decode_large::<(Vec<CommandTally>, u64), LEDGER_MEMORY_BYTES>(session_state)?;
        let is_sound = |tally: &CommandTally| tally.applied <= tally.settled && tally.settled <= MAX_COMMANDS;
        if tallies.len() != session.seats.len() || !tallies.iter().all(is_sound) || orders_applied > MAX_COMMANDS {
            return Err(DecodeError::Malformed("a ledger out of range".to_owned()));
        }
        let tick = Tick(session.history.turns.end() as u32);
        session.seats.iter_mut().zip(&tallies).for_each(|(seat, tally)| seat.recall(tick, tally));
        if self.takeover.as_ref().is_some_and(|note| note.tick == tick) {
            session.history.start_here();
        }
        session.history.keep_snapshot(tick, Some(state), tallies);
        (session.last_kept, session.orders_applied) = (tick, orders_applied);
        Ok(())
    }

    /// What the simulation refused of a turn after the last snapshot.
    pub fn simulated(&mut self, turn: &Turn, refusals: &[Refusal]) {
        self.session.settle(turn, refusals);
    }

    /// The lobby of a match that takes over here, at the state with this hash. The last record was its snapshot.
    pub fn into_lobby(self, hash: StateHash, defeated: &[PlayerId]) -> HostSession {
        let mut session = HostSession { committed: false, ..self.session };
        session.history.keep_hash(hash);
        defeated.iter().for_each(|player| session.seats[player.index()].out = true);
        session.actions.extend(self.takeover.map(HostAction::Note));
        session.publish_status();
        session
    }

    /// The session, at the state with this hash. Unless the journal has an `end`, it waits for its players as after any outage.
    pub fn finish(
        mut self,
        now: Instant,
        hash: StateHash,
        defeated: &[PlayerId],
        end: Option<MatchEnd>,
    ) -> HostSession {
        // The restart ends a running pause.
        let tick = Tick(self.session.history.turns.end() as u32);
        let unpause = |(player, lasted_ms)| Note { tick, player: Some(player), kind: NoteKind::Unpaused { lasted_ms } };
        let unpaused = self.pause.map(unpause).inspect(|note| self.note(note));
        let mut session = HostSession { now, is_resumed: true, ..self.session };
        for (seat, silent_from) in session.seats.iter_mut().zip(self.silent_from) {
            let has_come = matches!(seat.assignment.owner, SeatOwner::Token(_)) && !seat.assignment.name.is_empty();
            seat.presence.heard_tick = has_come.then(|| silent_from.unwrap_or(tick));
        }
        session.last_heard_tick =
            session.seats.iter().filter_map(|seat| seat.presence.heard_tick).max().unwrap_or(tick);
        session.history.keep_hash(hash);
        defeated.iter().for_each(|player| session.seats[player.index()].out = true);
        match end {
            Some(end) => session.end(now, end),
            None => {
                session.note(None, NoteKind::Resumed);
                unpaused.into_iter().for_each(|note| session.publish(note));
            }
        }
        session.publish_status();
        session
    }
}
