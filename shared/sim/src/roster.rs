//! The players: their teams, their points, who is out, and who has won.

use bevy_ecs::prelude::Resource;
use bincode::{Decode, Encode};
use phalanx_lockstep::limits::MAX_PLAYERS;
use phalanx_lockstep::{Ending, Outcome, PlayerId, TeamId};
use serde::Serialize;

/// The players of a match. The engine ends the match when one team is left, or on points at the tick limit.
#[derive(Resource, Clone, Debug, Encode, Decode, Serialize)]
pub struct Roster {
    seats: Vec<RosterEntry>,
    outcome: Option<Outcome>,
}

/// One player's team, score and defeat.
#[derive(Clone, Debug, Encode, Decode, Serialize)]
struct RosterEntry {
    team: TeamId,
    points: u64,
    defeated: bool,
}

impl Roster {
    pub(crate) fn new(teams: &[TeamId]) -> Self {
        Self {
            seats: teams.iter().map(|&team| RosterEntry { team, points: 0, defeated: false }).collect(),
            outcome: None,
        }
    }

    /// Every player, in seat order.
    pub fn players(&self) -> impl Iterator<Item = PlayerId> + use<> {
        (0..self.seats.len() as u8).map(PlayerId)
    }

    /// A player's team. Owners without a seat, such as wildlife, make up one more team.
    #[inline]
    pub fn team(&self, player: PlayerId) -> TeamId {
        self.seats.get(player.index()).map_or(TeamId(MAX_PLAYERS as u8), |seat| seat.team)
    }

    /// Whether two players are on different teams.
    #[inline]
    pub fn are_enemies(&self, one: PlayerId, other: PlayerId) -> bool {
        self.team(one) != self.team(other)
    }

    /// Whether a player is out of the match, or never had a seat.
    pub fn is_defeated(&self, player: PlayerId) -> bool {
        self.seats.get(player.index()).is_none_or(|seat| seat.defeated)
    }

    /// Puts a player out of the match.
    pub fn defeat(&mut self, player: PlayerId) {
        if let Some(seat) = self.seats.get_mut(player.index()) {
            seat.defeated = true;
        }
    }

    /// Adds to a player's points.
    pub fn award(&mut self, player: PlayerId, points: u64) {
        if let Some(seat) = self.seats.get_mut(player.index()) {
            seat.points = seat.points.saturating_add(points);
        }
    }

    /// Ends the match by a victory rule of the game's own.
    pub fn declare_winner(&mut self, team: TeamId) {
        self.end(Ending::Objective, Some(team));
    }

    pub(crate) fn outcome(&self) -> Option<&Outcome> {
        self.outcome.as_ref()
    }

    /// Ends the match if only one team is left, or on points if it is `out_of_time`.
    pub(crate) fn check_victory(&mut self, out_of_time: bool) {
        let mut undefeated = self.seats.iter().filter(|seat| !seat.defeated).map(|seat| seat.team);
        let first = undefeated.next();
        // A team that plays alone has beaten nobody.
        let had_rivals = self.seats.iter().any(|seat| Some(seat.team) != first);
        if had_rivals && undefeated.all(|team| Some(team) == first) {
            self.end(Ending::Elimination, first);
        } else if out_of_time {
            self.end(Ending::TickLimit, self.leader());
        }
    }

    /// The undefeated team with the most points, unless there is a tie.
    fn leader(&self) -> Option<TeamId> {
        let points = |team| self.seats.iter().filter(|s| s.team == team).map(|s| u128::from(s.points)).sum::<u128>();
        let undefeated = || self.seats.iter().filter(|seat| !seat.defeated).map(|seat| seat.team);
        let best = undefeated().max_by_key(|&team| points(team))?;
        undefeated().all(|team| team == best || points(team) < points(best)).then_some(best)
    }

    fn end(&mut self, ending: Ending, team: Option<TeamId>) {
        let winners = self.players().filter(|&player| Some(self.team(player)) == team).collect();
        let scores = self.seats.iter().map(|seat| seat.points).collect();
        self.outcome.get_or_insert(Outcome { ending, winners, scores });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn result(roster: &Roster) -> Option<(Ending, Vec<u8>)> {
        roster.outcome().map(|outcome| (outcome.ending, outcome.winners.iter().map(|player| player.0).collect()))
    }

    #[test]
    fn the_last_team_wins_with_its_fallen_members() {
        let mut roster = Roster::new(&[0, 1, 0].map(TeamId));
        roster.defeat(PlayerId(0));
        roster.check_victory(false);
        assert_eq!(result(&roster), None);
        roster.defeat(PlayerId(1));
        roster.check_victory(false);
        assert_eq!(result(&roster), Some((Ending::Elimination, vec![0, 2])));
    }

    #[test]
    fn points_decide_among_those_standing_and_a_tie_is_a_draw() {
        let mut roster = Roster::new(&[0, 1, 2].map(TeamId));
        roster.award(PlayerId(2), 9);
        roster.defeat(PlayerId(2));
        let mut tied = roster.clone();
        tied.check_victory(true);
        assert_eq!(result(&tied), Some((Ending::TickLimit, vec![])));
        roster.award(PlayerId(1), 1);
        roster.check_victory(true);
        assert_eq!(result(&roster), Some((Ending::TickLimit, vec![1])));
    }

    #[test]
    fn a_lone_team_plays_on() {
        let mut roster = Roster::new(&[TeamId(0)]);
        roster.check_victory(false);
        assert_eq!(result(&roster), None);
    }
}
