//! Holding the host, the clients, the bots' orders and the replay against each other.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::BufReader;
use std::time::Duration;

use phalanx_lockstep::{Action, EndStatus, Game, PlayerId, Simulation, StateHash, Tick};
use phalanx_recording::{Playback, Step};

use crate::discrepancies::Discrepancies;
use crate::testimony::{Diary, Order, Testimony};
use crate::{Fault, Net};

/// On a good line, a command given this close to the end may still have been on its way.
const IN_FLIGHT_TICKS: u32 = 10;
/// On a bad one, a client has this long after its last trouble to notice it, come back and catch up.
const RECOVERY: Duration = Duration::from_secs(15);

/// Verifies the replay, and checks that it holds every order once and in order, and what everyone says it holds.
/// The game's invariants are checked once a second of it, and at its end.
pub(crate) fn audit<G: Game>(game: &G, net: Net, testimony: &Testimony) -> Result<(), Fault> {
    let Testimony { host, diaries, .. } = testimony;
    if let EndStatus::Aborted(reason) = &host.end.conclusion {
        return Err(Fault::Aborted(reason.clone()));
    }
    for &(player, tick) in &testimony.desyncs {
        if !diaries[player.index()].corruptions.iter().any(|&corrupted| corrupted <= tick) {
            return Err(Fault::Desync { player, tick });
        }
    }
    let (mut playback, header) = Playback::new(game, BufReader::new(File::open(&host.replay).map_err(Fault::System)?))?;
    let mut accounts: Vec<_> = diaries.iter().map(Account::new).collect();
    let (mut hashes, mut by_host_bots) = (vec![playback.sim().hash()], 0);
    let end = loop {
        let (turn, refusals, hash) = match playback.step()? {
            Step::Turn { turn, refusals, hash, .. } => (turn, refusals, hash),
            Step::End(end) => break end,
        };
        hashes.push(hash);
        let (sim, tick) = (playback.sim(), turn.tick.next());
        if tick.0.is_multiple_of(header.setup.tick_rate.into()) || sim.outcome().is_some() {
            sim.check_invariants().map_err(|cause| Fault::Invariant { tick, cause })?;
        }
        for (at, input) in turn.inputs.iter().enumerate() {
            let applied = refusals.iter().all(|refusal| refusal.input != at);
            match &input.action {
                Action::Command(command) if !accounts[input.player.index()].enter(command, applied) => {
                    return Err(Fault::Commands { player: input.player, tick: turn.tick });
                }
                Action::BotCommand(_) => by_host_bots += u64::from(applied),
                _ => {}
            }
        }
    };
    let (mut found, by_clients) =
        (Discrepancies::default(), accounts.iter().map(|account| account.applied).sum::<u64>());
    found.compare_ends(&host.end, &end);
    found.compare("count of applied commands", host.commands, by_host_bots + by_clients);
    found.blame("the host")?;
    (0..)
        .zip(&accounts)
        .try_for_each(|(number, account)| audit_client(net, testimony, PlayerId(number), account, &hashes))
}

fn audit_client(
    net: Net,
    testimony: &Testimony,
    player: PlayerId,
    account: &Account,
    hashes: &[StateHash],
) -> Result<(), Fault> {
    let (Testimony { host, ended_at, undone, .. }, diary) = (testimony, account.diary);
    let calm_since = testimony.calm_since[player.index()];
    let is_false = |(tick, hash): &&(Tick, StateHash)| {
        hashes.get(tick.0 as usize) != Some(hash) && !undone.iter().any(|undone| undone.contains(tick))
    };
    if let Some(&(tick, _)) = diary.sightings.iter().find(is_false) {
        return Err(Fault::Desync { player, tick });
    }
    let had_time = |order: &&Order| match net.is_bad() {
        true => order.at.max(calm_since) + RECOVERY < *ended_at,
        false => order.tick.0 + IN_FLIGHT_TICKS < host.end.ticks.0,
    };
    if let Some(order) = account.first_missing().filter(had_time) {
        return Err(Fault::Commands { player, tick: order.tick });
    }
    let Some(summary) = &diary.summary else { return Ok(()) };
    let (mut found, who) = (Discrepancies::default(), format!("player {player}'s client"));
    found.compare_ends(&summary.end, &host.end);
    if diary.corruptions.is_empty() {
        found.compare("count of desyncs", summary.desyncs, 0);
    }
    found.blame(&who)?;
    if diary.is_corrupt {
        // It may have gone wrong too late to be repaired, or in a way that made no difference.
        let excused = summary.hash == host.end.hash || (summary.desyncs > 0 && *ended_at < calm_since + 2 * RECOVERY);
        return if excused { Ok(()) } else { Err(Fault::Unrepaired(player)) };
    }
    found.compare("simulation's tick", summary.ticks, host.end.ticks);
    found.compare("simulation's hash", summary.hash, host.end.hash);
    found.compare("count of applied commands", summary.commands, account.applied);
    found.compare("count of refused commands", summary.refused, account.refused);
    if diary.lives.len() <= 1 && diary.corruptions.is_empty() && undone.is_empty() {
        found.compare("count of refusals heard", diary.refusals, account.refused);
    }
    found.blame(&who)
}

