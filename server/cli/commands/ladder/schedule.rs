//! The ladder's schedule: who plays whom, on which seed and from which side.

use phalanx_math::Rng;

/// The values of `--mirror`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Mirror {
    /// Besides the other pairings
    Too,
    /// In place of them
    Only,
}

/// One match to be played.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct ScheduledMatch {
    /// Counted from 1.
    pub(super) number: usize,
    pub(super) seed: u64,
    /// The entrant on each side.
    pub(super) lineup: Vec<usize>,
}

impl ScheduledMatch {
    pub(super) fn is_mirror(&self) -> bool {
        self.lineup.iter().all(|&entrant| entrant == self.lineup[0])
    }
}

/// Schedules rounds of pairings until there are enough matches. A pairing has one seed, and is played from every side.
/// A `lone` entrant is in all of them.
pub(super) fn schedule(
    entrants: usize,
    lone: Option<usize>,
    sides: usize,
    mirror: Option<Mirror>,
    seed: u64,
    matches: u32,
) -> Vec<ScheduledMatch> {
    let mut rng = Rng::new(seed);
    let pairings = std::iter::repeat_with(|| {
        let mut round = match (lone, sides) {
            _ if entrants == 1 || mirror == Some(Mirror::Only) => Vec::new(),
            (Some(lone), _) => gauntlet(entrants, lone, sides),
            (None, 2) => round_robin(entrants),
            (None, _) => random_lineups(entrants, sides, &mut rng),
        };
        round.extend((0..entrants).filter(|_| mirror.is_some()).map(|entrant| vec![entrant; sides]));
        round
    });
    let mut schedule = Vec::new();
    for (pairing, first) in (0..).zip(pairings.flatten()) {
        if schedule.len() >= matches as usize {
            break;
        }
        // It stops where the sides repeat, since the same match would be played again.
        let mut lineup = first.clone();
        loop {
            let number = schedule.len() + 1;
            let seed = seed.wrapping_add(pairing);
            schedule.push(ScheduledMatch { number, seed, lineup: lineup.clone() });
            lineup.rotate_right(1);
            if lineup == first {
                break;
            }
        }
    }
    schedule
}

/// Returns a round robin, in an order that keeps the round fair if it is cut short.
fn round_robin(entrants: usize) -> Vec<Vec<usize>> {
    let at_distance = |distance: usize| {
        let firsts = if 2 * distance == entrants { distance } else { entrants };
        (0..firsts).map(move |first| vec![first, (first + distance) % entrants])
    };
    (1..=entrants / 2).flat_map(at_distance).collect()
}

/// Returns the lineups of one entrant against each of the others.
fn gauntlet(entrants: usize, lone: usize, sides: usize) -> Vec<Vec<usize>> {
    let others = (0..entrants).filter(|&other| other != lone);
    let lineup = |first| [lone].into_iter().chain(others.clone().cycle().skip(first)).take(sides).collect();
    (0..entrants - 1).map(lineup).collect()
}

/// Returns lineups that give each entrant as many sides as any other, with random neighbours.
fn random_lineups(entrants: usize, sides: usize, rng: &mut Rng) -> Vec<Vec<usize>> {
    let mut order = Vec::from_iter(0..entrants);
    rng.shuffle(&mut order);
    let lineup_from = |first: usize| {
        let mut lineup: Vec<usize> = (0..sides).map(|side| order[(first * sides + side) % entrants]).collect();
        rng.shuffle(&mut lineup);
        lineup
    };
    (0..entrants).map(lineup_from).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use super::*;

    #[test]
    fn a_round_has_every_pair_from_both_sides_on_one_seed() {
        for entrants in 2..=9 {
            let matches = entrants * (entrants - 1);
            let schedule = schedule(entrants, None, 2, None, 7, matches as u32 - 1);
            assert_eq!(schedule.len(), matches);
            assert_eq!(BTreeSet::from_iter(schedule.iter().map(|scheduled| &scheduled.lineup)).len(), matches);
            for (seed, pair) in (7..).zip(schedule.chunks(2)) {
                assert_eq!((pair[0].seed, pair[1].seed), (seed, seed));
                assert_eq!(pair[0].lineup, [pair[1].lineup[1], pair[1].lineup[0]]);
            }
        }
    }

    #[test]
    fn a_lone_entrant_meets_the_others_in_turn() {
        let lineups = |sides| Vec::from_iter(schedule(4, Some(3), sides, None, 1, 6).into_iter().map(|f| f.lineup));
        assert_eq!(lineups(2), [[3, 0], [0, 3], [3, 1], [1, 3], [3, 2], [2, 3]]);
        assert_eq!(lineups(3), [[3, 0, 1], [1, 3, 0], [0, 1, 3], [3, 1, 2], [2, 3, 1], [1, 2, 3]]);
    }

    #[test]
    fn a_mirror_match_is_played_once_on_its_seed() {
        let listed =
            |mirror| Vec::from_iter(schedule(2, None, 2, mirror, u64::MAX, 4).into_iter().map(|f| (f.seed, f.lineup)));
        let too = [(u64::MAX, vec![0, 1]), (u64::MAX, vec![1, 0]), (0, vec![0, 0]), (1, vec![1, 1])];
        assert_eq!(listed(Some(Mirror::Too)), too);
        let only = [(u64::MAX, vec![0, 0]), (0, vec![1, 1]), (1, vec![0, 0]), (2, vec![1, 1])];
        assert_eq!(listed(Some(Mirror::Only)), only);
    }

    #[test]
    fn with_more_sides_everyone_has_every_side_equally_often() {
        for (entrants, sides) in [(2, 3), (3, 8), (5, 3), (4, 4), (7, 4)] {
            let mut times = BTreeMap::new();
            for scheduled in schedule(entrants, None, sides, None, 1, (3 * entrants * sides) as u32) {
                assert!(!scheduled.is_mirror());
                scheduled.lineup.into_iter().enumerate().for_each(|place| *times.entry(place).or_insert(0) += 1);
            }
            assert_eq!(Vec::from_iter(times.into_values()), vec![3 * sides; entrants * sides]);
        }
    }
}
