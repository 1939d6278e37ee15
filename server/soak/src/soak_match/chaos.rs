//! The random disruptions of a match under [`NetworkProfile::Chaos`](crate::NetworkProfile::Chaos).

use std::fs::File;
use std::io::BufReader;
use std::path::MAIN_SEPARATOR;
use std::sync::Arc;
use std::time::Duration;

use phalanx_client::Request;
use phalanx_host::MatchId;
use phalanx_lockstep::{Audience, Game, PlayerId, Tick};
use phalanx_math::Rng;
use phalanx_recording::{Reader, Record};
use tokio::time::{Instant, sleep};

use super::{SoakMatch, replay_path};
use crate::SoakFault;
use crate::client::ClientAction;
use crate::coverage::HOST_RESTORES;
use crate::fault_injection::Corruption;

/// How long a resumed match may take to find its players, or a pause may last.
const MAX_HALT: Duration = Duration::from_secs(10);

/// The most long outages in one match. Each lasts up to two minutes, and many more would make a match look hung.
const MAX_LONG_OUTAGES: u8 = 2;

/// The kinds of disruption.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FaultKind {
    LongOutage,
    Partition,
    ClientStall,
    HostStall,
    NewAddress,
    ClientHang,
    ClientRestart,
    HostKill,
    PowerCut,
    FullDisk,
    FailingSyncs,
    ExtraResignation,
    SkippedInputs,
    Pause,
    Chat,
    Surrender,
}

impl FaultKind {
    /// Each kind, with the percentage of the faults that are of it.
    pub(crate) const WEIGHTS: [(Self, usize); 16] = [
        (Self::LongOutage, 6),
        (Self::Partition, 9),
        (Self::ClientStall, 7),
        (Self::HostStall, 3),
        (Self::NewAddress, 7),
        (Self::ClientHang, 8),
        (Self::ClientRestart, 12),
        (Self::HostKill, 8),
        (Self::PowerCut, 8),
        (Self::FullDisk, 5),
        (Self::FailingSyncs, 3),
        (Self::ExtraResignation, 6),
        (Self::SkippedInputs, 4),
        (Self::Pause, 6),
        (Self::Chat, 7),
        (Self::Surrender, 1),
    ];

    /// The name under which it is counted.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::LongOutage => "fault.long_outage",
            Self::Partition => "fault.partition",
            Self::ClientStall => "fault.client_stall",
            Self::HostStall => "fault.host_stall",
            Self::NewAddress => "fault.new_address",
            Self::ClientHang => "fault.client_hang",
            Self::ClientRestart => "fault.client_restart",
            Self::HostKill => "fault.host_kill",
            Self::PowerCut => "fault.power_cut",
            Self::FullDisk => "fault.full_disk",
            Self::FailingSyncs => "fault.failing_syncs",
            Self::ExtraResignation => "fault.extra_resignation",
            Self::SkippedInputs => "fault.skipped_inputs",
            Self::Pause => "fault.pause",
            Self::Chat => "fault.chat",
            Self::Surrender => "fault.surrender",
        }
    }

    fn draw(rng: &mut Rng) -> Self {
        let mut weighted = Self::WEIGHTS.into_iter().flat_map(|(kind, weight)| std::iter::repeat_n(kind, weight));
        weighted.nth(rng.below(100) as usize).expect("the weights add up to 100")
    }
}

