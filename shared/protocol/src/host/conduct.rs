//! Pauses, chat, surrender and absence, and telling everyone about them.

use std::collections::VecDeque;
use std::time::Duration;

use phalanx_lockstep::text::sanitize;
use phalanx_lockstep::{Audience, DisconnectPolicy, Note, NoteKind, PlayerId, Tick};
use web_time::Instant;

use super::seat::Seat;
use super::{HostAction, HostSession, Phase};
use crate::limits::MAX_CHAT_CHARS;
use crate::message::HostFrame;
use crate::{Request, Status, Transmit};

/// Spectators miss the oldest news beyond this much.
const MAX_DELAYED_FRAMES: usize = 4096;

/// How often the journal is told that a pause goes on. A crash refunds no more than this.
const PAUSE_RECORD_INTERVAL: Duration = Duration::from_secs(1);

/// A player's pause that is running.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pause {
    player: PlayerId,
    since: Instant,
    /// When the journal is next told of it.
    record_at: Instant,
}

impl Pause {
    /// Takes time off the pause that is not to cost its player anything.
    pub(super) fn postpone(&mut self, time: Duration) {
        self.since += time;
        self.record_at += time;
    }
}

/// The news that spectators have yet to hear.
#[derive(Debug, Default)]
pub(super) struct Gallery {
    delayed: VecDeque<(Tick, HostFrame)>,
    /// The last status that they have heard.
    pub(super) status: Status,
}

impl HostSession {
    /// Stops the clock for a reason of the host's own, until it is [released](Self::release).
    pub fn hold(&mut self, now: Instant, reason: &str) {
        self.now = now;
        if self.held.replace(reason.to_owned()).is_none() {
            self.note(None, NoteKind::HostPaused { reason: reason.to_owned() });
        }
    }

    /// Ends a [hold](Self::hold).
    pub fn release(&mut self, now: Instant) {
        self.now = now;
        if self.held.take().is_some() {
            self.restart_clock();
            self.note(None, NoteKind::HostResumed);
            self.await_players_lost_in_hold();
        }
    }

    /// Who is at the table, and whether the clock runs.
    pub fn status(&self) -> Status {
        let seats = self.seats.iter().map(Seat::status).collect();
        let outage = self.outage_status();
        let waiting =
            outage.as_ref().map(|outage| format!("it waits for {} after an outage", PlayerId::list(&outage.missing)));
        Status { seats, paused_by: self.pauser(), held: self.hindrance().cloned().or(waiting), outage }
    }

    /// Why the host or an admin has stopped the clock.
    pub(super) fn hindrance(&self) -> Option<&String> {
        self.held.as_ref().or(self.admin_pause.as_ref())
    }

