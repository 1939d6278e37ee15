//! A match without a host: a driver of the [match core](phalanx_match) that has a clock, local seats and a replay in memory.

mod clock;
mod error;
mod load;
mod originals;
mod save;
mod saved_session;
mod seat;
mod step;

use std::collections::VecDeque;
use std::sync::Arc;

use phalanx_lockstep::text::{distinct_names, sanitize};
use phalanx_lockstep::{Game, GameError, MatchEnd, MatchSetup, Note, NoteKind, PlayerId, StateHash, Tick, catch_panic};
use phalanx_match::{MatchCore, Sequencer};
use phalanx_protocol::limits::{MAX_CHAT_CHARS, MAX_NAME_CHARS};
use phalanx_protocol::{CommandId, Request, SeatStatus, Status, SubmitError};
use phalanx_recording::{Header, Writer};
use web_time::SystemTime;

pub use self::clock::Pace;
use self::clock::TickClock;
pub use self::error::{OfflineError, SaveFault};
use self::originals::Originals;
pub use self::save::write_save_file;
use self::seat::OfflineSeat;
pub use self::seat::Participant;
use self::step::IN_MEMORY;
use crate::{ClientError, Event};

/// The largest replay of an offline match. It is kept in memory, and the match is aborted once it is larger.
pub const MAX_REPLAY_BYTES: usize = 1 << 30;

/// The largest save: the replay so far, and the largest snapshot.
pub const MAX_SAVE_BYTES: u64 = 2 << 30;

/// A match in this process alone, which a game loop drives as it does a [`Client`](crate::Client).
///
/// ```
/// use std::sync::Arc;
///
/// use phalanx_client::{Event, Offline, Pace, Participant};
/// use phalanx_lockstep::testing::{Order, Tally};
/// use phalanx_lockstep::{Game, MatchOptions, PlayerId};
///
/// let game = Arc::new(Tally::default());
/// let setup = game.setup(&MatchOptions::default())?;
/// let seats = vec![Participant::Local("Ada".into()), Participant::Bot("steady".into())];
/// let mut offline = Offline::new(game, setup, seats, Pace::Stepped)?;
/// offline.advance(10);
/// while let Some(event) = offline.poll()? {
///     if let Event::Started(me) = event {
///         offline.submit(Order::add(me, 5))?;
///     }
/// }
/// assert_eq!(offline.sim().counter(PlayerId(0)), 5);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Offline<G: Game> {
    game: Arc<G>,
    setup: MatchSetup,
    core: MatchCore<G::Sim, Writer<Vec<u8>>>,
    sequencer: Sequencer,
    seats: Vec<OfflineSeat>,
    next_command: u64,
    events: VecDeque<Event>,
    status: Status,
    clock: TickClock,
    /// Steps that [`advance`](Self::advance) has asked for, and that have not been taken yet.
    requested_steps: u32,
    originals: Originals,
    polled: bool,
    panicked: bool,
}

