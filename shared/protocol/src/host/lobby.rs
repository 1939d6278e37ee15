//! Waiting for the players, and starting the match.

use phalanx_lockstep::OutageCause;
use web_time::Instant;

use super::seat::HostSeat;
use super::{
    HostAction, HostSession, MatchManifest, PeerId, RESEND_INTERVAL, SeatLabel, SeatOwner, SessionPhase, seconds,
};
use crate::message::HostFrame;

impl HostSession {
    /// Answers [`Start`](HostAction::Start) once the journal has it. The clock runs from now.
    pub fn journal_opened(&mut self, now: Instant) {
        self.now = now;
        self.journal_open = true;
        self.restart_clock();
        for peer_id in self.peer_ids() {
            self.send_frame(peer_id, &HostFrame::Started);
        }
        self.last_advance = now;
        // Clients send no heartbeat in a lobby.
        for player in self.players() {
            if self.seats[player.index()].peer_id.is_some() {
                self.mark_heard(player);
            }
        }
        if self.is_resumed {
            self.begin_outage(OutageCause::Restart);
        }
    }

    pub(super) fn advance_lobby(&mut self) {
        let SessionPhase::Lobby { fill_at, start_at } = &mut self.phase else { return };
        if self.is_resumed {
            return self.start();
        }
        let now = self.now;
        let anyone = self.seats.iter().any(|seat| seat.peer_id.is_some());
        let wait = self.settings.lobby_wait_s.filter(|_| anyone).map(seconds);
        *fill_at = wait.map(|wait| fill_at.unwrap_or(now + wait));
        let waited = fill_at.is_some_and(|fill_at| now >= fill_at);
        let full = self.seats.iter().all(|seat| seat.peer_id.is_some() || seat.bot_controlled);
        // No deadline runs while somebody is there and not ready.
        let is_held = self.peers.values().any(|peer| peer.player.is_some() && !peer.is_ready);
        *start_at =
            ((full || waited) && !is_held).then(|| start_at.unwrap_or(now + seconds(self.settings.load_deadline_s)));
        let ready = |seat: &HostSeat| seat.is_ready() || (waited && seat.peer_id.is_none());
        if start_at.is_some_and(|start_at| now >= start_at || self.seats.iter().all(ready)) {
            self.start();
        }
    }

    /// Records whether a player's client lets the match start.
    pub(super) fn handle_ready(&mut self, peer_id: PeerId, is_ready: bool) {
        if !self.has_started && std::mem::replace(&mut self.peer_mut(peer_id).is_ready, is_ready) != is_ready {
            self.publish_status();
        }
    }

    fn start(&mut self) {
        let tick = self.tick();
        let mut bots = Vec::new();
        for player in self.players() {
            let bot_name = self.distinct_name(player, &format!("bot {player}"));
            let seat = &mut self.seats[player.index()];
            if seat.assignment.owner == SeatOwner::Nobody {
                seat.assignment.owner = SeatOwner::Bot(self.settings.replacement_bot.clone());
                seat.bot_controlled = true;
                // What the bot does must not be credited to the entrant who did not come.
                seat.assignment.label = SeatLabel { colour: seat.assignment.label.colour, ..SeatLabel::default() };
            }
            let (strategy, is_bot_seat) = match &seat.assignment.owner {
                SeatOwner::Bot(strategy) => (strategy, true),
                _ => (&self.settings.replacement_bot, false),
            };
            if seat.bot_controlled {
                bots.push(HostAction::SetBot(player, Some(strategy.clone())));
            }
            // A reserved seat stays without a name until its player comes.
            if is_bot_seat && seat.assignment.shown_name().is_empty() {
                seat.assignment.name = bot_name;
            }
            seat.absent_since = seat.absent_since.and(Some(tick));
        }
        let seats = self.seats.iter().map(|seat| seat.assignment.clone()).collect();
        let manifest = MatchManifest {
            settings: self.settings.clone(),
            password: self.password,
            seats,
            metadata: self.metadata.clone(),
            is_from_room: self.is_from_room,
        };
        self.actions.extend(bots);
        self.actions.push_back(HostAction::Start(Box::new(manifest)));
        self.phase = SessionPhase::Running { clock: self.new_clock(), resend_at: self.now + RESEND_INTERVAL };
        self.has_started = true;
        self.publish_status();
    }
}
