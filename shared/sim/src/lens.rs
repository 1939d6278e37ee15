//! Who is looking at a match, and what they can see.

use bevy_ecs::prelude::*;
use phalanx_lockstep::{PlayerId, TeamId};
use phalanx_math::Vec2;
use phalanx_nav::Cell;

use crate::{Body, Clock, CollisionLayer, Fog, Footprint, Motion, Owner, Position, Roster};

/// The party that a view or an event is filtered for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Observer {
    /// A player, who sees what the whole team does.
    Player(PlayerId),
    /// A spectator, who sees everything.
    All,
}

/// Visibility filter: answers what one [`Observer`] can see of one state.
#[derive(Clone, Copy, Debug)]
pub struct Lens<'a> {
    observer: Observer,
    team: Option<TeamId>,
    roster: &'a Roster,
    fog: &'a Fog,
    clock: Clock,
}

impl<'a> Lens<'a> {
    /// Creates the filter for an observer of `world`.
    pub fn new(world: &'a World, observer: Observer) -> Self {
        let roster = world.resource::<Roster>();
        let team = if let Observer::Player(player) = observer { Some(roster.team(player)) } else { None };
        Self { observer, team, roster, fog: world.resource(), clock: *world.resource() }
    }

    /// The observer that it filters for.
    pub fn observer(&self) -> Observer {
        self.observer
    }

    /// The match's clock.
    pub fn clock(&self) -> Clock {
        self.clock
    }

    /// Each player, its team, and whether it is defeated. Every observer may know these.
    pub fn players(&self) -> impl Iterator<Item = (PlayerId, TeamId, bool)> + use<'a> {
        let roster = self.roster;
        roster.players().map(move |player| (player, roster.team(player), roster.is_defeated(player)))
    }

    /// Whether the observer may see a player's private state: it is on that player's team, or a spectator.
    pub fn is_privy_to(&self, player: PlayerId) -> bool {
        self.team.is_none_or(|team| team == self.roster.team(player))
    }

    /// Whether a cell is in sight.
    pub fn sees(&self, cell: Cell) -> bool {
        self.team.is_none_or(|team| self.fog.sees(team, cell))
    }

    /// Whether a cell has ever been in sight.
    pub fn has_explored(&self, cell: Cell) -> bool {
        self.team.is_none_or(|team| self.fog.has_explored(team, cell))
    }

    /// Whether a unit is in sight. The team's own always are, and others never while they are [away](CollisionLayer::Away).
    pub fn sees_unit(&self, unit: EntityRef<'_>) -> bool {
        let at = unit.get::<Position>().map(|position| position.0);
        self.sees_unit_with(unit.get(), level_of(unit.get(), unit.get()), at, unit.get())
    }

    /// Like [`sees_unit`](Self::sees_unit), for a caller that has the unit's components at hand.
    #[inline]
    pub(crate) fn sees_unit_with(
        &self,
        owner: Option<&Owner>,
        level: CollisionLayer,
        at: Option<Vec2>,
        footprint: Option<&Footprint>,
    ) -> bool {
        let Some(team) = self.team else { return true };
        owner.is_some_and(|owner| self.is_privy_to(owner.0))
            || (level != CollisionLayer::Away && at.is_none_or(|at| self.fog.sees_unit(team, at, footprint.copied())))
    }
}

#[inline]
pub(crate) fn level_of(motion: Option<&Motion>, body: Option<&Body>) -> CollisionLayer {
    motion.zip(body).map_or(CollisionLayer::Ground, |(motion, body)| motion.level(body))
}