impl<G: Game> Offline<G> {
    /// Starts a match with one participant for each seat. The first local one is ours. Without one, we watch.
    pub fn new(
        game: Arc<G>,
        setup: MatchSetup,
        participants: Vec<Participant>,
        pace: Pace,
    ) -> Result<Self, OfflineError> {
        setup.check(game.name(), game.version())?;
        let mut header = Header::new(setup).with_build(game.fingerprint());
        header.started_unix_s = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs());
        header.seats = participants.iter().map(recorded_seat).collect();
        let replay = Writer::new(Vec::new(), &header).map_err(GameError::invalid)?;
        let mut offline = catch_panic(|| {
            let core = MatchCore::create(&*game, &header.setup)?.with_recorder(replay);
            Self::assemble(game, header.setup, core, participants)
        })??;
        offline.set_pace(pace)?;
        Ok(offline)
    }

    /// Does one unit of work, such as a simulation step, and returns the next event. It never blocks.
    ///
    /// Call it until it returns `None`. The only error is a panic of the game or of a bot, which ends the replay too.
    pub fn poll(&mut self) -> Result<Option<Event>, ClientError> {
        if self.panicked {
            return Err(ClientError::Stopped);
        }
        if !self.polled {
            self.polled = true;
            self.clock.restart();
        }
        if self.events.is_empty() && self.end().is_none() && (self.requested_steps > 0 || self.clock.take_step()) {
            self.requested_steps = self.requested_steps.saturating_sub(1);
            if let Err(panicked) = catch_panic(|| self.step()).flatten() {
                self.abort(&panicked.to_string());
                self.panicked = true;
                return Err(panicked.into());
            }
        }
        Ok(self.events.pop_front())
    }

    /// Lets the next polls take this many more steps, at any pace and in a pause too.
    pub fn advance(&mut self, ticks: u32) {
        self.requested_steps = self.requested_steps.saturating_add(ticks);
    }

    /// Changes the speed, or switches between the clock and manual stepping.
    pub fn set_pace(&mut self, pace: Pace) -> Result<(), OfflineError> {
        self.clock.set_pace(pace, self.setup.tick_rate)
    }

    /// Submits a command for our seat. It is applied in the next step, unless many are waiting before it.
    pub fn submit(&mut self, command: Vec<u8>) -> Result<CommandId, SubmitError> {
        self.submit_as(self.player().ok_or(SubmitError::Spectator)?, command)
    }

    /// Submits a command for any local seat. All of them share one series of ids, and the [refusals](Event::Refused).
    pub fn submit_as(&mut self, player: PlayerId, command: Vec<u8>) -> Result<CommandId, SubmitError> {
        let id = CommandId(self.next_command);
        self.local_seat(player)?;
        self.sequencer.push_command(player, command)?;
        self.seats[player.index()].pending_ids.push_back(id);
        self.next_command = id.0.wrapping_add(1);
        Ok(id)
    }

    /// Whether a [submitted](Self::submit) command has been applied to [`sim`](Self::sim), or refused.
    pub fn is_settled(&self, command: CommandId) -> bool {
        command.0 < self.next_command && self.seats.iter().all(|seat| !seat.pending_ids.contains(&command))
    }

    /// Pauses, unpauses, surrenders or chats. Pauses have no budget, and a spectator may pause too.
    pub fn request(&mut self, request: Request) -> Result<(), SubmitError> {
        match (self.player(), request) {
            (Some(player), request) => self.request_as(player, request),
            (None, _) if self.end().is_some() => Err(SubmitError::NotRunning),
            (None, request @ (Request::Pause | Request::Unpause)) => {
                self.set_paused(None, request == Request::Pause);
                Ok(())
            }
            (None, _) => Err(SubmitError::Spectator),
        }
    }

    /// Like [`request`](Self::request), for any local seat.
    pub fn request_as(&mut self, player: PlayerId, request: Request) -> Result<(), SubmitError> {
        let seat = self.local_seat(player)?;
        match request {
            Request::Pause | Request::Unpause => self.set_paused(Some(player), request == Request::Pause),
            Request::Surrender | Request::BotFailed(_) => {
                seat.resignation.get_or_insert(match request {
                    Request::BotFailed(reason) => NoteKind::BotFailed { reason: sanitize(&reason, MAX_CHAT_CHARS) },
                    _ => NoteKind::Surrendered,
                });
                if self.status.paused_by == Some(player) {
                    self.set_paused(Some(player), false);
                }
            }
            Request::Chat(audience, text) => match sanitize(&text, MAX_CHAT_CHARS) {
                text if text.is_empty() => self.deny("the line is empty"),
                text => self.record_note(player, NoteKind::Chat { audience, text }),
            },
            _ => self.deny("only a host can do that"),
        }
        Ok(())
    }

    /// Ends a running match undecided, so that its [replay](Self::replay) is complete.
    pub fn abort(&mut self, reason: &str) {
        if let Some(end) = self.core.abort(sanitize(reason, 4 * MAX_CHAT_CHARS)).expect(IN_MEMORY) {
            self.report_end(end);
        }
    }

    /// Our seat: the first local one.
    pub fn player(&self) -> Option<PlayerId> {
        (0..).zip(&self.seats).find(|(_, seat)| seat.is_local()).map(|(player, _)| PlayerId(player))
    }

    /// The player or bot in each seat.
    pub fn participants(&self) -> Vec<Participant> {
        self.seats.iter().map(|seat| seat.participant.clone()).collect()
    }

    /// The state of the seats, and whether the match is paused.
    pub fn status(&self) -> &Status {
        &self.status
    }

    /// The simulation as of the last poll.
    pub fn sim(&self) -> &G::Sim {
        self.core.sim()
    }

    /// The match's setup.
    pub fn setup(&self) -> &MatchSetup {
        &self.setup
    }

    /// The cached hash of [`sim`](Self::sim).
    pub fn hash(&self) -> StateHash {
        self.core.hash()
    }

    /// The interpolation factor for drawing between two ticks, from 0 at the last step to 1 at the next.
    ///
    /// It holds still in a pause, and is 1 at the [stepped](Pace::Stepped) pace.
    pub fn tick_fraction(&self) -> f32 {
        self.clock.fraction()
    }

    /// How the match ended, once it has.
    pub fn end(&self) -> Option<&MatchEnd> {
        self.core.end()
    }

    /// The replay from tick 0, also after a load. It verifies once the match has ended or been [aborted](Self::abort).
    ///
    /// It only ever grows, so it can be written to a file as the match goes, and [resumed](Self::resume) from there.
    pub fn replay(&self) -> &[u8] {
        self.core.recorder().get_ref()
    }

    /// Builds a match around `core` at its current tick, with new bots, and queues the first events.
    fn assemble(
        game: Arc<G>,
        setup: MatchSetup,
        core: MatchCore<G::Sim, Writer<Vec<u8>>>,
        participants: Vec<Participant>,
    ) -> Result<Self, GameError> {
        if participants.len() != setup.players() {
            return Err(GameError::invalid(format!(
                "{} participants for {} seats",
                participants.len(),
                setup.players()
            )));
        }
        let mut offline = Self {
            status: Status::default(),
            sequencer: Sequencer::new(&setup),
            game,
            setup,
            core,
            seats: participants.into_iter().map(OfflineSeat::new).collect(),
            next_command: 0,
            events: VecDeque::new(),
            clock: TickClock::new(),
            requested_steps: 0,
            originals: Originals::default(),
            polled: false,
            panicked: false,
        };
        offline.status.seats = offline.seats.iter().enumerate().map(initial_status).collect();
        let names = Vec::from_iter(offline.status.seats.iter().map(|seat| seat.name.clone()));
        for (seat, name) in offline.status.seats.iter_mut().zip(distinct_names(&names, MAX_NAME_CHARS)) {
            seat.name = name;
        }
        for player in offline.players() {
            offline.start_bot(player)?;
        }
        offline.events.push_back(offline.player().map_or(Event::Watching, Event::Joined));
        if offline.core.tick() > Tick(0) {
            offline.events.push_back(Event::Restored(offline.core.tick()));
        }
        offline.events.push_back(Event::Status);
        if let Some(player) = offline.player() {
            offline.events.push_back(Event::Started(player));
        }
        if let Some(end) = offline.core.end_if_decided().expect(IN_MEMORY) {
            offline.report_end(end);
        }
        Ok(offline)
    }

    fn players(&self) -> impl Iterator<Item = PlayerId> + use<G> {
        (0..self.seats.len() as u8).map(PlayerId)
    }

    /// Gives a bot's seat a new bot. It does nothing for a local seat.
    fn start_bot(&mut self, player: PlayerId) -> Result<(), GameError> {
        match &self.seats[player.index()].participant {
            Participant::Bot(strategy) => self.core.set_bot(&*self.game, &self.setup, player, strategy),
            Participant::Local(_) => Ok(()),
        }
    }

    fn local_seat(&mut self, player: PlayerId) -> Result<&mut OfflineSeat, SubmitError> {
        let seat = self.seats.get_mut(player.index()).filter(|seat| seat.is_local()).ok_or(SubmitError::Spectator)?;
        if self.core.end().is_some() { Err(SubmitError::NotRunning) } else { Ok(seat) }
    }

    /// Pauses or unpauses. Pauses are not recorded, since a match that is saved while paused is loaded running.
    fn set_paused(&mut self, player: Option<PlayerId>, paused: bool) {
        let kind = if paused {
            self.clock.pause().then_some(NoteKind::Paused)
        } else {
            let lasted_ms = self.clock.unpause().map(|lasted| lasted.as_millis().try_into().unwrap_or(u32::MAX));
            lasted_ms.map(|lasted_ms| NoteKind::Unpaused { lasted_ms })
        };
        let Some(kind) = kind else {
            return self.deny(if paused { "the match is paused already" } else { "the match is not paused" });
        };
        self.status.paused_by = player.filter(|_| paused);
        self.status.held = (paused && player.is_none()).then(|| "the spectator has paused it".to_owned());
        self.events.extend([Event::Status, Event::Note(Note { tick: self.core.tick(), player, kind })]);
    }

    fn deny(&mut self, reason: &str) {
        self.events.push_back(Event::Denied(reason.to_owned()));
    }
}

fn recorded_seat(participant: &Participant) -> phalanx_recording::Seat {
    let (Participant::Local(name) | Participant::Bot(name)) = participant;
    phalanx_recording::Seat::new(sanitize(name, MAX_NAME_CHARS), matches!(participant, Participant::Bot(_)))
}

fn initial_status((number, seat): (usize, &OfflineSeat)) -> SeatStatus {
    let phalanx_recording::Seat { name, bot, .. } = recorded_seat(&seat.participant);
    let mut status = SeatStatus::default();
    status.name = name;
    status.connected = !bot;
    status.ready = !bot;
    status.colour = number as u8;
    status.bot = bot;
    status.pauses_left = u8::MAX;
    status.pause_left_ms = u32::MAX;
    status
}
