//! The `status` message of a live match.

use phalanx_client::{OutageStatus, SeatStatus, SpectatorFeed, VoteStatus};
use phalanx_lockstep::Game;
use serde_json::{Value, json};

use super::{LivePhase, LiveSession, LiveSource};

impl<G: Game> LiveSource<'_, G> {
    pub(super) fn describe(&self) -> Value {
        let state = &self.state;
        let status = self.session.as_dyn().status();
        let seat = |seat: &SeatStatus| {
            json!({
                "name": seat.name, "open": seat.open, "bot": seat.bot, "connected": seat.connected,
                "is_resigning": seat.is_resigning, "pauses_left": seat.pauses_left, "ready": seat.ready, "colour": seat.colour,
            })
        };
        let passed_ms = state.status_at.elapsed().as_millis() as u64;
        let seconds_left = |left_ms: u64| left_ms.saturating_sub(passed_ms).div_ceil(1000);
        let outage = |outage: &OutageStatus| {
            let seconds_left = outage.seconds_left.map(|left_s| seconds_left(1000 * u64::from(left_s)));
            json!({"missing": outage.missing, "agreed": outage.agreed, "seconds_left": seconds_left})
        };
        let vote = |vote: &VoteStatus| {
            let seconds_left = seconds_left(1000 * u64::from(vote.seconds_left));
            json!({"kind": vote.kind, "target": vote.target, "ballots": vote.ballots, "seconds_left": seconds_left})
        };
        let feed = |feed: SpectatorFeed| json!({"delay_s": feed.delay_s, "stall": feed.stall});
        let (mode, ping) = match &self.session {
            LiveSession::Online(client) => ("online", client.round_trip().map(|time| time.as_millis() as u64)),
            LiveSession::Offline(_) => ("offline", None),
        };
        let is_playing = state.phase == LivePhase::Running && status.paused_by.is_none() && status.held.is_none();
        json!({
            "mode": mode, "phase": state.phase, "seats": Vec::from_iter(status.seats.iter().map(seat)),
            "playing": is_playing, "speed": state.speed, "paused_by": status.paused_by, "held": status.held,
            "pause_seconds_left": status.pause_ends_in_ms.map(|left_ms| seconds_left(left_ms.into())),
            "feed": status.feed.map(feed), "unsent_chat": state.chat, "vote": status.vote.as_ref().map(vote),
            "connected": state.is_connected, "ping_ms": ping, "end": state.end, "fault": state.fault, "replay": state.replay,
            "outage": status.outage.as_ref().filter(|_| state.phase != LivePhase::Ended).map(outage),
        })
    }
}
