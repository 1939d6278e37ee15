//! Players' requests, such as pauses, chat and surrender, and the resignation of seats.

use phalanx_lockstep::text::sanitize;
use phalanx_lockstep::{DisconnectPolicy, NoteKind, PlayerId, Tick};

use super::pause::PlayerPause;
use super::{HostAction, HostSession, SessionPhase};
use crate::limits::MAX_CHAT_CHARS;
use crate::{MUTED, Request};

impl HostSession {
    /// Carries out a player's request, or returns the reason for denying it.
    pub(super) fn handle_request(&mut self, player: PlayerId, request: Request) -> Result<(), &'static str> {
        let running = matches!(self.phase, SessionPhase::Running { .. });
        let paused_by = self.paused_by();
        let is_held = self.pause_reason().is_some() || self.outage.is_some();
        let is_muted = self.peer_of(player).is_some_and(|peer| peer.is_muted);
        let seat = &mut self.seats[player.index()];
        match request {
            Request::Chat(..) | Request::CallVote(..) if is_muted => return Err(MUTED),
            Request::CallVote(kind, target) => self.call_vote(player, kind, target)?,
            Request::Vote(is_for) => self.cast_vote(player, is_for)?,
            Request::Pause if !running => return Err("the match is not running"),
            Request::Pause if seat.out || seat.resignation.is_some() => return Err("a player who is out can't pause"),
            Request::Pause if paused_by.is_some() || is_held => return Err("the match is paused already"),
            Request::Pause if seat.pauses_left == 0 || seat.pause_left.is_zero() => {
                return Err("your pauses are used up");
            }
            Request::Pause => {
                seat.pauses_left -= 1;
                self.pause = Some(PlayerPause::new(player, self.now));
                self.note(Some(player), NoteKind::Paused);
            }
            Request::Unpause if paused_by != Some(player) => return Err("you have not paused the match"),
            Request::Unpause => self.unpause(),
            Request::Surrender | Request::BotFailed(_) if !self.has_started => return Err("the match is not running"),
            Request::Surrender => self.resign(player, NoteKind::Surrendered),
            Request::BotFailed(reason) => {
                self.resign(player, NoteKind::BotFailed { reason: sanitize(&reason, MAX_CHAT_CHARS) });
            }
            Request::Continue => self.agree_to_continue(player)?,
            Request::Chat(..) if !seat.chat_limiter.take(1, self.now) => return Err("you are chatting too fast"),
            Request::Chat(audience, text) => match sanitize(&text, MAX_CHAT_CHARS) {
                text if text.is_empty() => return Err("the line is empty"),
                text => self.note(Some(player), NoteKind::Chat { audience, text }),
            },
        }
        Ok(())
    }

    fn resign(&mut self, player: PlayerId, cause: NoteKind) {
        self.seats[player.index()].resignation.get_or_insert(cause);
        if self.paused_by() == Some(player) {
            self.unpause();
        } else if self.feed_stall().is_some() {
            // The note waits for the next turn, which does not come while the clock is stopped.
            self.publish_status();
        }
    }

    /// Whether a bot can take a seat over: its player has left, and is not out.
    pub(super) fn can_hand_to_bot(&self, player: PlayerId) -> bool {
        let seat = &self.seats[player.index()];
        self.has_bots && seat.is_in_play() && seat.peer_id.is_none()
    }

    pub(super) fn hand_to_bot(&mut self, player: PlayerId) {
        self.seats[player.index()].bot_controlled = true;
        self.actions.push_back(HostAction::SetBot(player, Some(self.settings.replacement_bot.clone())));
        self.note(Some(player), NoteKind::BotTookOver);
    }

    /// Applies a surrender or the grace period to a seat. True if it resigns in the turn that is being sealed.
    pub(super) fn resigns_now(&mut self, player: PlayerId, has_waiting_commands: bool) -> bool {
        let grace_ticks = self.settings.grace_s * self.tick_rate;
        let seat = &mut self.seats[player.index()];
        // Only ticks in which some player was heard count, since in the others the host may have been cut off.
        let is_past_grace = |since: Tick| self.last_heard_tick.0 >= since.0 + grace_ticks;
        let stayed_away = self.outage.is_none() && seat.absent_since.is_some_and(is_past_grace);
        let overdue = !seat.bot_controlled && (stayed_away || seat.kicked);
        let kind = match (&seat.resignation, self.settings.disconnect_policy) {
            _ if seat.out => return false,
            (Some(cause), _) if !has_waiting_commands => cause.clone(),
            (_, DisconnectPolicy::Forfeit) if overdue => NoteKind::Forfeited,
            (_, DisconnectPolicy::Bot) if overdue => {
                self.hand_to_bot(player);
                return false;
            }
            _ => return false,
        };
        seat.out = true;
        self.note(Some(player), kind);
        true
    }
}
