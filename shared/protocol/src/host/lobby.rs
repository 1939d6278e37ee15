//! Waiting for the players, and starting the match.

use phalanx_lockstep::OutageCause;
use web_time::Instant;

use super::seat::Seat;
use super::{HostAction, HostSession, MatchManifest, Phase, REPEAT_INTERVAL, SeatLabel, SeatOwner, seconds};
use crate::message::HostFrame;

impl HostSession {
    /// The [start](HostAction::Start) is in the journal, so the clock runs from now.
    pub fn journal_opened(&mut self, now: Instant) {
        (self.now, self.on_record) = (now, true);
        self.restart_clock();
        self.peers().into_iter().for_each(|peer| self.send_frame(peer, &HostFrame::Started));
        self.last_advance = now;
        // Clients send no heartbeat in a lobby.
        for player in self.players() {
            if self.seats[player.index()].peer.is_some() {
                self.mark_heard(player);
            }
        }
        if self.is_resumed {
            self.begin_outage(OutageCause::Restart);
        }
    }

    pub(super) fn advance_lobby(&mut self) {
        let Phase::Lobby { fill_at, start_at } = &mut self.phase else { return };
        if self.is_resumed {
            return self.start();
        }
        let now = self.now;
        let anyone = self.seats.iter().any(|seat| seat.peer.is_some());
        let wait = self.settings.lobby_wait_s.filter(|_| anyone).map(seconds);
        *fill_at = wait.map(|wait| fill_at.unwrap_or(now + wait));
        let waited = fill_at.is_some_and(|fill_at| now >= fill_at);
        let full = self.seats.iter().all(|seat| seat.peer.is_some() || seat.proxied);
        *start_at = (full || waited).then(|| start_at.unwrap_or(now + seconds(self.settings.load_deadline_s)));
        let ready = |seat: &Seat| seat.is_ready() || (waited && seat.peer.is_none());
        if start_at.is_some_and(|start_at| now >= start_at || self.seats.iter().all(ready)) {
            self.start();
        }
    }

    fn start(&mut self) {
        let (tick, mut bots) = (self.tick(), Vec::new());
        for player in self.players() {
            let bot_name = self.distinct_name(player, &format!("bot {player}"));
            let seat = &mut self.seats[player.index()];
            if seat.assignment.owner == SeatOwner::Nobody {
                (seat.assignment.owner, seat.proxied) = (SeatOwner::Bot(self.settings.replacement_bot.clone()), true);
                // What the bot does must not be credited to the entrant who did not come.
                seat.assignment.label = SeatLabel::default();
            }
            let (strategy, is_bots) = match &seat.assignment.owner {
                SeatOwner::Bot(strategy) => (strategy, true),
                _ => (&self.settings.replacement_bot, false),
            };
            bots.extend(seat.proxied.then(|| HostAction::SetBot(player, Some(strategy.clone()))));
            // A reserved seat stays without a name until its player comes.
            if is_bots && seat.assignment.shown_name().is_empty() {
                seat.assignment.name = bot_name;
            }
            seat.absent_since = seat.absent_since.and(Some(tick));
        }
        let seats = self.seats.iter().map(|seat| seat.assignment.clone()).collect();
        let manifest = MatchManifest { settings: self.settings.clone(), password: self.password, seats };
        self.actions.extend(bots);
        self.actions.push_back(HostAction::Start(Box::new(manifest)));
        self.phase = Phase::Running { clock: self.new_clock(), repeat_at: self.now + REPEAT_INTERVAL };
        self.committed = true;
        self.publish_status();
    }
}
