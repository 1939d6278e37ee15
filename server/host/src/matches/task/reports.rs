//! Passing the referee's reports on to the session and to whoever follows the match.

use std::io::ErrorKind;

use phalanx_lockstep::{DecidedBy, EndStatus, Game};
use tokio::time::Instant;
use tracing::error;

use super::{MatchTask, RETRY_INTERVAL};
use crate::matches::worker::Report;
use crate::storage::syncer::Syncer;
use crate::{Cancellation, HostError, MatchEvent, Metric};

/// Every so many ticks, the players' round trips are measured.
const ROUND_TRIP_TICKS: u32 = 100;

impl<G: Game> MatchTask<G> {
    pub(super) fn take(&mut self, report: Report) {
        let now = Instant::now().into_std();
        match report {
            Report::Started(file) => {
                self.syncer = file.map(|file| Syncer::new(file, self.pools.matches.is_inline()));
                self.session.journal_opened(now);
                self.events.tell(MatchEvent::Started);
            }
            Report::Journalled(took) => {
                self.measure(Metric::TurnLateness(now.saturating_duration_since(self.session.last_due())));
                self.measure(Metric::JournalWrite(took));
                self.session.turn_journalled(now);
            }
            Report::Simulated(stepped, time) => {
                self.cpu_load.note_tick(time, self.links.len());
                self.measure(Metric::TickCost(time.cpu));
                self.measure(Metric::RefusedCommands(stepped.refusals.len()));
                self.session.turn_simulated(stepped);
                if self.session.tick().0.is_multiple_of(ROUND_TRIP_TICKS) {
                    self.links.values().for_each(|link| self.measure(Metric::RoundTrip(link.line().round_trip)));
                }
            }
            Report::Snapshot(state) => self.session.snapshot_taken(state),
            Report::Stalled(error) => {
                error!("match {} is paused until its journal can be written: {error}", self.id);
                self.retry_at = Some(Instant::now() + RETRY_INTERVAL);
                self.session.hold(now, excuse(&error));
            }
            Report::Flowing => {
                self.retry_at = None;
                self.session.release(now);
            }
            Report::Ended(end) => {
                self.session.end(now, end.clone());
                self.tell_end(end);
            }
            Report::Cancelled(end) => {
                self.context.folder.remove_manifest(&self.id);
                self.cpu_load.end();
                if let EndStatus::Aborted(reason) = &end.conclusion {
                    let (by_admin, players) = (end.decided_by == Some(DecidedBy::Admin), self.session.player_infos());
                    self.events.tell(MatchEvent::Cancelled(Cancellation { reason: reason.clone(), by_admin, players }));
                }
                self.session.end(now, end);
            }
            Report::Failed(error, end) => {
                self.session.end(now, end);
                self.events.tell(MatchEvent::Failed(error));
            }
        }
    }
}

/// What players are told of a journal that can't be written. The host's paths are not their business.
fn excuse(error: &HostError) -> &'static str {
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
