//! How one match changes its players' ratings.

use std::collections::BTreeMap;

use phalanx_protocol::club::Rating;
use skillratings::MultiTeamOutcome;
use skillratings::weng_lin::{WengLinConfig, WengLinRating, weng_lin_multi_team};

/// One seat of a rated match.
pub(super) struct RatedSeat {
    pub(super) team: u8,
    pub(super) has_won: bool,
    pub(super) has_key: bool,
    pub(super) before: Rating,
}

/// Each seat's rating after the match, by OpenSkill's Weng-Lin model. The winners rank first, and all others second.
///
/// A team without any key is left out, so that bots bring no points.
pub(super) fn rate(seats: &[RatedSeat]) -> Vec<Rating> {
    let mut teams = BTreeMap::<u8, Vec<usize>>::new();
    for (index, seat) in seats.iter().enumerate() {
        teams.entry(seat.team).or_default().push(index);
    }
    teams.retain(|_, team| team.iter().any(|&index| seats[index].has_key));
    // The model takes each pair of teams as a match of its own, so one large free-for-all would settle a rating for good.
    let weight = 1.0 / (teams.len().max(2) - 1) as f64;
    let skill =
        |&index: &usize| WengLinRating { rating: seats[index].before.mu, uncertainty: seats[index].before.sigma };
    let skills = Vec::from_iter(teams.values().map(|team| Vec::from_iter(team.iter().map(skill))));
    let rank =
        |team: &Vec<usize>| MultiTeamOutcome::new(if team.iter().any(|&index| seats[index].has_won) { 1 } else { 2 });
    let ranked = Vec::from_iter(skills.iter().map(Vec::as_slice).zip(teams.values().map(rank)));
    let mut after = vec![Rating::default(); seats.len()];
    let rated = weng_lin_multi_team(&ranked, &WengLinConfig::new());
    for (&index, skill) in teams.values().flatten().zip(rated.into_iter().flatten()) {
        let Rating { mu, sigma, matches, .. } = seats[index].before;
        let variance = sigma.powi(2) + weight * (skill.uncertainty.powi(2) - sigma.powi(2));
        after[index] = Rating::new(mu + weight * (skill.rating - mu), variance.sqrt(), matches + 1);
    }
    after
}

#[cfg(test)]
mod tests {
    use super::*;

    fn means(seats: &[(u8, bool)]) -> Vec<f64> {
        let seats = Vec::from_iter(seats.iter().map(|&(team, has_won)| RatedSeat {
            team,
            has_won,
            has_key: true,
            before: Rating::default(),
        }));
        rate(&seats).iter().map(|rating| (rating.mu * 100.0).round() / 100.0).collect()
    }

    #[test]
    fn winners_gain_what_losers_lose_whatever_the_order_of_the_seats() {
        // 25 ± σ² / (2c), with c = √(2σ² + 2β²), σ = 25/3 and β = 25/6.
        assert_eq!(means(&[(0, false), (1, true)]), [22.36, 27.64]);
        assert_eq!(means(&[(0, false), (1, false)]), [25.0, 25.0]);
        assert_eq!(means(&[(7, true), (2, false), (7, true), (2, false)]), [26.96, 23.04, 26.96, 23.04]);
        assert_eq!(means(&[(0, false), (1, true), (2, false)]), [23.68, 27.64, 23.68]);
    }

    #[test]
    fn neither_bots_nor_a_crowd_make_a_win_worth_more_than_a_duel() {
        let winner = |players: u8, keys: u8| {
            let seat = |team| RatedSeat { team, has_won: team == 0, has_key: team < keys, before: Rating::default() };
            rate(&Vec::from_iter((0..players).map(seat)))[0].points
        };
        assert_eq!([winner(16, 2), winner(16, 16)], [winner(2, 2); 2]);
    }
}
