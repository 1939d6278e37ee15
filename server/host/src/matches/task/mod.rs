//! One match's task. It joins the protocol's state machine to the connections, the timer and the referee.

mod errands;
mod reports;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use phalanx_lockstep::{EndStatus, Game, MatchEnd, NoteKind};
use phalanx_protocol::limits::OUTAGE_THRESHOLD;
use phalanx_protocol::{AdminCommandError, DesyncDump, HostAction, HostSession, MatchId, PeerId};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep_until};

use crate::admin::request::AdminRequest;
use crate::matches::cpu_load::CpuLoad;
use crate::matches::desync_report::investigate;
use crate::matches::event::EventSender;
use crate::matches::open::{HostContext, OpenedMatch};
use crate::matches::worker::{Job, Referee, Report};
use crate::net::peer_event::{PeerEvent, PeerEventReceivers};
use crate::net::peer_sender::PeerSender;
use crate::net::replay_sender::{ReplayAnswer, ReplaySender};
use crate::storage::access::is_withheld;
use crate::storage::syncer::Syncer;
use crate::thread_pool::Pools;
use crate::{MatchEvent, MatchSummary, Metric};

/// How often a journal that can't be written is tried again.
const RETRY_INTERVAL: Duration = Duration::from_secs(1);

/// What comes back from a worker.
enum Answer<G: Game> {
    Early(Report),
    Done(Box<Referee<G>>, Vec<Report>),
    SyncFailed,
}

pub(crate) struct MatchTask<G: Game> {
    id: MatchId,
    context: Arc<HostContext<G>>,
    session: HostSession,
    links: BTreeMap<PeerId, PeerSender>,
    /// `None` while a worker has it.
    referee: Option<Box<Referee<G>>>,
    jobs: VecDeque<Job>,
    /// Admins who wait to hear that their action is in the journal, each with the number of jobs still ahead.
    receipts: Vec<(usize, oneshot::Sender<Result<(), AdminCommandError>>)>,
    pools: Pools,
    cpu_load: CpuLoad,
    syncer: Option<Syncer>,
    retry_at: Option<Instant>,
    /// There once the replay is complete. A match that has failed has none, and the file of its name may be another's.
    replay: Option<(MatchEnd, Arc<ReplaySender>)>,
    /// Both clocks at the last look, to notice that the machine has slept.
    clocks: (Instant, SystemTime),
    events: EventSender,
}

impl<G: Game> MatchTask<G> {
    pub(crate) fn new(
        id: MatchId,
        context: Arc<HostContext<G>>,
        OpenedMatch { session, referee, end, .. }: OpenedMatch<G>,
        pools: Pools,
        cpu_load: CpuLoad,
        events: EventSender,
    ) -> Self {
        let (links, referee, jobs) = (BTreeMap::new(), Some(Box::new(referee)), VecDeque::new());
        let mut runner = Self {
            id,
            context,
            session,
            links,
            referee,
            jobs,
            receipts: Vec::new(),
            pools,
            cpu_load,
            syncer: None,
            retry_at: None,
            replay: None,
            clocks: (Instant::now(), SystemTime::now()),
            events,
        };
        end.into_iter().for_each(|end| runner.tell_end(end));
        runner
    }

    /// Runs the match until it is closed.
    pub(crate) async fn run(&mut self, mut arrivals: PeerEventReceivers, mut errands: mpsc::Receiver<AdminRequest>) {
        let (answer, mut answers) = mpsc::unbounded_channel();
        let mut timer = std::pin::pin!(sleep_until(Instant::now()));
        loop {
            let now = Instant::now();
            self.detect_sleep(now);
            self.session.advance(now.into_std());
            self.act();
            if self.session.is_closed() {
                return self.context.folder.remove_manifest(&self.id);
            }
            self.tend_journal(now, &answer);
            self.dispatch(&answer);
            let sync_at = self.syncer.as_ref().and_then(Syncer::due);
            let timeouts = [self.session.next_timeout().map(Instant::from_std), self.retry_at, sync_at];
            let timeout = timeouts.into_iter().flatten().min();
            if let Some(deadline) = timeout.filter(|&deadline| deadline != timer.deadline()) {
                timer.as_mut().reset(deadline);
            }
            tokio::select! {
                biased;
                Some(answer) = answers.recv() => self.hear_referee(answer),
                Some((peer, arrival)) = arrivals.players.recv() => self.hear_peer(peer, arrival),
                () = &mut timer, if timeout.is_some() => {}
                Some(errand) = errands.recv() => self.hear_console(errand),
                Some((peer, arrival)) = arrivals.spectators.recv() => self.hear_peer(peer, arrival),
            }
        }
    }

    /// The monotonic clock stands still while the machine sleeps, so only the wall clock shows such a stall.
    fn detect_sleep(&mut self, now: Instant) {
        // In virtual time the two clocks have nothing to do with each other.
        if self.pools.matches.is_inline() {
            return;
        }
        let (before, wall_before) = std::mem::replace(&mut self.clocks, (now, SystemTime::now()));
        if self.clocks.1.duration_since(wall_before).is_ok_and(|wall| wall >= now - before + OUTAGE_THRESHOLD) {
            self.session.handle_stall(now.into_std());
        }
    }

