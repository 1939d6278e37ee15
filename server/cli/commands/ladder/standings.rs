//! Adding up a ladder's matches.

use std::time::Duration;

use phalanx_lockstep::DecidedBy;
use serde::Serialize;

use super::rating::ResultCounts;
use super::run_match::PlayedMatch;
use super::schedule::ScheduledMatch;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub(super) struct WinDrawLoss {
    pub(super) wins: u64,
    pub(super) draws: u64,
    pub(super) losses: u64,
}

/// How many matches ended in each way.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(super) struct EndReasonCounts {
    pub(super) elimination: u64,
    pub(super) objective: u64,
    pub(super) tick_limit: u64,
    pub(super) forfeit: u64,
}

/// Win counts by seat, which show whether the starts are fair.
#[derive(Clone, Debug, Serialize)]
pub(super) struct WinsBySeat {
    pub(super) matches: u64,
    pub(super) draws: u64,
    /// By seat.
    pub(super) wins: Vec<u64>,
}

/// Running totals of a ladder's matches.
#[derive(Debug)]
pub(super) struct Standings {
    /// Each seat's side.
    sides: Vec<usize>,
    pub(super) matches: u64,
    pub(super) failures: u64,
    pub(super) ticks: u64,
    /// The sum of the matches' own times.
    pub(super) busy: Duration,
    pub(super) endings: EndReasonCounts,
    pub(super) starts: WinsBySeat,
    pub(super) mirror_starts: WinsBySeat,
    /// Indexed by entrant, like the following fields. A match counts once for each side that the entrant played, and a
    /// mirror match not at all.
    pub(super) scores: Vec<WinDrawLoss>,
    /// Head-to-head results, by entrant and then by opponent. Two sides that both lost have no result.
    pub(super) pairs: Vec<Vec<WinDrawLoss>>,
    pub(super) forfeits: Vec<u64>,
    pub(super) lost_turns: Vec<u64>,
    pub(super) refused: Vec<u64>,
    pub(super) results: ResultCounts,
}

impl Standings {
    pub(super) fn new(entrants: usize, sides: Vec<usize>) -> Self {
        let starts = WinsBySeat { matches: 0, draws: 0, wins: vec![0; sides.len()] };
        Self {
            sides,
            matches: 0,
            failures: 0,
            ticks: 0,
            busy: Duration::ZERO,
            endings: EndReasonCounts::default(),
            mirror_starts: starts.clone(),
            starts,
            scores: vec![WinDrawLoss::default(); entrants],
            pairs: vec![vec![WinDrawLoss::default(); entrants]; entrants],
            forfeits: vec![0; entrants],
            lost_turns: vec![0; entrants],
            refused: vec![0; entrants],
            results: ResultCounts::default(),
        }
    }

    pub(super) fn add(&mut self, scheduled: &ScheduledMatch, played: &PlayedMatch) {
        self.matches += 1;
        self.ticks += played.end.as_ref().map_or(0, |end| u64::from(end.ticks.0));
        self.busy += played.took;
        for (player, _) in &played.forfeits {
            self.forfeits[played.seats[player.index()]] += 1;
        }
        for (&entrant, turns) in played.seats.iter().zip(&played.lost_turns) {
            self.lost_turns[entrant] += turns;
        }
        for (&entrant, orders) in played.seats.iter().zip(&played.refused) {
            self.refused[entrant] += orders;
        }
        self.failures += u64::from(played.has_failed());
        let Some(outcome) = played.outcome() else { return };
        let count = match played.end.as_ref().and_then(|end| end.decided_by) {
            Some(DecidedBy::Elimination) => &mut self.endings.elimination,
            Some(DecidedBy::TickLimit) => &mut self.endings.tick_limit,
            Some(DecidedBy::Objective) => &mut self.endings.objective,
            _ => &mut self.endings.forfeit,
        };
        *count += 1;

        // Sides that win together have drawn, and so have all if none wins.
        let mut leads = vec![outcome.winners.is_empty(); scheduled.lineup.len()];
        for &side in outcome.winners.iter().filter_map(|winner| self.sides.get(winner.index())) {
            leads[side] = true;
        }
        let is_draw = leads.iter().filter(|&&leads| leads).count() != 1;
        self.starts.add(&self.sides, &leads, is_draw);
        if scheduled.is_mirror() {
            self.mirror_starts.add(&self.sides, &leads, is_draw);
            return;
        }
        let sides: Vec<(usize, bool)> = scheduled.lineup.iter().copied().zip(leads).collect();
        for &(entrant, leads) in &sides {
            self.scores[entrant].add(leads, !leads || is_draw);
            for &(other, other_leads) in sides.iter().filter(|(other, _)| *other != entrant) {
                self.pairs[entrant][other].add(leads, other_leads);
            }
        }
        self.results.add(sides);
    }
}

impl WinsBySeat {
    /// Counts a match. `sides` has each seat's side, and `leads` whether each side won or drew.
    fn add(&mut self, sides: &[usize], leads: &[bool], is_draw: bool) {
        self.matches += 1;
        self.draws += u64::from(is_draw);
        for (wins, &side) in self.wins.iter_mut().zip(sides) {
            *wins += u64::from(leads[side] && !is_draw);
        }
    }
}

impl WinDrawLoss {
    fn add(&mut self, leads: bool, other_leads: bool) {
        self.wins += u64::from(leads && !other_leads);
        self.draws += u64::from(leads && other_leads);
        self.losses += u64::from(!leads && other_leads);
    }
}
