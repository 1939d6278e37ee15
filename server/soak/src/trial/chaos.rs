//! The troubles that a chaotic match goes through.

use std::fs::File;
use std::io::BufReader;
use std::sync::Arc;
use std::time::Duration;

use phalanx_client::Request;
use phalanx_lockstep::{Audience, Game, PlayerId, Tick};
use phalanx_recording::{Reader, Record};
use tokio::time::{Instant, sleep};

use super::{Trial, replay_in};
use crate::Fault;
use crate::actor::Cue;
use crate::troubled::Corruption;

/// How long a resumed match may take to find its players, or a pause may last.
const HALT: Duration = Duration::from_secs(10);

/// Each lasts up to two minutes, and many more would make a match look hung.
const MAX_LONG_OUTAGES: u8 = 2;

impl<G: Game> Trial<'_, G> {
    pub(super) async fn cause_trouble(&mut self) -> Result<(), Fault> {
        let Some(network) = self.stage.network.clone() else { return Ok(()) };
        let victim = self.rng.below(self.cues.len() as u32) as u8;
        let anyone = PlayerId(self.rng.below(self.stage.plan.setup.players() as u32) as u8);
        // Mostly short, and sometimes for longer than a connection or a grace period lasts.
        let most_ms = *self.rng.pick(&[500, 3000, 3000, 12_000, 40_000]).unwrap_or(&0);
        let time = Duration::from_millis(self.rng.below(most_ms).into());
        let short = time.min(Duration::from_secs(5));
        self.trouble(Some(victim), time);
        match self.rng.below(100) {
            0..6 if self.long_outages < MAX_LONG_OUTAGES => self.cause_long_outage(&network).await?,
            0..15 => network.cut_client(victim, time),
            15..22 => network.stall_client(victim, short),
            22..25 => {
                network.stall_host(short);
                self.trouble(None, short);
            }
            25..32 => network.move_client(victim),
            32..40 => self.cue(victim, Cue::Hang(time)),
            40..52 => self.cue(victim, Cue::Restart(time)),
            52..60 => self.crash_host(false).await?,
            60..68 => self.crash_host(true).await?,
            68..73 => {
                let disk = Arc::clone(&self.stage.disk);
                disk.set_room(Some(self.rng.below(200) as usize));
                self.trouble(None, short);
                tokio::spawn(async move {
                    sleep(short).await;
                    disk.set_room(None);
                });
            }
            73..76 => {
                let disk = Arc::clone(&self.stage.disk);
                disk.fail_syncs(true);
                self.trouble(None, short);
                tokio::spawn(async move {
                    sleep(short).await;
                    disk.fail_syncs(false);
                });
            }
            76..82 => self.cue(victim, Cue::Corrupt(Corruption::Resign(anyone))),
            82..86 => self.cue(victim, Cue::Corrupt(Corruption::SkipInputs)),
            86..92 => {
                self.cue(victim, Cue::Ask(Request::Pause));
                self.trouble(
                    None,
                    HALT + self.calm_since[usize::from(victim)].saturating_duration_since(Instant::now()),
                );
                let cue = self.cues[usize::from(victim)].clone();
                tokio::spawn(async move {
                    sleep(time).await;
                    cue.send(Cue::Ask(Request::Unpause))
                });
            }
            92..99 => {
                let audience = if self.rng.chance(1, 2) { Audience::All } else { Audience::Team };
                self.cue(victim, Cue::Ask(Request::Chat(audience, "gg\u{1b}[2J".to_owned())));
            }
            _ => self.cue(victim, Cue::Ask(Request::Surrender)),
        }
        Ok(())
    }

    /// Kills the host, checks what its journal has kept, and starts the next.
    pub(super) async fn crash_host(&mut self, cut_power: bool) -> Result<(), Fault> {
        self.stage.network.iter().for_each(crate::Network::unplug_host);
        self.stage.disk.crash();
        if let Some(host) = self.host.take() {
            host.shut_down().await;
        }
        // Long enough, too, for whatever was on its way to arrive.
        sleep(Duration::from_millis((300 + self.rng.below(5000)).into())).await;

        let written = self.journalled()?;
        let is_undone = |tick: &Tick| self.undone.iter().any(|undone| undone.contains(tick));
        let furthest = |number| {
            self.stage
                .diary(number, |diary| diary.sightings.iter().map(|seen| seen.0).filter(|tick| !is_undone(tick)).max())
        };
        if let Some(seen) = (0..self.cues.len() as u8).filter_map(furthest).max().filter(|&seen| seen > written) {
            return Err(Fault::LostTurns { seen, kept: written });
        }
        if cut_power {
            self.stage.disk.cut_power(&mut self.rng).map_err(Fault::System)?;
            let kept = self.journalled()?;
            if written.0 - kept.0 > u32::from(self.stage.plan.setup.tick_rate) {
                return Err(Fault::LostTurns { seen: written, kept });
            }
            self.undone.extend((kept < written).then(|| kept.next()..=written));
        }
        self.start_host().await?;
        self.trouble(None, HALT);
        self.hosted
            .as_ref()
            .map(drop)
            .ok_or_else(|| Fault::Crashed("the next host did not resume the match".to_owned()))
    }

    /// The tick that the journal's whole turns lead to.
    pub(super) fn journalled(&self) -> Result<Tick, Fault> {
        let file = File::open(replay_in(self.data)).map_err(Fault::System)?;
        let Ok((mut reader, _)) = Reader::new(BufReader::new(file)) else { return Ok(Tick(0)) };
        let records = std::iter::from_fn(|| reader.next_record().ok().flatten());
        Ok(Tick(records.filter(|record| matches!(record, Record::Turn { .. })).count() as u32))
    }

    fn cue(&self, number: u8, cue: Cue) {
        // The seat may be a bot's on the host, or its client may be done.
        let _ = self.cues[usize::from(number)].send(cue);
    }

    /// Notes that one client, or all, can't be expected to get commands through for this much longer.
    pub(super) fn trouble(&mut self, number: Option<u8>, time: Duration) {
        let affected = (0..).zip(&mut self.calm_since).filter(|(each, _)| number.is_none_or(|number| number == *each));
        affected.for_each(|(_, calm_since)| *calm_since = Instant::now().max(*calm_since) + time);
    }
}