    fn replay_answer(&self) -> ReplayAnswer {
        match &self.replay {
            Some((end, _)) if is_withheld(&self.context.folder, &self.id, end) => ReplayAnswer::Withheld,
            Some((_, replay_sender)) => ReplayAnswer::Send(Arc::clone(replay_sender)),
            None => ReplayAnswer::Unavailable,
        }
    }

    fn hear_peer(&mut self, peer: PeerId, arrival: PeerEvent) {
        let now = Instant::now().into_std();
        match arrival {
            PeerEvent::Hello(hello, address, link) => {
                self.links.insert(peer, link);
                self.session.handle_hello(now, peer, address, &hello);
            }
            PeerEvent::Frame(frame) => self.session.handle_frame(now, peer, &frame),
            PeerEvent::Datagram(datagram) => self.session.handle_datagram(now, peer, &datagram),
            PeerEvent::Disconnected => {
                self.links.remove(&peer);
                self.session.handle_disconnected(now, peer);
            }
        }
    }

    fn measure(&self, measurement: Metric) {
        self.context.meter.record(measurement);
    }

    fn hear_referee(&mut self, answer: Answer<G>) {
        match answer {
            Answer::Early(report) => self.take(report),
            Answer::SyncFailed => self.jobs.push_back(Job::Retry),
            Answer::Done(referee, reports) => {
                self.referee = Some(referee);
                reports.into_iter().for_each(|report| self.take(report));
                self.syncer.iter_mut().for_each(Syncer::touch);
                self.receipts.iter_mut().for_each(|(ahead, _)| *ahead -= 1);
                self.send_receipts();
            }
        }
    }

    fn act(&mut self) {
        while let Some(action) = self.session.poll_action() {
            match action {
                HostAction::Send(peer, transmit) => self.links.get(&peer).map_or((), |link| link.send(transmit)),
                HostAction::Dismiss(peer, why) => {
                    self.measure(Metric::Disconnect(why.kind));
                    self.links.remove(&peer).map_or((), |link| link.close(&why))
                }
                HostAction::Start(manifest) => self.jobs.push_back(Job::Start(manifest)),
                HostAction::Seal(turn) => self.jobs.push_back(Job::Play(turn)),
                HostAction::TakeSnapshot { session_state } => self.jobs.push_back(Job::Snapshot { session_state }),
                HostAction::SetBot(player, strategy) => self.jobs.push_back(Job::SetBot(player, strategy)),
                HostAction::Abandon(reason) => self.jobs.push_back(Job::Abort(EndStatus::Aborted(reason))),
                HostAction::Inquest(evidence) => self.hold_inquest(evidence),
                HostAction::SendReplay(peer) => {
                    self.links.get(&peer).map_or((), |link| link.send_replay(self.replay_answer()))
                }
                HostAction::Log(note) => self.events.tell(MatchEvent::Note(note)),
                HostAction::Record(note) => self.jobs.push_back(Job::Note(note)),
                HostAction::Note(note) => {
                    match note.kind {
                        NoteKind::Desynced => self.measure(Metric::Desync),
                        NoteKind::Rejoined => self.measure(Metric::Reconnect),
                        _ => {}
                    }
                    self.jobs.push_back(Job::Note(note.clone()));
                    self.events.tell(MatchEvent::Note(note));
                }
            }
        }
    }

    fn tend_journal(&mut self, now: Instant, answer: &mpsc::UnboundedSender<Answer<G>>) {
        if self.retry_at.is_some_and(|retry_at| now >= retry_at) {
            self.retry_at = Some(now + RETRY_INTERVAL);
            self.jobs.push_back(Job::Retry);
        }
        if let Some(syncer) = &mut self.syncer {
            let answer = answer.clone();
            syncer.poll(now, move || drop(answer.send(Answer::SyncFailed)));
        }
    }

    /// Lends the referee to a worker for the next job, if there are both.
    fn dispatch(&mut self, answer: &mpsc::UnboundedSender<Answer<G>>) {
        if self.referee.is_some()
            && let Some(job) = self.jobs.pop_front()
            && let Some(mut referee) = self.referee.take()
        {
            let pool = if self.cpu_load.is_heavy() { &self.pools.heavy } else { &self.pools.matches }.clone();
            // Sending fails only if the match has been dropped.
            let (answer, first) = (answer.clone(), answer.clone());
            let work = move |mut referee: Box<Referee<G>>, job| {
                pool.spawn(move || {
                    let reports = referee.work(job, |report| drop(answer.send(Answer::Early(report))));
                    let _ = answer.send(Answer::Done(referee, reports));
                });
            };
            let Job::Play(turn) = job else { return work(referee, job) };
            self.pools.journals.spawn(move || {
                let rest = referee.write_ahead(turn, |report| drop(first.send(Answer::Early(report))));
                work(referee, rest);
            });
        }
    }

    fn hold_inquest(&self, evidence: DesyncDump) {
        let (context, id, tell) = (Arc::clone(&self.context), self.id.clone(), self.events.promise_report());
        let report = move || tell(investigate(&context, &id, &evidence));
        self.pools.forensics.spawn(report);
    }

    fn tell_end(&mut self, end: MatchEnd) {
        let (replay, commands) = (self.context.folder.replay(&self.id), self.session.commands_applied());
        self.cpu_load.end();
        self.replay = Some((end.clone(), ReplaySender::new(replay.clone(), self.pools.replays.clone())));
        let players = self.session.player_infos();
        self.events.tell(MatchEvent::Ended(MatchSummary { end, replay, commands, players }));
    }
}
