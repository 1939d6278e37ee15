//! One match's task. It joins the protocol's state machine to the connections, the timer and the referee.

use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use phalanx_lockstep::{PlayerId, Simulation};
use phalanx_protocol::{HostAction, HostSession, PeerId, SeatEvent};
use phalanx_recording::{Incident, Note};
use tokio::sync::mpsc;
use tokio::task::{JoinHandle, spawn_blocking};
use tokio::time::{Instant, sleep_until};
use tracing::error;

use crate::connection::{Arrival, Link};
use crate::referee::{Job, Referee, Report};
use crate::workers::Pool;
use crate::{MatchEvent, MatchSummary};

/// A sync starts with the first turn after this long, which keeps them under a second apart at any tick rate.
const SYNC_INTERVAL: Duration = Duration::from_millis(800);

/// What comes back from a worker.
enum Answer<S> {
    Early(Report),
    Done(Box<Referee<S>>, Vec<Report>),
}

pub(crate) struct Runner<S> {
    session: HostSession,
    links: BTreeMap<PeerId, Link>,
    /// `None` while a worker has it.
    referee: Option<Box<Referee<S>>>,
    jobs: VecDeque<Job>,
    pool: Pool,
    replay: PathBuf,
    syncer: Option<Syncer>,
    events: mpsc::UnboundedSender<MatchEvent>,
}

impl<S: Simulation + 'static> Runner<S> {
    pub(crate) fn new(
        session: HostSession,
        referee: Referee<S>,
        pool: Pool,
        events: mpsc::UnboundedSender<MatchEvent>,
    ) -> Self {
        let replay = referee.replay().to_owned();
        let referee = Some(Box::new(referee));
        Self { session, links: BTreeMap::new(), referee, jobs: VecDeque::new(), pool, replay, syncer: None, events }
    }

    /// Runs the match until it is closed.
    pub(crate) async fn run(&mut self, mut inbox: mpsc::Receiver<(PeerId, Arrival)>) {
        let (answer, mut answers) = mpsc::unbounded_channel();
        let mut timer = std::pin::pin!(sleep_until(Instant::now()));
        loop {
            self.session.advance(Instant::now().into_std());
            self.act();
            if self.session.is_closed() {
                return;
            }
            self.dispatch(&answer);
            let timeout = self.session.next_timeout().map(Instant::from_std);
            if let Some(deadline) = timeout.filter(|&deadline| deadline != timer.deadline()) {
                timer.as_mut().reset(deadline);
            }
            tokio::select! {
                biased;
                Some(answer) = answers.recv() => self.hear_referee(answer),
                Some((peer, arrival)) = inbox.recv() => self.hear_peer(peer, arrival),
                () = &mut timer, if timeout.is_some() => {}
            }
        }
    }

    fn hear_peer(&mut self, peer: PeerId, arrival: Arrival) {
        match arrival {
            Arrival::Hello(hello, link) => {
                self.links.insert(peer, link);
                self.session.handle_hello(peer, &hello);
            }
            Arrival::Frame(frame) => self.session.handle_frame(peer, &frame),
            Arrival::Datagram(datagram) => self.session.handle_datagram(peer, &datagram),
            Arrival::Disconnected => {
                self.links.remove(&peer);
                self.session.handle_disconnected(peer);
            }
        }
    }

    fn hear_referee(&mut self, answer: Answer<S>) {
        match answer {
            Answer::Early(report) => self.take(report),
            Answer::Done(referee, reports) => {
                self.referee = Some(referee);
                reports.into_iter().for_each(|report| self.take(report));
            }
        }
    }

    fn take(&mut self, report: Report) {
        let now = Instant::now();
        match report {
            Report::Started(file) => {
                self.syncer = file.map(|file| Syncer { file: Arc::new(file), due: now, running: None });
                self.tell(MatchEvent::Started);
            }
            Report::Journalled => {
                self.session.turn_journalled(now.into_std());
                self.syncer.iter_mut().for_each(|syncer| syncer.poll(now));
            }
            Report::Simulated { refusals, hash } => self.session.turn_simulated(&refusals, hash),
            Report::Snapshot(state) => self.session.snapshot_taken(state),
            Report::Ended(end) => {
                self.session.end(now.into_std(), end.clone());
                let (replay, commands) = (self.replay.clone(), self.session.commands_applied());
                self.tell(MatchEvent::Ended(MatchSummary { end, replay, commands }));
            }
            Report::Failed(error, end) => {
                self.session.end(now.into_std(), end);
                self.tell(MatchEvent::Failed(error));
            }
        }
    }

    fn act(&mut self) {
        while let Some(action) = self.session.poll_action() {
            match action {
                HostAction::Send(peer, transmit) => {
                    if let Some(link) = self.links.get(&peer) {
                        link.send(transmit);
                    }
                }
                HostAction::Dismiss(peer, dismissal) => {
                    if let Some(link) = self.links.remove(&peer) {
                        link.close(&dismissal);
                    }
                }
                HostAction::Start(occupants) => self.jobs.push_back(Job::Start(occupants)),
                HostAction::Seal(turn) => self.jobs.push_back(Job::Play(turn)),
                HostAction::TakeSnapshot => self.jobs.push_back(Job::Snapshot),
                HostAction::Report(player, event) => self.record(player, event),
            }
        }
    }

    fn record(&mut self, player: PlayerId, event: SeatEvent) {
        let noted = match event {
            SeatEvent::Left => Some((self.session.tick(), Incident::Left)),
            SeatEvent::Rejoined => Some((self.session.tick(), Incident::Rejoined)),
            SeatEvent::Desynced(tick) => Some((tick, Incident::Desynced)),
            _ => None,
        };
        self.jobs.extend(noted.map(|(tick, incident)| Job::Note(Note { tick, player, incident })));
        self.tell(MatchEvent::Seat(player, event));
    }

    /// Lends the referee to a worker for the next job, if there are both.
    fn dispatch(&mut self, answer: &mpsc::UnboundedSender<Answer<S>>) {
        if self.referee.is_some()
            && let Some(job) = self.jobs.pop_front()
            && let Some(mut referee) = self.referee.take()
        {
            let answer = answer.clone();
            // Sending fails only if the match has been dropped.
            self.pool.spawn(move || {
                let reports = referee.work(job, |report| drop(answer.send(Answer::Early(report))));
                let _ = answer.send(Answer::Done(referee, reports));
            });
        }
    }

    fn tell(&self, event: MatchEvent) {
        // Nobody has to follow a match.
        let _ = self.events.send(event);
    }
}

/// Syncs a journal in the background, so that a slow disk delays no turn.
struct Syncer {
    file: Arc<File>,
    due: Instant,
    running: Option<JoinHandle<()>>,
}

impl Syncer {
    fn poll(&mut self, now: Instant) {
        if now >= self.due && self.running.as_ref().is_none_or(JoinHandle::is_finished) {
            let file = Arc::clone(&self.file);
            let sync = move || file.sync_data().unwrap_or_else(|error| error!("cannot sync a journal: {error}"));
            (self.due, self.running) = (now + SYNC_INTERVAL, Some(spawn_blocking(sync)));
        }
    }
}
