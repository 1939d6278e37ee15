//! Cross-checks the host's summary, the clients' logs and the bots' commands against the replay.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::BufReader;
use std::time::Duration;

use phalanx_lockstep::{Action, EndStatus, Game, PlayerId, Simulation, StateHash, Tick};
use phalanx_recording::{Playback, PlaybackStep};

use crate::coverage::{TWIN_RESTORES, ending_name};
use crate::discrepancies::Discrepancies;
use crate::fault_injection::FaultyGame;
use crate::observations::{ClientLog, IssuedCommand, Observations};
use crate::twins::RandomTwins;
use crate::{Coverage, NetworkProfile, SoakFault};

/// On a good network, a command issued this close to the end may still have been in flight.
const IN_FLIGHT_TICKS: u32 = 10;
/// On a bad network, the time that a client has after its last disruption to notice it, reconnect and catch up.
const RECOVERY: Duration = Duration::from_secs(15);

/// Verifies the replay, beside twins that are restored at random ticks. Checks that it holds every command once and in
/// order, and that the host and the clients agree with it.
/// The game's invariants are checked once per second of game time, and at the end. Returns what the match has covered.
pub(crate) fn audit<G: Game>(
    game: &FaultyGame<G>,
    net: NetworkProfile,
    observations: &Observations,
) -> Result<Coverage, SoakFault> {
    let Observations { host, client_logs, .. } = observations;
    if let EndStatus::Aborted(reason) = &host.end.conclusion {
        return Err(SoakFault::Aborted(reason.clone()));
    }
    let (mut playback, header) =
        Playback::new(game, BufReader::new(File::open(&host.replay).map_err(SoakFault::System)?))?;
    let mut matchers: Vec<_> = client_logs.iter().map(CommandMatcher::new).collect();
    let mut hashes = vec![playback.sim().hash()];
    let mut by_host_bots = 0;
    let mut twins = RandomTwins::new(game, &header.setup);
    let mut coverage = observations.coverage.clone();
    let mut observer = game.inner().coverage();
    let end = loop {
        let (turn, refusals, hash) = match playback.step()? {
            PlaybackStep::Turn { turn, refusals, hash, .. } => (turn, refusals, hash),
            PlaybackStep::End(end) => break end,
        };
        hashes.push(hash);
        let sim = playback.sim();
        if twins.follow(&turn, sim)? {
            coverage.count(TWIN_RESTORES);
        }
        if let Some(observer) = &mut observer {
            observer.observe(&turn, &refusals, &sim.sim, &mut |name| coverage.count(name));
        }
        let tick = turn.tick.next();
        if tick.0.is_multiple_of(header.setup.tick_rate.into()) || sim.outcome().is_some() {
            sim.check_invariants().map_err(|cause| SoakFault::Invariant { tick, cause })?;
        }
        for (at, input) in turn.inputs.iter().enumerate() {
            let applied = refusals.iter().all(|refusal| refusal.input != at);
            match &input.action {
                Action::Command(command) => {
                    let matcher = &mut matchers[input.player.index()];
                    if !matcher.accept(command, applied) {
                        let expected = matcher.first_missing().map(|issued| game.describe(&issued.command));
                        let expected = expected.unwrap_or_else(|| "none".to_owned());
                        let what =
                            format!("it has the command {}, and the bot's next was {expected}", game.describe(command));
                        return Err(SoakFault::Commands { player: input.player, tick: turn.tick, what });
                    }
                }
                Action::BotCommand(_) => by_host_bots += u64::from(applied),
                _ => {}
            }
        }
    };
    // This comes after the twins, which would have named the cause.
    for &(player, tick) in &observations.desyncs {
        if !client_logs[player.index()].corruptions.iter().any(|&corrupted| corrupted <= tick) {
            return Err(SoakFault::Desync { player, tick });
        }
    }
    let mut found = Discrepancies::default();
    let by_clients = matchers.iter().map(|matcher| matcher.applied).sum::<u64>();
    found.compare_ends(&host.end, &end);
    found.compare("count of applied commands", host.commands, by_host_bots + by_clients);
    found.ensure_none("the host")?;
    for (number, matcher) in (0..).zip(&matchers) {
        audit_client(game, net, observations, PlayerId(number), matcher, &hashes)?;
    }
    if let EndStatus::Decided(outcome) = &end.conclusion {
        coverage.count(ending_name(outcome.ending));
    }
    Ok(coverage)
}

/// Checks one client's hashes, commands and summary against the replay.
fn audit_client(
    game: &FaultyGame<impl Game>,
    net: NetworkProfile,
    observations: &Observations,
    player: PlayerId,
    matcher: &CommandMatcher,
    hashes: &[StateHash],
) -> Result<(), SoakFault> {
    let Observations { host, ended_at, undone, .. } = observations;
    let log = matcher.log;
    let stable_since = observations.stable_since[player.index()];
    let is_wrong = |(tick, hash): &&(Tick, StateHash)| {
        hashes.get(tick.0 as usize) != Some(hash) && !undone.iter().any(|undone| undone.contains(tick))
    };
    if let Some(&(tick, _)) = log.hashes.iter().find(is_wrong) {
        return Err(SoakFault::Desync { player, tick });
    }
    let had_time = |issued: &&IssuedCommand| match net.is_bad() {
        true => issued.at.max(stable_since) + RECOVERY < *ended_at,
        false => issued.tick.0 + IN_FLIGHT_TICKS < host.end.ticks.0,
    };
    if let Some(issued) = matcher.first_missing().filter(had_time) {
        let what = format!("it lacks the command {}", game.describe(&issued.command));
        return Err(SoakFault::Commands { player, tick: issued.tick, what });
    }
    let Some(summary) = &log.summary else { return Ok(()) };
    let mut found = Discrepancies::default();
    let who = format!("player {player}'s client");
    found.compare_ends(&summary.end, &host.end);
    if log.corruptions.is_empty() {
        found.compare("count of desyncs", summary.desyncs, 0);
    }
    found.ensure_none(&who)?;
    if log.is_corrupt {
        // It may have gone wrong too late to be repaired, or in a way that made no difference.
        let excused = summary.hash == host.end.hash || (summary.desyncs > 0 && *ended_at < stable_since + 2 * RECOVERY);
        return if excused { Ok(()) } else { Err(SoakFault::Unrepaired(player)) };
    }
    found.compare("simulation's tick", summary.ticks, host.end.ticks);
    found.compare("simulation's hash", summary.hash, host.end.hash);
    found.compare("count of applied commands", summary.commands, matcher.applied);
    found.compare("count of refused commands", summary.refused, matcher.refused);
    if log.incarnations.len() <= 1 && log.corruptions.is_empty() && undone.is_empty() {
        found.compare("count of refusals heard", log.refusals, matcher.refused);
    }
    found.ensure_none(&who)
}

