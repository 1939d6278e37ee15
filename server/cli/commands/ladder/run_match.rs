//! Playing one match of a ladder.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use phalanx_client::external::{BotFault, BotProcess, ExternalBot};
use phalanx_client::{CommandId, Event, Offline, Pace, Participant, Request};
use phalanx_lockstep::{EndStatus, Game, MatchEnd, Outcome, PlayerId, Simulation, catch_panic};
use phalanx_recording::EXTENSION;

use super::Ladder;
use super::entrant::BotKind;
use super::schedule::ScheduledMatch;
use crate::exec::BotLog;
use crate::failure::Failure;

/// The most bytes that the bots' names take in a replay's file name.
const MAX_NAMES_BYTES: usize = 120;

/// The result of one ladder match.
#[derive(Debug, Default)]
pub(super) struct PlayedMatch {
    /// The entrant in each seat.
    pub(super) seats: Vec<usize>,
    pub(super) map: Option<String>,
    pub(super) end: Option<MatchEnd>,
    /// Why the match failed: a fault in the game, or a program that never answered. Such a match is not rated.
    pub(super) failure: Option<String>,
    /// The programs that crashed or hung. Each loses the match, and fails the ladder.
    pub(super) forfeits: Vec<(PlayerId, BotFault)>,

    /// The number of turns that each seat's program lost.
    pub(super) lost_turns: Vec<u64>,
    /// The number of refused orders of each seat's program.
    pub(super) refused: Vec<u64>,
    pub(super) replay: Option<PathBuf>,
    pub(super) took: Duration,
}

impl PlayedMatch {
    pub(super) fn has_failed(&self) -> bool {
        self.failure.is_some() || !self.forfeits.is_empty()
    }

    /// Returns the outcome, unless the match failed or was aborted.
    pub(super) fn outcome(&self) -> Option<&Outcome> {
        match &self.end.as_ref().filter(|_| self.failure.is_none())?.conclusion {
            EndStatus::Decided(outcome) => Some(outcome),
            EndStatus::Aborted(_) => None,
        }
    }
}

/// An external bot in its seat.
struct SeatedBot<S> {
    player: PlayerId,
    bot: ExternalBot<S>,
    bot_log: BotLog,
}

impl<G: Game> Ladder<G> {
    /// Plays one match and saves its replay. An error is no fault of the game or of a bot, and ends the ladder.
    pub(super) fn run_match(&self, scheduled: &ScheduledMatch) -> Result<PlayedMatch, Failure> {
        let started = Instant::now();
        let seats: Vec<usize> = self.sides.iter().map(|&side| scheduled.lineup[side]).collect();
        let zeros = vec![0; seats.len()];
        let mut played = PlayedMatch { lost_turns: zeros.clone(), refused: zeros, seats, ..PlayedMatch::default() };
        let mut participants = Vec::new();
        let mut programs = Vec::new();
        for (player, entrant) in (0..).map(PlayerId).zip(played.seats.iter().map(|&entrant| &self.entrants[entrant])) {
            participants.push(match &entrant.kind {
                BotKind::Strategy(strategy) => Participant::Bot(strategy.clone()),
                BotKind::Program(command) => {
                    let name = format!("{} in match {}", entrant.name, scheduled.number);
                    let bot_log = BotLog { name, bar: self.bar.clone() };
                    programs.push((
                        player,
                        BotProcess::start(&*self.game, self.args.limits.config(command, &bot_log))?,
                        bot_log,
                    ));
                    Participant::Local(entrant.name.clone())
                }
            });
        }
        let opened = catch_failure(|| {
            let setup = self.template.setup(&*self.game, scheduled.seed)?;
            Ok(Offline::new(Arc::clone(&self.game), setup, participants, Pace::Stepped)?)
        });
        match opened {
            Ok(mut offline) => {
                played.map = Some(offline.setup().map_name.clone());
                played.failure = catch_failure(|| self.run_to_end(&mut offline, programs, &mut played)).err();
                if let Some(reason) = &played.failure {
                    offline.abort(reason);
                }
                played.end = offline.end().cloned();
                played.replay = Some(self.save_replay(scheduled, offline.replay())?);
                // Even dropping a simulation that has panicked may panic.
                let _ = catch_panic(|| drop(offline));
            }
            Err(reason) => played.failure = Some(reason),
        }
        played.took = started.elapsed();
        Ok(played)
    }