    /// Does what a player asks, or says why not.
    pub(super) fn grant(&mut self, player: PlayerId, request: Request) -> Result<(), &'static str> {
        let running = matches!(self.phase, Phase::Running { .. });
        let (pauser, is_held) = (self.pauser(), self.hindrance().is_some() || self.outage.is_some());
        let seat = &mut self.seats[player.index()];
        match request {
            Request::Pause if !running => return Err("the match is not running"),
            Request::Pause if seat.out || seat.resignation.is_some() => return Err("a player who is out can't pause"),
            Request::Pause if pauser.is_some() || is_held => return Err("the match is paused already"),
            Request::Pause if seat.pauses_left == 0 || seat.pause_left.is_zero() => {
                return Err("your pauses are used up");
            }
            Request::Pause => {
                seat.pauses_left -= 1;
                self.pause = Some(Pause { player, since: self.now, record_at: self.now + PAUSE_RECORD_INTERVAL });
                self.note(Some(player), NoteKind::Paused);
            }
            Request::Unpause if pauser != Some(player) => return Err("you have not paused the match"),
            Request::Unpause => self.unpause(),
            Request::Surrender | Request::BotFailed(_) if !self.committed => return Err("the match is not running"),
            Request::Surrender => self.resign(player, NoteKind::Surrendered),
            Request::BotFailed(reason) => {
                self.resign(player, NoteKind::BotFailed { reason: sanitize(&reason, MAX_CHAT_CHARS) });
            }
            Request::Continue => self.agree_to_continue(player)?,
            Request::Chat(..) if !seat.chat.take(1, self.now) => return Err("you are chatting too fast"),
            Request::Chat(audience, text) => match sanitize(&text, MAX_CHAT_CHARS) {
                text if text.is_empty() => return Err("the line is empty"),
                text => self.note(Some(player), NoteKind::Chat { audience, text }),
            },
        }
        Ok(())
    }

    fn resign(&mut self, player: PlayerId, cause: NoteKind) {
        self.seats[player.index()].resignation.get_or_insert(cause);
        if self.pauser() == Some(player) {
            self.unpause();
        }
    }

    /// Applies a surrender or the grace period to a seat. True if it resigns in the turn that is being sealed.
    pub(super) fn resigns_now(&mut self, player: PlayerId, has_waiting_commands: bool) -> bool {
        let grace_ticks = self.settings.grace_s * self.tick_rate;
        let seat = &mut self.seats[player.index()];
        // Only ticks in which some player was heard count, since in the others the host may have been cut off.
        let is_past_grace = |since: Tick| self.last_heard_tick.0 >= since.0 + grace_ticks;
        let stayed_away = self.outage.is_none() && seat.absent_since.is_some_and(is_past_grace);
        let overdue = !seat.proxied && (stayed_away || seat.kicked);
        let kind = match (&seat.resignation, self.settings.disconnect_policy) {
            _ if seat.out => return false,
            (Some(cause), _) if !has_waiting_commands => cause.clone(),
            (_, DisconnectPolicy::Forfeit) if overdue => NoteKind::Forfeited,
            (_, DisconnectPolicy::Bot) if overdue => {
                seat.proxied = true;
                self.actions.push_back(HostAction::SetBot(player, Some(self.settings.replacement_bot.clone())));
                self.note(Some(player), NoteKind::BotTookOver);
                return false;
            }
            _ => return false,
        };
        seat.out = true;
        self.note(Some(player), kind);
        true
    }

    pub(super) fn pauser(&self) -> Option<PlayerId> {
        self.pause.map(|pause| pause.player)
    }

    pub(super) fn pause_ends(&self) -> Option<Instant> {
        let pause = self.pause.filter(|_| self.outage.is_none());
        pause.map(|Pause { player, since, .. }| since + self.seats[player.index()].pause_left)
    }

    /// Ends a pause whose budget is used up, or puts on record how long it has lasted.
    pub(super) fn tend_pause(&mut self) {
        if self.outage.is_some() {
            return;
        }
        if self.pause_ends().is_some_and(|ends| self.now >= ends) {
            self.unpause();
        }
        let (now, tick) = (self.now, self.tick());
        if let Some(pause) = self.pause.as_mut().filter(|pause| now >= pause.record_at) {
            pause.record_at += PAUSE_RECORD_INTERVAL;
            let kind = NoteKind::StillPaused { lasted_ms: (now - pause.since).as_millis() as u32 };
            self.actions.push_back(HostAction::Record(Note { tick, player: Some(pause.player), kind }));
        }
    }

    pub(super) fn note(&mut self, player: Option<PlayerId>, kind: NoteKind) {
        self.publish(Note { tick: self.tick(), player, kind });
    }

    /// Tells the journal, and those who may hear it.
    pub(super) fn publish(&mut self, note: Note) {
        let is_team_chat = matches!(note.kind, NoteKind::Chat { audience: Audience::Team, .. });
        let action = if is_team_chat && !self.settings.records_team_chat { HostAction::Log } else { HostAction::Note };
        self.actions.push_back(action(note.clone()));
        match (&note.kind, note.player) {
            (NoteKind::Chat { audience: Audience::Team, .. }, Some(speaker)) => {
                let (team, frame) = (self.teams[speaker.index()], Transmit::frame(&HostFrame::Note(note)));
                let mates = self.seats.iter().zip(&self.teams).filter(|(_, theirs)| **theirs == team);
                let peers: Vec<_> = mates.filter_map(|(seat, _)| seat.peer).collect();
                peers.into_iter().for_each(|peer| self.send(peer, frame.clone()));
            }
            (NoteKind::Chat { .. } | NoteKind::Desynced | NoteKind::Repaired, _) => {
                self.broadcast(HostFrame::Note(note));
            }
            _ => {
                self.publish_status();
                self.broadcast(HostFrame::Note(note));
            }
        }
    }

    pub(super) fn publish_status(&mut self) {
        self.broadcast(HostFrame::Status(self.status()));
    }

    /// Tells the spectators what has become old enough.
    pub(super) fn release_to_gallery(&mut self) {
        let visible = self.visible_turns(None);
        while let Some((_, frame)) = self.gallery.delayed.pop_front_if(|(tick, _)| u64::from(tick.0) <= visible) {
            let transmit = Transmit::frame(&frame);
            if let HostFrame::Status(status) = frame {
                self.gallery.status = status;
            }
            let players = self.seats.iter().filter(|seat| seat.peer.is_some()).count();
            self.peers().into_iter().skip(players).for_each(|peer| self.send(peer, transmit.clone()));
        }
    }

    fn broadcast(&mut self, frame: HostFrame) {
        let transmit = Transmit::frame(&frame);
        for player in self.players() {
            self.seats[player.index()].peer.inspect(|&peer| self.send(peer, transmit.clone()));
        }
        if self.gallery.delayed.len() >= MAX_DELAYED_FRAMES {
            self.gallery.delayed.pop_front();
        }
        self.gallery.delayed.push_back((self.tick(), frame));
        self.release_to_gallery();
    }

    pub(super) fn unpause(&mut self) {
        let Some(Pause { player, since, .. }) = self.pause.take() else { return };
        let seat = &mut self.seats[player.index()];
        let until = self.outage.as_ref().map_or(self.now, |outage| outage.since);
        let lasted = until.saturating_duration_since(since).min(seat.pause_left);
        seat.pause_left -= lasted;
        self.restart_clock();
        self.note(Some(player), NoteKind::Unpaused { lasted_ms: lasted.as_millis() as u32 });
    }

    /// Time that stood still is not made good.
    pub(super) fn restart_clock(&mut self) {
        let restarted = self.new_clock();
        if let Phase::Running { clock, .. } = &mut self.phase {
            *clock = restarted;
        }
    }
}