/// Matches one seat's commands in the replay against those that its client issued. The replay must hold a gapless prefix
/// of each incarnation's commands, in order: a restart can lose only the last commands of an incarnation.
struct CommandMatcher<'a> {
    log: &'a ClientLog,
    /// Every way to match the commands so far, as an incarnation and the number of its commands matched. Bots repeat
    /// themselves, so there can be several.
    candidates: BTreeSet<(usize, usize)>,
    applied: u64,
    refused: u64,
}

impl<'a> CommandMatcher<'a> {
    fn new(log: &'a ClientLog) -> Self {
        Self { log, candidates: [(0, 0)].into(), applied: 0, refused: 0 }
    }

    /// Matches the replay's next command. Returns false, and changes nothing, if no candidate expects it.
    fn accept(&mut self, command: &[u8], applied: bool) -> bool {
        let incarnations = &self.log.incarnations;
        let later = self
            .candidates
            .first()
            .map_or(0..0, |(incarnation, _)| incarnation + 1..incarnations.len())
            .map(|incarnation| (incarnation, 0));
        let fits = |&(incarnation, seen): &(usize, usize)| {
            incarnations
                .get(incarnation)
                .and_then(|issued_commands| issued_commands.get(seen))
                .is_some_and(|issued| issued.command == command)
        };
        let candidates: BTreeSet<_> = self
            .candidates
            .iter()
            .copied()
            .chain(later)
            .filter(fits)
            .map(|(incarnation, seen)| (incarnation, seen + 1))
            .collect();
        if candidates.is_empty() {
            return false;
        }
        self.candidates = candidates;
        self.applied += u64::from(applied);
        self.refused += u64::from(!applied);
        true
    }

    /// Returns the first command of the last incarnation that is not in the replay.
    fn first_missing(&self) -> Option<&'a IssuedCommand> {
        let last = self.candidates.last().filter(|(incarnation, _)| incarnation + 1 == self.log.incarnations.len());
        self.log.incarnations.last()?.get(last.map_or(0, |(_, seen)| *seen))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use phalanx_lockstep::testing::Tally;

    use super::*;
    use crate::SoakConfig;
    use crate::fault_injection::FaultyGame;
    use crate::plan::MatchPlan;
    use crate::soak_match::play_match;

    #[test]
    fn notices_every_kind_of_wrong_observation() {
        let (game, data) = (FaultyGame::new(&Arc::new(Tally::default()), false), tempfile::tempdir().unwrap());
        let truth = play_match(
            &game,
            &MatchPlan::new(&*game, &SoakConfig::default(), 1).unwrap(),
            data.path(),
            &mut Vec::new(),
        )
        .unwrap();
        let audit_with = |change: &dyn Fn(&mut Observations)| {
            let mut observations = truth.clone();
            change(&mut observations);
            audit(&*game, NetworkProfile::Perfect, &observations)
        };
        audit_with(&|_| {}).unwrap();

        let with_orders = |change: fn(&mut Vec<IssuedCommand>)| {
            audit_with(&|observed| change(&mut observed.client_logs[0].incarnations[0]))
        };
        let dropped = with_orders(|issued_commands| issued_commands.insert(9, issued_commands[9].clone()));
        let invented = with_orders(|issued_commands| drop(issued_commands.remove(9)));
        let never_sealed = with_orders(|issued_commands| issued_commands.push(issued_commands[0].clone()));
        for result in [dropped, invented, never_sealed] {
            assert!(matches!(result, Err(SoakFault::Commands { .. })), "{result:?}");
        }
        let wrong_hash = audit_with(&|observed| observed.client_logs[1].summary.as_mut().unwrap().hash.0 ^= 1);
        let wrong_count = audit_with(&|observed| observed.host.commands += 1);
        let unheard_of = audit_with(&|observed| observed.client_logs[1].refusals += 1);
        let (told, real) = (StateHash(truth.host.end.hash.0 ^ 1), truth.host.end.hash);
        assert_eq!(
            wrong_hash.as_ref().unwrap_err().to_string(),
            format!(
                "player 1's client disagrees with the replay: its simulation's hash is {told}, and should be {real}"
            )
        );
        for result in [wrong_hash, wrong_count, unheard_of] {
            assert!(matches!(result, Err(SoakFault::Disagreement { .. })), "{result:?}");
        }
        let wrong_state = audit_with(&|observed| observed.client_logs[1].hashes[5].1.0 ^= 1);
        assert!(matches!(wrong_state, Err(SoakFault::Desync { tick: Tick(6), .. })), "{wrong_state:?}");
    }
}
