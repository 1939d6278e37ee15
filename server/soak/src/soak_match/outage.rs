//! Outages that outlast the grace period, and the check that the match waits them out.

use std::fs::File;
use std::io::BufReader;
use std::time::Duration;

use phalanx_host::{MatchId, MatchPhase};
use phalanx_lockstep::{Game, NoteKind, PlayerId, Tick};
use phalanx_recording::ReplayOverview;
use tokio::time::sleep;

use super::{SoakMatch, replay_path};
use crate::{SimulatedNetwork, SoakFault};

/// How long a match may run on until its host has noticed an outage, with the slowest link's packets in flight.
const DETECTION_S: u32 = 3;

impl<G: Game> SoakMatch<'_, G> {
    /// Takes the host down, or its link, and keeps one player away for more than a grace period after the others.
    pub(super) async fn cause_long_outage(&mut self, network: &SimulatedNetwork) -> Result<(), SoakFault> {
        let playing = self.players_up_to_date().await;
        let Some(&straggler) = self.rng.pick(&playing) else { return Ok(()) };
        self.long_outages += 1;
        let past_grace_s = self.context.plan.settings.grace_s + DETECTION_S;
        let [down, late] = [(); 2].map(|()| Duration::from_secs((past_grace_s + 1 + self.rng.below(20)).into()));
        let from = self.journal_tick()?;
        network.cut_host(down);
        network.cut_client(straggler.0, down + late);
        self.record_disruption(None, down + late);
        let crashes = self.rng.chance(1, 2);
        let notice = Duration::from_secs(DETECTION_S.into());
        let back_at = tokio::time::Instant::now() + down + late;
        if crashes {
            self.crash_host(false).await?;
        }
        sleep(notice).await;
        // Before anybody could know of the outage, the player may have been defeated or have given up.
        let is_awaited = self.in_play().await.contains(&straggler);
        tokio::time::sleep_until(back_at).await;

        let to = self.journal_tick()?;
        let most = from.0 + DETECTION_S * u32::from(self.context.plan.setup.tick_rate);
        if (is_awaited && to.0 > most) || self.has_lost_seat(straggler, from)? {
            return Err(SoakFault::PlayedThroughOutage { player: straggler, from, to });
        }
        Ok(())
    }

    /// Returns the seats whose clients are connected and, by their own logs, up to date.
    async fn players_up_to_date(&self) -> Vec<PlayerId> {
        let Ok(tick) = self.journal_tick() else { return Vec::new() };
        let seen = |player: PlayerId| self.context.with_log(player.0, |log| log.hashes.last().map(|(tick, _)| *tick));
        let is_current = |seen: Tick| seen.0 + u32::from(self.context.plan.setup.tick_rate) >= tick.0;
        let mut players = self.in_play().await;
        players.retain(|&player| seen(player).is_some_and(is_current));
        players
    }

    /// Returns the seats of a running match that are neither out nor played by a bot on the host.
    async fn in_play(&self) -> Vec<PlayerId> {
        let Some(host) = &self.host else { return Vec::new() };
        let Ok(found) = host.admin_handle().inspect(&MatchId::from_number(0)).await else { return Vec::new() };
        let info = found.info;
        let seats = (0..).map(PlayerId).zip(info.seats.iter().zip(&info.status.seats));
        let in_play = seats.take(info.seats.len()).filter(|(_, (seat, status))| !seat.is_out && !status.bot);
        in_play.map(|(player, _)| player).filter(|_| info.phase == MatchPhase::Running).collect()
    }

    /// Whether the seat has forfeited, or gone to a bot, after this tick's turn.
    fn has_lost_seat(&self, player: PlayerId, since: Tick) -> Result<bool, SoakFault> {
        let file = File::open(replay_path(self.data)).map_err(SoakFault::System)?;
        let notes = ReplayOverview::read(BufReader::new(file)).map_err(|error| SoakFault::Replay(error.into()))?.notes;
        let mut notes = notes.iter().filter(|note| note.player == Some(player) && note.tick > since);
        Ok(notes.any(|note| matches!(note.kind, NoteKind::Forfeited | NoteKind::BotTookOver)))
    }
}
