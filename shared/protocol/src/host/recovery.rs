//! Recovery of a session from its journal.

use std::time::Duration;

use phalanx_lockstep::codec::{self, DecodeError};
use phalanx_lockstep::text::sanitize;
use phalanx_lockstep::{
    Audience, Compressed, MatchEnd, MatchSetup, Note, NoteKind, PlayerId, Refusal, StateHash, Tick, Turn, VoteKind,
};
use web_time::Instant;

use super::{HostAction, HostPace, HostSession, MatchManifest, setup_frame};
use crate::limits::{MAX_CHAT_CHARS, MAX_NAME_CHARS};
use crate::message::{HostFrame, MAX_COMMANDS, SetupId, TurnChainHash};
use crate::{CommandTally, Status};

/// Memory limit for decoding a snapshot's session state. It has room for every seat's refusals, at their limit.
const SESSION_STATE_MEMORY_BYTES: usize = 128 << 20;

/// Builder of a [`HostSession`] from a journal: after a restart, or for a takeover from another match's replay.
///
/// Give it every record of the journal in order. Then simulate the turns since the last snapshot, telling it of each.
#[derive(Debug)]
pub struct SessionRecovery {
    session: HostSession,
    /// The player whose pause has no end in the journal, and the milliseconds that it is known to have lasted.
    pause: Option<(PlayerId, u32)>,
    /// The last note of a takeover. It comes before the turns, and the match starts with the snapshot of its tick.
    takeover: Option<Note>,
    /// By seat, the tick at which a player who is no longer connected was last heard.
    silent_from: Vec<Option<Tick>>,
}

impl SessionRecovery {
    /// Starts from the manifest that [`HostAction::Start`](crate::HostAction::Start) gave.
    pub fn new(setup: &MatchSetup, manifest: MatchManifest, pace: HostPace, now: Instant) -> Self {
        let session = HostSession { has_started: true, ..HostSession::empty(setup, manifest, pace, now) };
        let mut recovery = Self { session, pause: None, takeover: None, silent_from: vec![None; setup.players()] };
        recovery.session.spectator_queue.status = recovery.past_status();
        recovery
    }

    /// The encoded session state for a snapshot before which no seat has given a command.
    pub fn empty_session_state(players: usize) -> Vec<u8> {
        codec::encode(&(vec![CommandTally::default(); players], 0u64))
    }

    /// Adds the next turn, with the hash of the state before it.
    pub fn turn(&mut self, hash: StateHash, turn: &Turn) {
        self.session.history.push_hash(hash);
        self.session.history.push_turn(turn.inputs.clone());
    }

    /// Applies a note. This restores spent pauses, admins' pauses and kicks, replacement bots and late joiners' names.
    ///
    /// Spectators get it and the status after it when they reach its tick, as they would have from the earlier host.
    pub fn note(&mut self, note: &Note) {
        self.apply_note(note);
        let was_withheld = matches!(
            note.kind,
            NoteKind::Chat { audience: Audience::Team, .. } | NoteKind::StillPaused { .. } | NoteKind::TakenOver { .. }
        );
        if !was_withheld {
            let tick = Tick(self.session.history.turns.end() as u32);
            for frame in [HostFrame::Status(self.past_status()), HostFrame::Note(note.clone())] {
                self.session.spectator_queue.push(tick, frame);
            }
            self.session.release_to_spectators();
        }
    }

    /// The status as of the records so far, in which those who were connected then are connected.
    fn past_status(&self) -> Status {
        let mut status = self.session.status();
        for ((shown, seat), silent_from) in status.seats.iter_mut().zip(&self.session.seats).zip(&self.silent_from) {
            shown.connected = seat.has_come() && !seat.kicked && silent_from.is_none();
        }
        status
    }

