//! Adding up a ladder's matches.

use std::time::Duration;

use phalanx_lockstep::DecidedBy;
use serde::Serialize;

use super::bout::Played;
use super::rating::Results;
use super::schedule::Fixture;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub(super) struct Score {
    pub(super) wins: u64,
    pub(super) draws: u64,
    pub(super) losses: u64,
}

/// How many matches ended in each way.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(super) struct Endings {
    pub(super) elimination: u64,
    pub(super) objective: u64,
    pub(super) tick_limit: u64,
    pub(super) forfeit: u64,
}

/// Which seats won.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Starts {
    pub(super) matches: u64,
    pub(super) draws: u64,
    /// By seat.
    pub(super) wins: Vec<u64>,
}

#[derive(Debug)]
pub(super) struct Standings {
    /// Each seat's side.
    sides: Vec<usize>,
    pub(super) matches: u64,
    pub(super) failures: u64,
    pub(super) ticks: u64,
    /// The sum of the matches' own times.
    pub(super) busy: Duration,
    pub(super) endings: Endings,
    pub(super) starts: Starts,
    pub(super) mirror_starts: Starts,
    /// By entrant, like the following. A match counts once for each side that it played, and not at all if a mirror.
    pub(super) scores: Vec<Score>,
    /// And then by opponent. Two sides that both lost have no result.
    pub(super) pairs: Vec<Vec<Score>>,
    pub(super) forfeits: Vec<u64>,
    pub(super) lost_turns: Vec<u64>,
    pub(super) refused: Vec<u64>,
    pub(super) results: Results,
}

impl Standings {
    pub(super) fn new(entrants: usize, sides: Vec<usize>) -> Self {
        let starts = Starts { matches: 0, draws: 0, wins: vec![0; sides.len()] };
        Self {
            sides,
            matches: 0,
            failures: 0,
            ticks: 0,
            busy: Duration::ZERO,
            endings: Endings::default(),
            mirror_starts: starts.clone(),
            starts,
            scores: vec![Score::default(); entrants],
            pairs: vec![vec![Score::default(); entrants]; entrants],
            forfeits: vec![0; entrants],
            lost_turns: vec![0; entrants],
            refused: vec![0; entrants],
            results: Results::default(),
        }
    }

    pub(super) fn add(&mut self, fixture: &Fixture, played: &Played) {
        self.matches += 1;
        self.ticks += played.end.as_ref().map_or(0, |end| u64::from(end.ticks.0));
        self.busy += played.took;
        played.forfeits.iter().for_each(|(player, _)| self.forfeits[played.seats[player.index()]] += 1);
        played.seats.iter().zip(&played.lost_turns).for_each(|(&entrant, turns)| self.lost_turns[entrant] += turns);
        played.seats.iter().zip(&played.refused).for_each(|(&entrant, orders)| self.refused[entrant] += orders);
        self.failures += u64::from(played.has_failed());
        let Some(outcome) = played.outcome() else { return };
        *match played.end.as_ref().and_then(|end| end.decided_by) {
            Some(DecidedBy::Elimination) => &mut self.endings.elimination,
            Some(DecidedBy::TickLimit) => &mut self.endings.tick_limit,
            Some(DecidedBy::Objective) => &mut self.endings.objective,
            _ => &mut self.endings.forfeit,
        } += 1;

        // Sides that win together have drawn, and so have all if none wins.
        let mut leads = vec![outcome.winners.is_empty(); fixture.lineup.len()];
        outcome.winners.iter().filter_map(|winner| self.sides.get(winner.index())).for_each(|&side| leads[side] = true);
        let is_draw = leads.iter().filter(|&&leads| leads).count() != 1;
        for starts in [&mut self.starts].into_iter().chain(fixture.is_mirror().then_some(&mut self.mirror_starts)) {
            starts.matches += 1;
            starts.draws += u64::from(is_draw);
            starts
                .wins
                .iter_mut()
                .zip(&self.sides)
                .for_each(|(wins, &side)| *wins += u64::from(leads[side] && !is_draw));
        }
        if fixture.is_mirror() {
            return;
        }
        let sides: Vec<(usize, bool)> = fixture.lineup.iter().copied().zip(leads).collect();
        for &(entrant, leads) in &sides {
            self.scores[entrant].add(leads, !leads || is_draw);
            for &(other, other_leads) in sides.iter().filter(|(other, _)| *other != entrant) {
                self.pairs[entrant][other].add(leads, other_leads);
            }
        }
        self.results.add(sides);
    }
}

impl Score {
    fn add(&mut self, leads: bool, other_leads: bool) {
        self.wins += u64::from(leads && !other_leads);
        self.draws += u64::from(leads && other_leads);
        self.losses += u64::from(!leads && other_leads);
    }
}
