//! Fog of war: what each team sees, and what it has ever seen.

mod bit_grid;

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_lockstep::limits::MAX_PLAYERS;
use phalanx_lockstep::{TeamId, codec};
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Cell, Rect};
use serde::Serialize;

use self::bit_grid::{BitGrid, DiscCache};
use crate::{Clock, CustomSnapshot, Footprint, Owner, Position, Roster};

/// The period of fog updates. In between the fog is stale, which is why it is state.
const REFRESH_TICKS: u32 = 4;
/// On maps with a longer side, the fog's tiles are several cells wide.
const MAX_TILES: i32 = 1024;

/// Sight radius: how far from its centre a unit reveals the map to its team, in cells. Nothing blocks sight.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub struct Sight(pub Fx);

impl Sight {
    /// The largest radius. Larger ones are clamped to it.
    pub const MAX: Fx = Fx::from_int(128);
}

/// A set of teams.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode, Serialize)]
pub struct Teams(u32);

impl Teams {
    /// No team.
    pub const NONE: Self = Self(0);
    /// Every team.
    pub const ALL: Self = Self(u32::MAX);

    /// One team.
    #[inline]
    pub fn of(team: TeamId) -> Self {
        Self(1 << usize::from(team.0).min(MAX_PLAYERS))
    }

    /// Whether a team is among them.
    #[inline]
    pub fn contains(self, team: TeamId) -> bool {
        self.0 & Self::of(team).0 != 0
    }

    /// Whether any but this team is among them.
    #[inline]
    pub fn has_other_than(self, team: TeamId) -> bool {
        self.0 & !Self::of(team).0 != 0
    }
}

impl std::ops::BitOr for Teams {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Fog of war: what each team sees. Unless the game [asks for fog](crate::Blueprint::fog), that is everything.
#[derive(Resource, Debug, Default)]
pub struct Fog {
    /// By team. Empty without fog.
    by_team: Vec<TeamFog>,
    /// A tile is `1 << shift` cells wide.
    shift: u32,
    /// The cached hash of `by_team`.
    digest: u64,
    discs: DiscCache,
    /// By team, the tiles that the last update newly explored. Valid only in the step of that update.
    discovered: Vec<Vec<Cell>>,
}

/// One team's visible and explored tiles.
#[derive(Clone, Debug, Encode, Decode, Serialize)]
pub(crate) struct TeamFog {
    seen: BitGrid,
    explored: BitGrid,
}

impl Fog {
    pub(crate) fn new(bounds: Rect, roster: &Roster) -> Self {
        let shift = (((bounds.width.max(bounds.height) - 1) / MAX_TILES + 1) as u32).next_power_of_two().ilog2();
        let tiles = |cells: i32| ((cells - 1) >> shift) + 1;
        let empty = BitGrid::new(tiles(bounds.width), tiles(bounds.height));
        let teams = roster.players().map(|player| usize::from(roster.team(player).0) + 1).max().unwrap_or(0);
        let by_team = vec![TeamFog { seen: empty.clone(), explored: empty }; teams];
        Self { digest: codec::digest(&by_team), by_team, shift, discs: DiscCache::default(), discovered: Vec::new() }
    }

    /// Whether a team sees a cell now. Owners without a seat see everything.
    #[inline]
    pub fn sees(&self, team: TeamId, cell: Cell) -> bool {
        self.by_team.get(usize::from(team.0)).is_none_or(|team_fog| team_fog.seen.get(self.tile(cell)))
    }

    /// Whether a team sees a unit that is not its own: its centre, or any cell of its footprint.
    #[inline]
    pub fn sees_unit(&self, team: TeamId, at: Vec2, footprint: Option<Footprint>) -> bool {
        match footprint {
            Some(Footprint(cells)) => cells.cells().any(|cell| self.sees(team, cell)),
            None => self.sees(team, Cell::of(at)),
        }
    }

