//! The players' votes to kick one of them, or to hand a leaver's seat to a bot.
//!
//! A vote needs a majority in every team that has a say, so that no side can outvote another.

use phalanx_lockstep::{NoteKind, PlayerId, VoteKind};
use web_time::Instant;

use super::{HostSession, SessionPhase};
use crate::limits::VOTE_TIME;
use crate::{DisconnectCode, DisconnectReason, VoteStatus};

/// A vote that is open.
#[derive(Debug)]
pub(super) struct Vote {
    kind: VoteKind,
    target: PlayerId,
    /// The players who had a say when it was called, each with its vote once that is cast.
    ballots: Vec<(PlayerId, Option<bool>)>,
    deadline: Instant,
}

impl HostSession {
    pub(super) fn call_vote(&mut self, caller: PlayerId, kind: VoteKind, target: PlayerId) -> Result<(), &'static str> {
        if !matches!(self.phase, SessionPhase::Running { .. }) {
            return Err("the match is not running");
        }
        if self.vote.is_some() {
            return Err("another vote is open");
        }
        if target.index() >= self.seats.len() || target == caller {
            return Err("a vote is about another player's seat");
        }
        self.check_vote(kind, target)?;
        let voters = self.voters(kind, target);
        if !voters.contains(&caller) {
            return Err(if self.seats[caller.index()].is_in_play() {
                "that is for the player's own team to decide"
            } else {
                "a player who is out has no say in that"
            });
        }
        if kind == VoteKind::Kick && voters.len() < 2 {
            return Err("it takes two to vote a player out");
        }
        if kind == VoteKind::Kick {
            self.check_every_side_votes(target, &voters)?;
        }
        if !self.seats[caller.index()].vote_limiter.take(1, self.now) {
            return Err("you have called too many votes");
        }
        let ballots = voters.into_iter().map(|voter| (voter, (voter == caller).then_some(true))).collect();
        self.vote = Some(Vote { kind, target, ballots, deadline: self.now + VOTE_TIME });
        self.note(Some(target), NoteKind::VoteCalled { vote: kind, by: caller });
        Ok(())
    }

    pub(super) fn cast_vote(&mut self, voter: PlayerId, is_for: bool) -> Result<(), &'static str> {
        let ballots = &mut self.vote.as_mut().ok_or("no vote is open")?.ballots;
        let (_, ballot) =
            ballots.iter_mut().find(|(player, _)| *player == voter).ok_or("you have no say in this vote")?;
        if ballot.is_some() {
            return Err("you have voted already");
        }
        *ballot = Some(is_for);
        self.publish_status();
        Ok(())
    }

    /// Ends the vote if it is decided, has run out, or has lost its point.
    pub(super) fn poll_vote(&mut self) {
        let Some(vote @ &Vote { kind, target, deadline, .. }) = self.vote.as_ref() else { return };
        let is_valid = self.check_vote(kind, target).is_ok();
        let passed = is_valid && self.has_majorities(vote, |ballot| ballot == Some(true));
        let may_pass = is_valid && self.now < deadline && self.has_majorities(vote, |ballot| ballot != Some(false));
        if !passed && may_pass {
            return;
        }
        self.vote = None;
        self.note(Some(target), NoteKind::VoteEnded { vote: kind, passed });
        if passed && kind == VoteKind::Kick {
            self.remove_kicked(
                target,
                DisconnectReason::new(DisconnectCode::Kicked, "the other players voted you out"),
            );
        } else if passed {
            self.hand_to_bot(target);
        }
    }

    pub(super) fn vote_status(&self) -> Option<VoteStatus> {
        let Vote { kind, target, ballots, deadline } = self.vote.as_ref()?;
        let seconds_left = deadline.saturating_duration_since(self.now).as_secs() as u32;
        Some(VoteStatus { kind: *kind, target: *target, ballots: ballots.clone(), seconds_left })
    }

    /// Checks that the seat is in a state in which the vote could be carried out.
    fn check_vote(&self, kind: VoteKind, target: PlayerId) -> Result<(), &'static str> {
        if kind != VoteKind::Kick {
            return self
                .can_hand_to_bot(target)
                .then_some(())
                .ok_or("a bot can only take the seat of a player who has left");
        }
        if !self.seats[target.index()].is_in_play() {
            return Err("nobody plays that seat");
        }
        let stays = |player: &PlayerId| {
            let seat = &self.seats[player.index()];
            *player != target && !seat.out && !seat.kicked && seat.resignation.is_none()
        };
        let mut teams = self.players().filter(stays).map(|player| self.teams[player.index()]);
        let first = teams.next();
        teams.any(|team| Some(team) != first).then_some(()).ok_or("a vote can't decide the match")
    }

    /// Checks that no team that is playing would miss a vote to kick, and that no team would judge an opponent alone.
    fn check_every_side_votes(&self, target: PlayerId, voters: &[PlayerId]) -> Result<(), &'static str> {
        let team_of = |player: PlayerId| self.teams[player.index()];
        let has_voter = |team| voters.iter().any(|&voter| team_of(voter) == team);
        let mut playing = self.players().filter(|&player| player != target && self.seats[player.index()].is_in_play());
        if !playing.all(|player| has_voter(team_of(player))) {
            return Err("a team that has a say in that is not there");
        }
        let is_one_team = voters.iter().all(|&voter| team_of(voter) == team_of(voters[0]));
        if is_one_team && !has_voter(team_of(target)) {
            Err("one team alone can't vote an opponent out")
        } else {
            Ok(())
        }
    }

    /// The players who have a say: all who are there and playing. A leaver's team, if any of it is there, decides alone
    /// about a bot, since its opponents gain from a forfeit.
    fn voters(&self, kind: VoteKind, target: PlayerId) -> Vec<PlayerId> {
        let is_there = |player: &PlayerId| self.seats[player.index()].is_in_play() && self.peer_of(*player).is_some();
        let is_ally = |player: &PlayerId| self.teams[player.index()] == self.teams[target.index()];
        let mut voters = Vec::from_iter(self.players().filter(|&player| player != target).filter(is_there));
        if kind == VoteKind::HandToBot && voters.iter().any(is_ally) {
            voters.retain(is_ally);
        }
        voters
    }

    /// Whether more than half of each team's ballots are counted.
    fn has_majorities(&self, vote: &Vote, is_counted: impl Fn(Option<bool>) -> bool) -> bool {
        vote.ballots.iter().all(|(voter, _)| {
            let team = vote.ballots.iter().filter(|(other, _)| self.teams[other.index()] == self.teams[voter.index()]);
            2 * team.clone().filter(|(_, ballot)| is_counted(*ballot)).count() > team.count()
        })
    }
}
