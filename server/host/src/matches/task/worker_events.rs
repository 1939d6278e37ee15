//! Passing the worker's events on to the session, and to whoever follows the match.

use std::io::ErrorKind;

use phalanx_lockstep::{DecidedBy, EndStatus, Game, MatchEnd};
use tokio::time::Instant;
use tracing::error;

use super::{MatchTask, RETRY_INTERVAL};
use crate::matches::worker::{WorkerEvent, WorkerRequest};
use crate::storage::syncer::JournalSyncer;
use crate::{Cancellation, HostError, MatchEvent, Metric};

/// Every so many ticks, the players' round trips are measured.
const ROUND_TRIP_TICKS: u32 = 100;

impl<G: Game> MatchTask<G> {
    pub(super) fn handle_worker_events(&mut self, events: Vec<WorkerEvent>) {
        for event in events {
            self.handle_worker_event(event);
        }
        if let Some(syncer) = &mut self.syncer {
            syncer.mark_dirty();
        }
    }

    fn handle_worker_event(&mut self, event: WorkerEvent) {
        let now = Instant::now().into_std();
        match event {
            WorkerEvent::Started(file) => {
                self.syncer = file.map(|file| JournalSyncer::new(file, self.pools.is_in_virtual_time()));
                self.session.journal_opened(now);
                self.events.send(MatchEvent::Started);
            }
            WorkerEvent::TurnWritten(took) => {
                self.record_metric(Metric::TurnLateness(now.saturating_duration_since(self.session.last_due())));
                self.record_metric(Metric::JournalWrite(took));
                self.session.turn_journalled(now);
            }
            WorkerEvent::TurnSimulated(result, time) => {
                self.cpu_load.record_tick(time, self.peers.len());
                self.record_metric(Metric::TickCost(time.cpu));
                self.record_metric(Metric::RefusedCommands(result.refusals.len()));
                self.session.turn_simulated(result);
                if self.session.tick().0.is_multiple_of(ROUND_TRIP_TICKS) {
                    for sender in self.peers.values() {
                        self.record_metric(Metric::RoundTrip(sender.info().round_trip));
                    }
                }
            }
            WorkerEvent::BotCommands(commands) => self.session.handle_bot_commands(commands),
            WorkerEvent::Snapshot(state) => self.session.snapshot_taken(state),
            WorkerEvent::Stalled(error) => {
                error!("match {} is paused until its journal can be written: {error}", self.id);
                self.retry_at = Some(Instant::now() + RETRY_INTERVAL);
                self.session.pause_by_host(now, stall_reason(&error));
            }
            WorkerEvent::Unstalled => {
                self.retry_at = None;
                self.session.resume_by_host(now);
            }
            WorkerEvent::SyncFailed => self.worker.push(WorkerRequest::RetryWrite),
            WorkerEvent::Acknowledged(reply, result) => {
                self.unanswered_admins -= 1;
                let _ = reply.send(result);
            }
            WorkerEvent::Ended(end) => {
                self.session.end(now, end.clone());
                self.report_end(end);
            }
            WorkerEvent::Cancelled(end) => {
                self.report_cancellation(&end);
                self.session.end(now, end);
            }
            WorkerEvent::Failed(error, end) => {
                self.session.end(now, end);
                self.notify_club(Some("the host cannot write its journal"));
                self.events.send(MatchEvent::Failed(error));
            }
        }
    }

    fn report_cancellation(&mut self, end: &MatchEnd) {
        self.context.folder.remove_manifest(&self.id);
        self.cpu_load.end();
        if let EndStatus::Aborted(reason) = &end.conclusion {
            self.notify_club(Some(reason));
            self.events.send(MatchEvent::Cancelled(Cancellation {
                reason: reason.clone(),
                by_admin: end.decided_by == Some(DecidedBy::Admin),
                players: self.session.player_infos(),
                metadata: self.metadata(),
            }));
        }
    }
}

/// The reason that players are given for a journal that can't be written. It leaves out the host's paths.
fn stall_reason(error: &HostError) -> &'static str {
    match error {
        HostError::File { cause, .. } if matches!(cause.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded) => {
            "its disk is full, and the match goes on when there is room"
        }
        HostError::File { action: "sync", .. } => {
            "its disk fails to save the journal, and the match goes on when it does"
        }
        _ => "it cannot write the journal, and the match goes on when it can",
    }
}