/// One seat's commands in the replay. They must be those of each of its client's lives in turn, each life's from its
/// first on and without a gap. Only a life's last ones can die with it.
struct Account<'a> {
    diary: &'a Diary,
    /// Every reading of the commands so far, as a life and how many of its orders have been seen. Bots repeat
    /// themselves, so there can be several.
    readings: BTreeSet<(usize, usize)>,
    applied: u64,
    refused: u64,
}

impl<'a> Account<'a> {
    fn new(diary: &'a Diary) -> Self {
        Self { diary, readings: [(0, 0)].into(), applied: 0, refused: 0 }
    }

    /// False if no reading has this command next.
    fn enter(&mut self, command: &[u8], applied: bool) -> bool {
        let lives = &self.diary.lives;
        let later = self.readings.first().map_or(0..0, |(life, _)| life + 1..lives.len()).map(|life| (life, 0));
        let fits = |&(life, seen): &(usize, usize)| {
            lives.get(life).and_then(|orders| orders.get(seen)).is_some_and(|order| order.command == command)
        };
        self.readings =
            self.readings.iter().copied().chain(later).filter(fits).map(|(life, seen)| (life, seen + 1)).collect();
        self.applied += u64::from(applied);
        self.refused += u64::from(!applied);
        !self.readings.is_empty()
    }

    /// The first order of the last life that is not in the replay.
    fn first_missing(&self) -> Option<&'a Order> {
        let last = self.readings.last().filter(|(life, _)| life + 1 == self.diary.lives.len());
        self.diary.lives.last()?.get(last.map_or(0, |(_, seen)| *seen))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use phalanx_lockstep::testing::Tally;

    use super::*;
    use crate::Soak;
    use crate::plan::Plan;
    use crate::trial::play_match;
    use crate::troubled::Troubled;

    #[test]
    fn notices_every_kind_of_false_testimony() {
        let (game, data) = (Troubled::new(&Arc::new(Tally::default()), false), tempfile::tempdir().unwrap());
        let truth = play_match(&game, &Plan::new(&*game, &Soak::default(), 1).unwrap(), data.path()).unwrap();
        let audit_with = |change: &dyn Fn(&mut Testimony)| {
            let mut testimony = truth.clone();
            change(&mut testimony);
            audit(&*game, Net::Perfect, &testimony)
        };
        audit_with(&|_| {}).unwrap();

        let with_orders = |change: fn(&mut Vec<Order>)| audit_with(&|told| change(&mut told.diaries[0].lives[0]));
        let dropped = with_orders(|orders| orders.insert(9, orders[9].clone()));
        let invented = with_orders(|orders| drop(orders.remove(9)));
        let never_sealed = with_orders(|orders| orders.push(orders[0].clone()));
        for result in [dropped, invented, never_sealed] {
            assert!(matches!(result, Err(Fault::Commands { .. })), "{result:?}");
        }
        let wrong_hash = audit_with(&|told| told.diaries[1].summary.as_mut().unwrap().hash.0 ^= 1);
        let wrong_count = audit_with(&|told| told.host.commands += 1);
        let unheard_of = audit_with(&|told| told.diaries[1].refusals += 1);
        let (told, real) = (StateHash(truth.host.end.hash.0 ^ 1), truth.host.end.hash);
        assert_eq!(
            wrong_hash.as_ref().unwrap_err().to_string(),
            format!(
                "player 1's client disagrees with the replay: its simulation's hash is {told}, and should be {real}"
            )
        );
        for result in [wrong_hash, wrong_count, unheard_of] {
            assert!(matches!(result, Err(Fault::Disagreement { .. })), "{result:?}");
        }
        let wrong_state = audit_with(&|told| told.diaries[1].sightings[5].1.0 ^= 1);
        assert!(matches!(wrong_state, Err(Fault::Desync { tick: Tick(6), .. })), "{wrong_state:?}");
    }
}
