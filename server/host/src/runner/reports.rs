//! Passing the referee's reports on to the session and to whoever follows the match.

use std::io::ErrorKind;

use phalanx_lockstep::{Conclusion, DecidedBy, Game};
use tokio::time::Instant;
use tracing::error;

use super::{RETRY_INTERVAL, Runner};
use crate::referee::Report;
use crate::syncer::Syncer;
use crate::{Cancellation, HostError, MatchEvent, Measurement};

/// Every so many ticks, the players' round trips are measured.
const ROUND_TRIP_TICKS: u32 = 100;

impl<G: Game> Runner<G> {
    pub(super) fn take(&mut self, report: Report) {
        let now = Instant::now().into_std();
        match report {
            Report::Started(file) => {
                self.syncer = file.map(|file| Syncer::new(file, self.pools.matches.is_inline()));
                self.session.journal_opened(now);
                self.events.tell(MatchEvent::Started);
            }
            Report::Journalled(took) => {
                self.measure(Measurement::TurnLateness(now.saturating_duration_since(self.session.last_due())));
                self.measure(Measurement::JournalWrite(took));
                self.session.turn_journalled(now);
            }
            Report::Simulated(stepped, time) => {
                self.effort.note_tick(time, self.links.len());
                self.measure(Measurement::TickCost(time.cpu));
                self.measure(Measurement::RefusedCommands(stepped.refusals.len()));
                self.session.turn_simulated(stepped);
                if self.session.tick().0.is_multiple_of(ROUND_TRIP_TICKS) {
                    self.links.values().for_each(|link| self.measure(Measurement::RoundTrip(link.line().round_trip)));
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
                self.venue.folder.remove_charter(&self.id);
                self.effort.end();
                if let Conclusion::Aborted(reason) = &end.conclusion {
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