    /// Whether a team has ever seen a cell.
    pub fn has_explored(&self, team: TeamId, cell: Cell) -> bool {
        self.by_team.get(usize::from(team.0)).is_none_or(|team_fog| team_fog.explored.get(self.tile(cell)))
    }

    /// The teams that see a point, or any cell of a footprint, as the audience of an event there.
    #[inline]
    pub fn watchers(&self, at: Vec2, footprint: Option<Footprint>) -> Teams {
        if self.by_team.is_empty() {
            return Teams::ALL;
        }
        let teams = (0..self.by_team.len() as u8).map(TeamId).filter(|&team| self.sees_unit(team, at, footprint));
        teams.fold(Teams::NONE, |teams, team| teams | Teams::of(team))
    }

    /// Whether the fog is updated in this step.
    pub(crate) fn updates_at(clock: Clock) -> bool {
        clock.is_turn_of(0, REFRESH_TICKS)
    }

    /// The cells that a team has seen for the first time. Valid only in a step that updated the fog.
    pub(crate) fn newly_explored(&self, team: TeamId) -> impl Iterator<Item = Cell> {
        let tiles = self.discovered.get(usize::from(team.0)).into_iter().flatten();
        let side = 1 << self.shift;
        tiles.flat_map(move |tile| Rect::new(tile.x * side, tile.y * side, side, side).cells())
    }

    #[inline]
    fn tile(&self, cell: Cell) -> Cell {
        Cell::new(cell.x >> self.shift, cell.y >> self.shift)
    }
}

/// Snapshot format of [`Fog`]. Implementing the trait on the public type would make the format a part of the API.
pub(crate) struct FogSnapshot;

impl CustomSnapshot for FogSnapshot {
    type Resource = Fog;
    type Saved = Vec<TeamFog>;

    fn save<T>(fog: &Fog, visit: impl FnOnce(&Vec<TeamFog>) -> T) -> T {
        visit(&fog.by_team)
    }

    fn load(world: &mut World, by_team: Vec<TeamFog>) -> Result<(), String> {
        let mut fog = world.resource_mut::<Fog>();
        let fits = |(ours, saved): (&TeamFog, &TeamFog)| {
            ours.seen.has_same_size(&saved.seen) && ours.seen.has_same_size(&saved.explored)
        };
        if by_team.len() != fog.by_team.len() || !fog.by_team.iter().zip(&by_team).all(fits) {
            return Err("it is for another map or other teams".to_owned());
        }
        fog.digest = if by_team.is_empty() { 0 } else { codec::digest(&by_team) };
        fog.by_team = by_team;
        Ok(())
    }

    fn digest(fog: &Fog) -> u64 {
        fog.digest
    }
}

/// Recomputes what each team sees, if an update is due. Discs are only ORed together, so their order does not matter.
pub(crate) fn refresh(
    mut fog: ResMut<Fog>,
    units: Query<(&Owner, &Position, &Sight)>,
    (roster, clock): (Res<Roster>, Res<Clock>),
) {
    if fog.by_team.is_empty() || !Fog::updates_at(*clock) {
        return;
    }
    let fog = &mut *fog;
    for team_fog in &mut fog.by_team {
        team_fog.seen.clear();
    }
    for (owner, position, sight) in &units {
        let tile = fog.tile(Cell::of(position.0));
        let radius = sight.0.clamp(Fx::ZERO, Sight::MAX).ceil();
        if let Some(team_fog) = fog.by_team.get_mut(usize::from(roster.team(owner.0).0)) {
            team_fog.seen.stamp(tile, fog.discs.of((radius as u32).div_ceil(1 << fog.shift)));
        }
    }
    fog.discovered =
        fog.by_team.iter().map(|team_fog| team_fog.seen.difference(&team_fog.explored).collect()).collect();
    for team_fog in &mut fog.by_team {
        team_fog.explored.union_with(&team_fog.seen);
    }
    fog.digest = codec::digest(&fog.by_team);
}
