//! Publishing notes and the status: to players at once, and to spectators after their delay.

use std::collections::VecDeque;

use phalanx_lockstep::{Audience, Note, NoteKind, PlayerId, Tick};

use super::{HostAction, HostSession};
use crate::message::HostFrame;
use crate::{FeedStall, SpectatorFeed, Status, Transmit};

/// The capacity of the spectators' queue. Beyond it, the oldest frames are dropped.
const MAX_DELAYED_FRAMES: usize = 4096;

/// Queue of the notes and statuses that are held back from spectators until their delay has passed.
#[derive(Debug, Default)]
pub(super) struct SpectatorDelayQueue {
    delayed: VecDeque<(Tick, HostFrame)>,
    /// The last status that was released to spectators.
    pub(super) status: Status,
}

impl SpectatorDelayQueue {
    /// Holds back a note or a status until spectators reach `tick`.
    pub(super) fn push(&mut self, tick: Tick, frame: HostFrame) {
        if self.delayed.len() >= MAX_DELAYED_FRAMES {
            self.delayed.pop_front();
        }
        self.delayed.push_back((tick, frame));
    }
}

impl HostSession {
    /// The current state of the seats and the clock.
    pub fn status(&self) -> Status {
        let seats =
            self.players().map(|player| self.seats[player.index()].status(player, self.peer_of(player))).collect();
        let outage = self.outage_status();
        let waiting =
            outage.as_ref().map(|outage| format!("it waits for {} after an outage", PlayerId::list(&outage.missing)));
        Status {
            seats,
            paused_by: self.paused_by(),
            pause_ends_in_ms: self.pause_ends().map(|ends| ends.saturating_duration_since(self.now).as_millis() as u32),
            held: self.pause_reason().cloned().or(waiting),
            outage,
            feed: None,
            vote: self.vote_status(),
        }
    }

    /// Why the clock of a running match is stopped, if it is.
    pub(super) fn feed_stall(&self) -> Option<FeedStall> {
        match () {
            () if self.has_ended() => None,
            () if self.pause_reason().is_some() => Some(FeedStall::HostPause),
            () if self.outage.is_some() => Some(FeedStall::Outage),
            () => self.pause.map(|_| FeedStall::PlayerPause),
        }
    }

    /// Publishes a note at the current tick.
    pub(super) fn note(&mut self, player: Option<PlayerId>, kind: NoteKind) {
        self.publish(Note { tick: self.tick(), player, kind });
    }

    /// Sends a note to the log, the journal and the clients, as far as each may have it.
    pub(super) fn publish(&mut self, note: Note) {
        let is_team_chat = matches!(note.kind, NoteKind::Chat { audience: Audience::Team, .. });
        let action = if is_team_chat && !self.settings.records_team_chat {
            HostAction::LogNote
        } else {
            HostAction::LogAndRecordNote
        };
        self.actions.push_back(action(note.clone()));
        match (&note.kind, note.player) {
            (NoteKind::Chat { audience: Audience::Team, .. }, Some(speaker)) => {
                let team = self.teams[speaker.index()];
                let frame = Transmit::frame(&HostFrame::Note(note));
                let teammates = self.seats.iter().zip(&self.teams).filter(|(_, theirs)| **theirs == team);
                let peer_ids: Vec<_> = teammates.filter_map(|(seat, _)| seat.peer_id).collect();
                for peer_id in peer_ids {
                    self.send(peer_id, frame.clone());
                }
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

    /// Sends spectators the queued frames whose delay has passed, and any change in their feed.
    pub(super) fn release_to_spectators(&mut self) {
        let feed = Some(SpectatorFeed { delay_s: self.settings.spectator_delay_s, stall: self.feed_stall() });
        let mut is_feed_sent = self.spectator_queue.status.feed == feed;
        self.spectator_queue.status.feed = feed;
        let delayed_turns = self.history.spectator_turns();
        while let Some((_, frame)) =
            self.spectator_queue.delayed.pop_front_if(|(tick, _)| u64::from(tick.0) <= delayed_turns)
        {
            is_feed_sent |= matches!(frame, HostFrame::Status(_));
            self.send_to_spectators(frame);
        }
        if !is_feed_sent {
            self.send_to_spectators(HostFrame::Status(self.spectator_queue.status.clone()));
        }
        if self.visible_turns(None) > delayed_turns {
            self.send_to_spectators(HostFrame::HoldUntil(Tick(delayed_turns as u32)));
            while let Some((tick, frame)) = self.spectator_queue.delayed.pop_front() {
                self.send_to_spectators(HostFrame::HoldUntil(tick));
                self.send_to_spectators(frame);
            }
        }
    }

    fn send_to_spectators(&mut self, mut frame: HostFrame) {
        if let HostFrame::Status(status) = &mut frame {
            status.feed = self.spectator_queue.status.feed;
            self.spectator_queue.status.clone_from(status);
        }
        let transmit = Transmit::frame(&frame);
        let players = self.seats.iter().filter(|seat| seat.peer_id.is_some()).count();
        for peer_id in self.peer_ids().into_iter().skip(players) {
            self.send(peer_id, transmit.clone());
        }
    }

    /// Sends a frame to the players now, and queues it for spectators.
    fn broadcast(&mut self, frame: HostFrame) {
        let transmit = Transmit::frame(&frame);
        for player in self.players() {
            if let Some(peer_id) = self.seats[player.index()].peer_id {
                self.send(peer_id, transmit.clone());
            }
        }
        self.spectator_queue.push(self.tick(), frame);
        self.release_to_spectators();
    }
}
