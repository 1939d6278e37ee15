//! Playing one match of a ladder.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use phalanx_client::external::{BotFault, ExternalBot, Program};
use phalanx_client::{CommandId, Event, Offline, Pace, Participant, Request};
use phalanx_lockstep::{EndStatus, Game, MatchEnd, Outcome, PlayerId, Simulation, catch_panic};
use phalanx_recording::EXTENSION;

use super::Ladder;
use super::entrant::Brain;
use super::schedule::Fixture;
use crate::exec::Voice;
use crate::failure::Failure;

/// How much of a replay's name is the bots'.
const MAX_NAMES_BYTES: usize = 120;

/// How a match went.
#[derive(Debug, Default)]
pub(super) struct Played {
    /// The entrant in each seat.
    pub(super) seats: Vec<usize>,
    pub(super) map: Option<String>,
    pub(super) end: Option<MatchEnd>,
    /// What the game did wrong, or which program never answered. Such a match counts for nobody.
    pub(super) failure: Option<String>,
    /// The programs that crashed or hung. Each loses the match, and fails the ladder.
    pub(super) forfeits: Vec<(PlayerId, BotFault)>,

    /// By seat.
    pub(super) lost_turns: Vec<u64>,
    /// The orders of programs, by seat.
    pub(super) refused: Vec<u64>,
    pub(super) replay: Option<PathBuf>,
    pub(super) took: Duration,
}

impl Played {
    pub(super) fn has_failed(&self) -> bool {
        self.failure.is_some() || !self.forfeits.is_empty()
    }

    /// The result of a match that counts.
    pub(super) fn outcome(&self) -> Option<&Outcome> {
        match &self.end.as_ref().filter(|_| self.failure.is_none())?.conclusion {
            EndStatus::Decided(outcome) => Some(outcome),
            EndStatus::Aborted(_) => None,
        }
    }
}

/// An external bot in its seat.
struct Guest<S> {
    player: PlayerId,
    bot: ExternalBot<S>,
    voice: Voice,
}

impl<G: Game> Ladder<G> {
    /// An error is none of the game's or a bot's making, and ends the ladder.
    pub(super) fn bout(&self, fixture: &Fixture) -> Result<Played, Failure> {
        let started = Instant::now();
        let seats: Vec<usize> = self.sides.iter().map(|&side| fixture.lineup[side]).collect();
        let zeros = vec![0; seats.len()];
        let mut played = Played { lost_turns: zeros.clone(), refused: zeros, seats, ..Played::default() };
        let (mut participants, mut programs) = (Vec::new(), Vec::new());
        for (player, entrant) in (0..).map(PlayerId).zip(played.seats.iter().map(|&entrant| &self.entrants[entrant])) {
            participants.push(match &entrant.brain {
                Brain::Strategy(strategy) => Participant::Bot(strategy.clone()),
                Brain::Program(command) => {
                    let name = format!("{} in match {}", entrant.name, fixture.number);
                    let voice = Voice { name, bar: self.bar.clone() };
                    programs.push((
                        player,
                        Program::start(&*self.game, self.args.limits.config(command, &voice))?,
                        voice,
                    ));
                    Participant::Local(entrant.name.clone())
                }
            });
        }
        let opened = caught(|| {
            let setup = self.venue.setup(&*self.game, fixture.seed)?;
            Ok(Offline::new(Arc::clone(&self.game), setup, participants, Pace::Stepped)?)
        });
        match opened {
            Ok(mut offline) => {
                played.map = Some(offline.setup().map_name.clone());
                played.failure = caught(|| self.conduct(&mut offline, programs, &mut played)).err();
                played.failure.iter().for_each(|reason| offline.abort(reason));
                played.end = offline.end().cloned();
                played.replay = Some(self.keep(fixture, offline.replay())?);
                // Even dropping a simulation that has panicked may panic.
                let _ = catch_panic(|| drop(offline));
            }
            Err(reason) => played.failure = Some(reason),
        }
        played.took = started.elapsed();
        Ok(played)
    }