impl<G: Game> SoakMatch<'_, G> {
    /// Injects one random fault into the network, the host, the disk or a client.
    pub(super) async fn inject_fault(&mut self) -> Result<(), SoakFault> {
        let Some(network) = self.context.network.clone() else { return Ok(()) };
        let number = self.next_fault;
        self.next_fault += 1;
        if !self.select_fault(number) {
            return Ok(());
        }
        let victim = self.rng.below(self.actions.len() as u32) as u8;
        let anyone = PlayerId(self.rng.below(self.context.plan.setup.players() as u32) as u8);
        // Mostly short, and sometimes for longer than a connection or a grace period lasts.
        let max_ms = *self.rng.pick(&[500, 3000, 3000, 12_000, 40_000]).unwrap_or(&0);
        let time = Duration::from_millis(self.rng.below(max_ms).into());
        let short = time.min(Duration::from_secs(5));
        self.record_disruption(Some(victim), time);
        let kind = match FaultKind::draw(&mut self.rng) {
            FaultKind::LongOutage if self.long_outages >= MAX_LONG_OUTAGES => FaultKind::Partition,
            kind => kind,
        };
        self.record_fault(number, kind);
        match kind {
            FaultKind::LongOutage => self.cause_long_outage(&network).await?,
            FaultKind::Partition => network.cut_client(victim, time),
            FaultKind::ClientStall => network.stall_client(victim, short),
            FaultKind::HostStall => {
                network.stall_host(short);
                self.record_disruption(None, short);
            }
            FaultKind::NewAddress => network.move_client(victim),
            FaultKind::ClientHang => self.send_action(victim, ClientAction::Hang(time)),
            FaultKind::ClientRestart => self.send_action(victim, ClientAction::Restart(time)),
            FaultKind::HostKill => self.crash_host(false).await?,
            FaultKind::PowerCut => self.crash_host(true).await?,
            FaultKind::FullDisk => {
                let disk = Arc::clone(&self.context.disk);
                disk.set_free_bytes(Some(self.rng.below(200) as usize));
                self.record_disruption(None, short);
                tokio::spawn(async move {
                    sleep(short).await;
                    disk.set_free_bytes(None);
                });
            }
            FaultKind::FailingSyncs => {
                let disk = Arc::clone(&self.context.disk);
                disk.fail_syncs(true);
                self.record_disruption(None, short);
                tokio::spawn(async move {
                    sleep(short).await;
                    disk.fail_syncs(false);
                });
            }
            FaultKind::ExtraResignation => self.send_action(victim, ClientAction::Corrupt(Corruption::Resign(anyone))),
            FaultKind::SkippedInputs => self.send_action(victim, ClientAction::Corrupt(Corruption::SkipInputs)),
            FaultKind::Pause => {
                self.send_action(victim, ClientAction::Send(Request::Pause));
                self.record_disruption(
                    None,
                    MAX_HALT + self.stable_since[usize::from(victim)].saturating_duration_since(Instant::now()),
                );
                let sender = self.actions[usize::from(victim)].clone();
                tokio::spawn(async move {
                    sleep(time).await;
                    sender.send(ClientAction::Send(Request::Unpause))
                });
            }
            FaultKind::Chat => {
                let audience = if self.rng.chance(1, 2) { Audience::All } else { Audience::Team };
                self.send_action(victim, ClientAction::Send(Request::Chat(audience, "gg\u{1b}[2J".to_owned())));
            }
            FaultKind::Surrender => self.send_action(victim, ClientAction::Send(Request::Surrender)),
        }
        Ok(())
    }

    /// Switches to the generator of the fault with this number. Returns false if that fault is left out.
    pub(super) fn select_fault(&mut self, number: u32) -> bool {
        let plan = &self.context.plan;
        self.rng = Rng::stream(plan.seed, u64::from_le_bytes(*b"fault\0\0\0") + (u64::from(number) << 40));
        plan.only_faults.as_ref().is_none_or(|only| only.contains(&number))
    }

    pub(super) fn record_fault(&mut self, number: u32, kind: FaultKind) {
        self.context.coverage().count(kind.name());
        self.injected.push((number, kind.name()));
    }

    /// Kills the host, checks what its journal has kept, and starts the next.
    pub(super) async fn crash_host(&mut self, cut_power: bool) -> Result<(), SoakFault> {
        if let Some(network) = &self.context.network {
            network.unplug_host();
        }
        self.context.disk.crash();
        if let Some(host) = self.host.take() {
            host.shut_down().await;
        }
        // The downtime is also long enough for packets in flight to arrive.
        sleep(Duration::from_millis((300 + self.rng.below(5000)).into())).await;

        let written = self.journal_tick()?;
        let is_undone = |tick: &Tick| self.undone.iter().any(|undone| undone.contains(tick));
        let furthest = |number| {
            self.context
                .with_log(number, |log| log.hashes.iter().map(|seen| seen.0).filter(|tick| !is_undone(tick)).max())
        };
        if let Some(seen) = (0..self.actions.len() as u8).filter_map(furthest).max().filter(|&seen| seen > written) {
            return Err(SoakFault::LostTurns { seen, kept: written });
        }
        if cut_power {
            self.context.disk.cut_power(&mut self.rng).map_err(SoakFault::System)?;
            let kept = self.journal_tick()?;
            if written.0 - kept.0 > u32::from(self.context.plan.setup.tick_rate) {
                return Err(SoakFault::LostTurns { seen: written, kept });
            }
            if kept < written {
                self.undone.push(kept.next()..=written);
            }
        }
        if let Some(reason) = self.start_host().await?.resume_failure(&MatchId::from_number(0)) {
            // The folder is temporary, and would make the reason differ from run to run.
            let folder = format!("{}{MAIN_SEPARATOR}", self.data.display());
            return Err(SoakFault::NotResumed(reason.replace(&folder, "")));
        }
        self.context.coverage().count(HOST_RESTORES);
        self.record_disruption(None, MAX_HALT);
        if self.hosted.is_none() {
            return Err(SoakFault::NotResumed("its manifest is gone from the data folder".to_owned()));
        }
        Ok(())
    }

    /// Returns the tick that the journal's complete turns lead to.
    pub(super) fn journal_tick(&self) -> Result<Tick, SoakFault> {
        let file = File::open(replay_path(self.data)).map_err(SoakFault::System)?;
        let Ok((mut reader, _)) = Reader::new(BufReader::new(file)) else { return Ok(Tick(0)) };
        let records = std::iter::from_fn(|| reader.next_record().ok().flatten());
        Ok(Tick(records.filter(|record| matches!(record, Record::Turn { .. })).count() as u32))
    }

    fn send_action(&self, number: u8, action: ClientAction) {
        // The seat may be a bot's on the host, or its client may be done.
        let _ = self.actions[usize::from(number)].send(action);
    }

    /// Records that one client, or all, can't be expected to get commands through for this much longer.
    pub(super) fn record_disruption(&mut self, number: Option<u8>, time: Duration) {
        for (each, stable_since) in (0..).zip(&mut self.stable_since) {
            if number.is_none_or(|number| number == each) {
                *stable_since = Instant::now().max(*stable_since) + time;
            }
        }
    }
}
