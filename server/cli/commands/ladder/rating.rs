//! Ratings by the Bradley-Terry model, in which a side wins with a chance in proportion to its strength.
//!
//! The fit takes all results at once, so their order does not matter. A wide normal prior keeps the rating of a bot
//! that wins everything finite. The margins come from the curvature at the best fit.

use std::collections::BTreeMap;
use std::f64::consts::LN_10;

const ELO_PER_LOGIT: f64 = 400.0 / LN_10;
/// The prior's standard deviation.
const PRIOR_ELO: f64 = 600.0;
const DEVIATIONS_95: f64 = 1.96;

/// Counts of each distinct match result. A result lists each side's entrant and whether it won. Winners share the win.
#[derive(Debug, Default)]
pub(super) struct ResultCounts(BTreeMap<Vec<(usize, bool)>, u32>);

/// A rating in Elo points above the entrants' mean. The 95% confidence interval is `margin` to either side.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Rating {
    pub(super) elo: f64,
    pub(super) margin: f64,
}

impl ResultCounts {
    pub(super) fn add(&mut self, mut sides: Vec<(usize, bool)>) {
        if !sides.iter().any(|&(_, won)| won) {
            for (_, won) in &mut sides {
                *won = true;
            }
        }
        sides.sort_unstable();
        *self.0.entry(sides).or_default() += 1;
    }

    /// Fits the ratings by Newton's method. The likelihood is concave, and steps are kept short so that it can't
    /// overshoot.
    pub(super) fn ratings(&self, entrants: usize) -> Vec<Rating> {
        let mut logits = vec![0.0; entrants];
        for _ in 0..200 {
            let (gradient, covariance) = self.gradient_and_covariance(&logits);
            let steps: Vec<f64> =
                covariance.iter().map(|row| row.iter().zip(&gradient).map(|(a, b)| a * b).sum()).collect();
            let longest = steps.iter().fold(0.0, |longest, step| step.abs().max(longest));
            for (logit, step) in logits.iter_mut().zip(&steps) {
                *logit += step / longest.max(1.0);
            }
            if longest < 1e-9 {
                break;
            }
        }
        // Results say nothing about the mean rating, so the prior's variance of the mean is subtracted.
        let covariance = self.gradient_and_covariance(&logits).1;
        let mean_variance = prior_variance() / entrants as f64;
        let rating = |(at, logit): (usize, f64)| Rating {
            elo: logit * ELO_PER_LOGIT,
            margin: DEVIATIONS_95 * (covariance[at][at] - mean_variance).max(0.0).sqrt() * ELO_PER_LOGIT,
        };
        logits.into_iter().enumerate().map(rating).collect()
    }

    /// Returns the gradient of the log posterior, and the inverse of its negated Hessian.
    fn gradient_and_covariance(&self, logits: &[f64]) -> (Vec<f64>, Vec<Vec<f64>>) {
        let mut gradient: Vec<f64> = logits.iter().map(|logit| -logit / prior_variance()).collect();
        let mut negated_hessian = vec![vec![0.0; logits.len()]; logits.len()];
        for (at, row) in negated_hessian.iter_mut().enumerate() {
            row[at] = 1.0 / prior_variance();
        }
        for (sides, &times) in &self.0 {
            let total: f64 = sides.iter().map(|&(entrant, _)| logits[entrant].exp()).sum();
            let chance = |entrant: usize| logits[entrant].exp() / total;
            let times = f64::from(times);
            let winners = sides.iter().filter(|(_, won)| *won).count() as f64;
            for &(entrant, won) in sides {
                gradient[entrant] += times * (f64::from(won) / winners - chance(entrant));
                negated_hessian[entrant][entrant] += times * chance(entrant);
                for &(other, _) in sides {
                    negated_hessian[entrant][other] -= times * chance(entrant) * chance(other);
                }
            }
        }
        (gradient, inverse(negated_hessian))
    }
}

fn prior_variance() -> f64 {
    (PRIOR_ELO / ELO_PER_LOGIT).powi(2)
}

/// Inverts a matrix by Gauss-Jordan elimination in place. It is positive definite, and so needs no pivoting.
fn inverse(mut matrix: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    for at in 0..matrix.len() {
        let mut pivot_row = std::mem::take(&mut matrix[at]);
        let pivot = std::mem::replace(&mut pivot_row[at], 1.0);
        for value in &mut pivot_row {
            *value /= pivot;
        }
        for row in matrix.iter_mut().filter(|row| !row.is_empty()) {
            let factor = std::mem::take(&mut row[at]);
            for (value, above) in row.iter_mut().zip(&pivot_row) {
                *value -= factor * above;
            }
        }
        matrix[at] = pivot_row;
    }
    matrix
}

#[cfg(test)]
mod tests {
    use phalanx_math::Rng;

    use super::*;

    fn duel(wins: u32, draws: u32, losses: u32) -> Vec<Rating> {
        let mut results = ResultCounts::default();
        for (times, sides) in [(wins, [true, false]), (draws, [false, false]), (losses, [false, true])] {
            (0..times).for_each(|_| results.add(sides.into_iter().enumerate().collect()));
        }
        results.ratings(2)
    }

    #[test]
    fn two_bots_get_the_textbook_values() {
        // Three to one is 400 log10(3) = 190.8 points, with a standard error of 173.7 / sqrt(1000 * 3/4 * 1/4) = 12.7.
        for ratings in [duel(750, 0, 250), duel(600, 300, 100)] {
            assert!((ratings[0].elo - 95.4).abs() < 0.1 && (ratings[1].elo + 95.4).abs() < 0.1, "{ratings:?}");
            assert!(ratings.iter().all(|rating| (rating.margin - 1.96 * 12.69 / 2.0).abs() < 0.1), "{ratings:?}");
        }
    }

    #[test]
    fn a_bot_that_wins_everything_has_a_finite_rating_that_grows() {
        let [few, many, most] = [2, 100, 1_000_000].map(|wins| duel(wins, 0, 0)[0]);
        assert!(0.0 < few.elo && few.elo < many.elo && many.elo < most.elo && most.elo < 1500.0, "{most:?}");
        assert!(few.margin > few.elo && many.margin < many.elo, "{few:?} {many:?}");
    }

    #[test]
    fn the_intervals_hold_the_true_ratings_about_95_times_in_100() {
        let (truth, mut rng) = ([-250.0, -50.0, 100.0, 200.0], Rng::new(1));
        for sides in [2, 3] {
            let mut held = 0;
            for _ in 0..250 {
                let mut results = ResultCounts::default();
                for _ in 0..200 {
                    let mut lineup = [0, 1, 2, 3];
                    rng.shuffle(&mut lineup);
                    let strength = |entrant: usize| 10f64.powf(truth[entrant] / 400.0);
                    let total: f64 = lineup[..sides].iter().map(|&entrant| strength(entrant)).sum();
                    let mut left = total * f64::from(rng.below(1 << 30)) / f64::from(1 << 30);
                    let side = |&entrant: &usize| {
                        left -= strength(entrant);
                        (entrant, (-strength(entrant)..0.0).contains(&left))
                    };
                    results.add(lineup[..sides].iter().map(side).collect());
                }
                let ratings = results.ratings(4).into_iter().zip(truth);
                held += ratings.filter(|(rating, truth)| (rating.elo - truth).abs() <= rating.margin).count();
            }
            assert!((925..=975).contains(&held), "{held} of 1000 with {sides} sides");
        }
    }
}