    fn apply_note(&mut self, note: &Note) {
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
                seat.pauses_left = seat.pauses_left.saturating_sub(1);
                self.pause = Some((player, 0));
            }
            NoteKind::StillPaused { lasted_ms } => self.pause = Some((player, lasted_ms)),
            NoteKind::Unpaused { lasted_ms } => {
                seat.pause_left = seat.pause_left.saturating_sub(Duration::from_millis(lasted_ms.into()));
                self.pause = None;
            }
            NoteKind::Kicked { .. } | NoteKind::VoteEnded { vote: VoteKind::Kick, passed: true } => seat.kicked = true,
            NoteKind::Identified { key } => seat.assignment.key = Some(key),
            NoteKind::BotTookOver => seat.bot_controlled = true,
            NoteKind::Joined { ref name } => {
                seat.assignment.name = sanitize(name, MAX_NAME_CHARS);
                seat.bot_controlled = false;
            }
            NoteKind::Rejoined => seat.bot_controlled = false,
            _ => {}
        }
    }

    /// Adds a snapshot of the state after the turns so far, with its [session state](crate::HostAction::TakeSnapshot).
    pub fn snapshot(&mut self, state: Compressed, session_state: &[u8]) -> Result<(), DecodeError> {
        let session = &mut self.session;
        let (tallies, bot_commands_applied) =
            codec::decode_large::<(Vec<CommandTally>, u64), SESSION_STATE_MEMORY_BYTES>(session_state)?;
        let is_valid = |tally: &CommandTally| tally.applied <= tally.settled && tally.settled <= MAX_COMMANDS;
        if tallies.len() != session.seats.len() || !tallies.iter().all(is_valid) || bot_commands_applied > MAX_COMMANDS
        {
            return Err(DecodeError::Malformed("a session state out of range".to_owned()));
        }
        let tick = Tick(session.history.turns.end() as u32);
        for (seat, tally) in session.seats.iter_mut().zip(&tallies) {
            seat.restore_tally(tick, tally);
        }
        if self.takeover.as_ref().is_some_and(|note| note.tick == tick) {
            session.history.mark_takeover();
        }
        session.history.push_snapshot(tick, Some(state), tallies);
        session.last_journal_snapshot = tick;
        session.bot_commands_applied = bot_commands_applied;
        Ok(())
    }

    /// Changes to a later version's setup. Its first [snapshot](Self::snapshot) has to follow.
    pub fn upgrade(&mut self, setup: &MatchSetup) {
        let session = &mut self.session;
        session.build.version = setup.version;
        session.setup_id = SetupId::of(setup);
        session.setup_frame = setup_frame(session.setup_id, setup);
        session.history.mark_upgrade(TurnChainHash::of_setup(session.setup_id));
    }

    /// The encoded session state for a snapshot after the turns that have been simulated.
    pub fn session_state(&self) -> Vec<u8> {
        self.session.encode_session_state(&self.session.tallies())
    }

    /// Records the results of simulating a turn after the last snapshot.
    pub fn simulated(&mut self, turn: &Turn, refusals: &[Refusal]) {
        self.session.record_turn_results(turn, refusals);
    }

    /// Builds the lobby of a match that takes over at the state with this hash. The last record must be its snapshot.
    pub fn into_lobby(self, hash: StateHash, defeated: &[PlayerId]) -> HostSession {
        let mut session = HostSession { has_started: false, ..self.session };
        session.history.push_hash(hash);
        for player in defeated {
            session.seats[player.index()].out = true;
        }
        if let Some(note) = self.takeover {
            session.actions.push_back(HostAction::LogAndRecordNote(note));
        }
        session.publish_status();
        session
    }

    /// Builds the session, at the state with this hash.
    ///
    /// Unless the journal has an `end`, the session waits for its players as after any outage.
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
        let unpaused = self.pause.map(unpause);
        if let Some(note) = &unpaused {
            self.apply_note(note);
        }
        let mut session = HostSession { now, is_resumed: true, ..self.session };
        for (seat, silent_from) in session.seats.iter_mut().zip(self.silent_from) {
            seat.liveness.heard_tick = seat.has_come().then(|| silent_from.unwrap_or(tick));
        }
        session.last_heard_tick =
            session.seats.iter().filter_map(|seat| seat.liveness.heard_tick).max().unwrap_or(tick);
        session.history.push_hash(hash);
        for player in defeated {
            session.seats[player.index()].out = true;
        }
        match end {
            Some(end) => session.end(now, end),
            None => {
                session.note(None, NoteKind::Resumed);
                if let Some(note) = unpaused {
                    session.publish(note);
                }
            }
        }
        session.publish_status();
        session
    }
}
