//! The host's own simulation of a match, and its journal. Everything here runs on a worker.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;
use std::sync::Arc;

use phalanx_lockstep::{Conclusion, Game, MatchEnd, Packed, Refusal, Simulation, StateHash, Tick, Turn, guard};
use phalanx_protocol::{HostSession, MatchId, Occupant, Pace};
use phalanx_recording::{Fault, Note, Playback, ReadError, Rejected, Seat, Step};

use crate::HostError;
use crate::folder::DataFolder;
use crate::journal::{Journal, remove_marker};

/// What a match asks of its referee. Jobs are done one at a time, in order.
pub(crate) enum Job {
    Start(Vec<Occupant>),
    Play(Turn),
    Snapshot,
    Note(Note),
}

/// What the referee answers.
pub(crate) enum Report {
    /// The journal is open. The file, if there is one, is to be synced every second.
    Started(Option<File>),
    Journalled,
    Simulated {
        refusals: Vec<Refusal>,
        hash: StateHash,
    },
    Snapshot(Option<Packed>),
    Ended(MatchEnd),
    Failed(HostError, MatchEnd),
}

pub(crate) struct Referee<S> {
    /// `None` once it has panicked.
    sim: Option<S>,
    tick: Tick,
    hash: StateHash,
    journal: Journal,
}

impl<S: Simulation> Referee<S> {
    pub(crate) fn new(sim: S, journal: Journal) -> Self {
        Self { tick: sim.tick(), hash: sim.hash(), sim: Some(sim), journal }
    }

    /// Simulates an unfinished match's journal again. `None` if the match turns out to be finished.
    pub(crate) fn resume<G: Game<Sim = S>>(
        game: &G,
        folder: &Arc<DataFolder>,
        id: &MatchId,
        pace: Pace,
        durable: bool,
    ) -> Result<Option<(Self, HostSession)>, HostError> {
        let path = folder.replay(id);
        let rejected = |rejected| HostError::Resume(path.clone(), rejected);
        let file = File::open(&path).map_err(HostError::file("resume", &path))?;
        let (mut playback, header) = Playback::new(game, BufReader::new(file)).map_err(rejected)?;
        let occupant = |Seat { name, token_digest }| Occupant { name, token_digest };
        let occupants = header.seats.into_iter().map(occupant).collect();
        let mut session = HostSession::resume(&header.setup, playback.sim().hash(), pace, occupants);
        loop {
            match playback.step() {
                Ok(Step::Turn { turn, refusals, hash }) => session.replay_turn(turn, &refusals, hash),
                Ok(Step::End(_)) => {
                    remove_marker(&folder.marker(id));
                    return Ok(None);
                }
                Err(Rejected { fault: Fault::Read(ReadError::CutShort { .. }), .. }) => break,
                Err(other) => return Err(rejected(other)),
            }
        }
        let (sim, bookmark) = playback.into_parts();
        Ok(Some((Self::new(sim, Journal::reopen(folder, id, bookmark, durable)?), session)))
    }

    pub(crate) fn hash(&self) -> StateHash {
        self.hash
    }

    pub(crate) fn replay(&self) -> &Path {
        self.journal.path()
    }

    /// Does one job. `early` is told as soon as a turn is journalled, so that clients needn't wait for our step.
    ///
    /// The other reports belong together: a turn that ends the match must not be seen without its end.
    pub(crate) fn work(&mut self, job: Job, early: impl FnOnce(Report)) -> Vec<Report> {
        let mut reports = Vec::new();
        let conclusion = guard(|| self.attempt(job, early, &mut reports)).unwrap_or_else(|panicked| {
            // Even dropping a simulation that has panicked may panic.
            let _ = guard(|| self.sim = None);
            Ok(Some(Conclusion::Aborted(panicked.to_string())))
        });
        let ended = conclusion.and_then(|conclusion| {
            let end = conclusion.filter(|_| self.journal.is_open()).map(|conclusion| self.end(conclusion));
            end.map(|end| self.journal.end(&end).map(|()| Report::Ended(end))).transpose()
        });
        reports.extend(ended.unwrap_or_else(|error| {
            let end = self.end(Conclusion::Aborted("the host cannot write its journal".to_owned()));
            Some(Report::Failed(error, end))
        }));
        reports
    }

    fn attempt(
        &mut self,
        job: Job,
        early: impl FnOnce(Report),
        reports: &mut Vec<Report>,
    ) -> Result<Option<Conclusion>, HostError> {
        match (job, &mut self.sim) {
            (Job::Start(occupants), _) => reports.push(Report::Started(self.journal.start(occupants)?)),
            (Job::Play(turn), Some(sim)) if self.journal.is_open() => {
                self.journal.turn(self.hash, &turn)?;
                early(Report::Journalled);
                let refusals = sim.step(&turn);
                (self.hash, self.tick) = (sim.hash(), turn.tick.next());
                reports.push(Report::Simulated { refusals, hash: self.hash });
            }
            (Job::Play(_), _) => {}
            (Job::Snapshot, sim) => {
                reports.push(Report::Snapshot(sim.as_ref().map(|sim| Packed::new(&sim.snapshot()))));
                return Ok(None);
            }
            (Job::Note(note), _) => return self.journal.note(&note).map(|()| None),
        }
        Ok(self.sim.as_ref().and_then(S::outcome).map(Conclusion::Decided))
    }

    fn end(&self, conclusion: Conclusion) -> MatchEnd {
        MatchEnd { ticks: self.tick, hash: self.hash, conclusion }
    }
}