    /// Steps the match to its end, exchanging turns with the external bots and checking the game's invariants.
    fn run_to_end(
        &self,
        offline: &mut Offline<G>,
        programs: Vec<(PlayerId, BotProcess, BotLog)>,
        played: &mut PlayedMatch,
    ) -> Result<(), Failure> {
        let mut seated_bots = Vec::new();
        for (player, program, bot_log) in programs {
            let bot = ExternalBot::new(program, &*self.game, offline.setup(), offline.sim(), player)?;
            seated_bots.push(SeatedBot { player, bot, bot_log });
        }
        // For each command id, the index in `seated_bots` of the bot that sent it.
        let mut senders = Vec::<u8>::new();
        loop {
            while let Some(event) = offline.poll()? {
                if let Event::Refused { command: command @ CommandId(id), reason, .. } = event {
                    seated_bots[usize::from(senders[id as usize])].bot.refused(command, &reason);
                }
            }
            for SeatedBot { player, bot, bot_log } in &seated_bots {
                let known = std::mem::replace(&mut played.refused[player.index()], bot.refusals());
                for refusal in bot.first_refusals().iter().skip(known as usize) {
                    bot_log.refused(refusal);
                }
            }
            let sim = offline.sim();
            let end = offline.end();
            if end.is_some() || sim.tick().0.is_multiple_of(offline.setup().tick_rate.into()) {
                let broken =
                    |cause| Failure::check_failed(format!("an invariant is broken at tick {}: {cause}", sim.tick()));
                sim.check_invariants().map_err(broken)?;
            }
            if let Some(end) = end {
                let never_answered =
                    |seated: &&SeatedBot<_>| !seated.bot.has_answered() && played.lost_turns[seated.player.index()] > 0;
                let silent_player = seated_bots.iter().find(never_answered).map(|seated| seated.player);
                for seated in seated_bots {
                    seated.bot.end(end);
                }
                return match (&end.conclusion, silent_player) {
                    (EndStatus::Aborted(reason), _) => Err(Failure::check_failed(reason)),
                    (_, Some(player)) => Err(self.never_answered(played, player, "it lost every turn")),
                    (EndStatus::Decided(_), None) => Ok(()),
                };
            }
            // The bots think concurrently, and their answers are read in seat order.
            for seated in &mut seated_bots {
                seated.bot.offer_turn(sim);
            }
            for (sender, SeatedBot { player, bot, bot_log }) in (0..).zip(&mut seated_bots) {
                let fault = bot.await_answer(|command| {
                    let id = offline.submit_as(*player, command)?;
                    senders.push(sender);
                    Ok(id)
                });
                match fault {
                    Some(fault) if fault.forfeits && !bot.has_answered() => {
                        return Err(self.never_answered(played, *player, &fault.reason));
                    }
                    Some(fault) if fault.forfeits => {
                        offline.request_as(*player, Request::BotFailed(fault.reason.clone()))?;
                        played.forfeits.push((*player, fault));
                    }
                    Some(fault) => {
                        played.lost_turns[player.index()] += 1;
                        bot_log.warn_lost_turn(played.lost_turns[player.index()], &fault);
                    }
                    None => {}
                }
            }
            offline.advance(1);
        }
    }

    /// Returns the failure for a program that never answered. It is broken and not weak, so its match rates nobody.
    fn never_answered(&self, played: &PlayedMatch, player: PlayerId, reason: &str) -> Failure {
        let name = &self.entrants[played.seats[player.index()]].name;
        Failure::check_failed(format!("{name} never gave an answer: {reason}"))
    }

    /// Writes a replay under a name that no file in the folder has.
    fn save_replay(&self, scheduled: &ScheduledMatch, replay: &[u8]) -> Result<PathBuf, Failure> {
        let names = Vec::from_iter(scheduled.lineup.iter().map(|&entrant| self.entrants[entrant].name.as_str()));
        let names = names.join("-vs-").replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "_");
        let names = &names[..names.floor_char_boundary(MAX_NAMES_BYTES)];
        let stem = format!("{:04}-seed-{}-{names}", scheduled.number, scheduled.seed);
        let mut path = self.args.out.join(format!("{stem}.{EXTENSION}"));
        let mut copy = 1;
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

/// Runs a game's code, and turns an error or a panic into the failure of one match.
fn catch_failure<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<T, String> {
    catch_panic(work).map_err(Failure::from).flatten().map_err(|failure| failure.to_string())
}

pub(super) fn unwritable(folder: &Path, error: &io::Error) -> Failure {
    Failure::could_not_run(format!("cannot keep replays in {}: {error}", folder.display()))
}