    fn conduct(
        &self,
        offline: &mut Offline<G>,
        programs: Vec<(PlayerId, Program, Voice)>,
        played: &mut Played,
    ) -> Result<(), Failure> {
        let mut guests = Vec::new();
        for (player, program, voice) in programs {
            let bot = ExternalBot::new(program, &*self.game, offline.setup(), offline.sim(), player)?;
            guests.push(Guest { player, bot, voice });
        }
        // The guest of each command, by its id.
        let mut givers = Vec::<u8>::new();
        loop {
            while let Some(event) = offline.poll()? {
                if let Event::Refused { command: command @ CommandId(id), reason, .. } = event {
                    guests[usize::from(givers[id as usize])].bot.refused(command, &reason);
                }
            }
            for Guest { player, bot, voice } in &guests {
                let known = std::mem::replace(&mut played.refused[player.index()], bot.refusals());
                bot.first_refusals().iter().skip(known as usize).for_each(|refusal| voice.refused(refusal));
            }
            let (sim, end) = (offline.sim(), offline.end());
            if end.is_some() || sim.tick().0.is_multiple_of(offline.setup().tick_rate.into()) {
                let broken = |cause| Failure::wrong(format!("an invariant is broken at tick {}: {cause}", sim.tick()));
                sim.check_invariants().map_err(broken)?;
            }
            if let Some(end) = end {
                let is_mute =
                    |guest: &&Guest<_>| !guest.bot.has_answered() && played.lost_turns[guest.player.index()] > 0;
                let mute = guests.iter().find(is_mute).map(|guest| guest.player);
                guests.into_iter().for_each(|guest| guest.bot.end(end));
                return match (&end.conclusion, mute) {
                    (EndStatus::Aborted(reason), _) => Err(Failure::wrong(reason)),
                    (_, Some(player)) => Err(self.never_answered(played, player, "it lost every turn")),
                    (EndStatus::Decided(_), None) => Ok(()),
                };
            }
            // They think at the same time, and are heard in seat order.
            guests.iter_mut().for_each(|guest| guest.bot.offer_turn(sim));
            for (giver, Guest { player, bot, voice }) in (0..).zip(&mut guests) {
                match bot.await_answer(|command| offline.submit_as(*player, command).inspect(|_| givers.push(giver))) {
                    Some(lapse) if lapse.forfeits && !bot.has_answered() => {
                        return Err(self.never_answered(played, *player, &lapse.reason));
                    }
                    Some(lapse) if lapse.forfeits => {
                        offline.request_as(*player, Request::BotFailed(lapse.reason.clone()))?;
                        played.forfeits.push((*player, lapse));
                    }
                    Some(lapse) => {
                        played.lost_turns[player.index()] += 1;
                        voice.lost_turn(played.lost_turns[player.index()], &lapse);
                    }
                    None => {}
                }
            }
            offline.advance(1);
        }
    }

    /// Such a program is broken and not weak, so its match rates nobody.
    fn never_answered(&self, played: &Played, player: PlayerId, reason: &str) -> Failure {
        let name = &self.entrants[played.seats[player.index()]].name;
        Failure::wrong(format!("{name} never gave an answer: {reason}"))
    }

    /// Writes a replay under a name that no file in the folder has.
    fn keep(&self, fixture: &Fixture, replay: &[u8]) -> Result<PathBuf, Failure> {
        let names = Vec::from_iter(fixture.lineup.iter().map(|&entrant| self.entrants[entrant].name.as_str()));
        let names = names.join("-vs-").replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "_");
        let names = &names[..names.floor_char_boundary(MAX_NAMES_BYTES)];
        let stem = format!("{:04}-seed-{}-{names}", fixture.number, fixture.seed);
        let (mut path, mut copy) = (self.args.out.join(format!("{stem}.{EXTENSION}")), 1);
        loop {
            match File::create_new(&path).and_then(|mut file| file.write_all(replay)) {
                Ok(()) => return Ok(path),
                Err(error) if error.kind() == ErrorKind::AlreadyExists => copy += 1,
                Err(error) => return Err(unwritable(&self.args.out, &error)),
            }
            path.set_file_name(format!("{stem}.{copy}.{EXTENSION}"));
        }
    }
}

/// Runs a game's code. Whatever goes wrong in it is the failure of one match.
fn caught<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<T, String> {
    catch_panic(work).map_err(Failure::from).flatten().map_err(|failure| failure.to_string())
}

pub(super) fn unwritable(folder: &Path, error: &io::Error) -> Failure {
    Failure::could_not_run(format!("cannot keep replays in {}: {error}", folder.display()))
}
