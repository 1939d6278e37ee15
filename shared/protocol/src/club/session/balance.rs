//! Dividing a room's seats into two even teams.

use phalanx_lockstep::TeamId;

use crate::club::{Occupant, Rating, Room, RoomSeat};

/// Gives the seats the two teams whose sums of skill differ least, of all whose sizes differ by at most one.
///
/// An open seat and a bot count as newcomers. Allies then get neighbouring seats, and so neighbouring starts.
pub(super) fn balance_teams(room: &mut Room) {
    let skill_of = |seat: &RoomSeat| match seat.occupant {
        Occupant::Player(key) => room.member(key).map_or(Rating::default(), |member| member.player.ratings.teams).mu,
        _ => Rating::default().mu,
    };
    let skills = Vec::from_iter(room.seats.iter().map(skill_of));
    let second_team = evenest_split(&skills);
    for (index, seat) in room.seats.iter_mut().enumerate() {
        seat.team = TeamId((second_team >> index & 1) as u8);
    }
    room.seats.sort_by_key(|seat| seat.team);
}

/// The set of one team's players, as bits. It tries every split, of which 16 players have 6,435.
fn evenest_split(skills: &[f64]) -> u32 {
    let imbalance = |team: &u32| {
        let signed =
            skills.iter().enumerate().map(|(index, skill)| if team >> index & 1 == 1 { *skill } else { -skill });
        signed.sum::<f64>().abs()
    };
    let is_half = |team: &u32| (2 * team.count_ones() as usize).abs_diff(skills.len()) <= 1;
    // The first player is never in that set, since the other half is the same split.
    let splits = (0..1u32 << skills.len()).rev().filter(|team| team & 1 == 0).filter(is_half);
    splits.min_by(|a, b| imbalance(a).total_cmp(&imbalance(b))).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_split_is_the_evenest_and_not_the_greedy_one() {
        assert_eq!(evenest_split(&[40.0, 30.0, 20.0, 10.0]), 0b0110);
        assert_eq!(evenest_split(&[8.0, 7.0, 6.0, 5.0, 4.0, 0.0]), 0b011100);
        assert_eq!(evenest_split(&[10.0, 10.0, 21.0]), 0b100);
        assert_eq!(evenest_split(&[25.0; 4]), 0b1100, "equals keep their seats");
    }
}
