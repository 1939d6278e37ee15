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
use crate::{Clock, ComputePool, CustomSnapshot, Footprint, Owner, Position, Roster};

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
    /// The middle of the map.
    middle: Vec2,
    /// The cached hash of `by_team`.
    digest: u64,
    discs: DiscCache,
    /// By team. Valid only in the step of an update.
    updates: Vec<FogUpdate>,
}

/// The input and the output of one update of one team's fog.
#[derive(Clone, Debug, Default)]
struct FogUpdate {
    /// The tile of each unit, and the radius of its sight in tiles.
    viewers: Vec<(Cell, u32)>,
    /// The tiles that were newly explored.
    discovered: Vec<Cell>,
}

/// One team's visible and explored tiles.
#[derive(Clone, Debug, Encode, Decode, Serialize)]
pub(crate) struct TeamFog {
    seen: BitGrid,
    explored: BitGrid,
}

impl TeamFog {
    /// Recomputes what the team sees. Discs are only ORed together, so their order does not matter.
    fn refresh(&mut self, update: &mut FogUpdate, discs: &DiscCache) {
        self.seen.clear();
        for (tile, radius) in update.viewers.drain(..) {
            self.seen.stamp(tile, discs.of(radius));
        }
        update.discovered.clear();
        update.discovered.extend(self.seen.difference(&self.explored));
        self.explored.union_with(&self.seen);
    }
}

/// The hash of all teams' fog, from that of each.
fn combine_digests(by_team: impl IntoIterator<Item = u64>) -> u64 {
    by_team.into_iter().fold(0, |hash, team| codec::digest(&(hash, team)))
}

impl Fog {
    pub(crate) fn new(bounds: Rect, roster: &Roster) -> Self {
        let shift = (((bounds.width.max(bounds.height) - 1) / MAX_TILES + 1) as u32).next_power_of_two().ilog2();
        let tiles = |cells: i32| ((cells - 1) >> shift) + 1;
        let empty = BitGrid::new(tiles(bounds.width), tiles(bounds.height));
        let teams = roster.players().map(|player| usize::from(roster.team(player).0) + 1).max().unwrap_or(0);
        let by_team = vec![TeamFog { seen: empty.clone(), explored: empty }; teams];
        let digest = combine_digests(by_team.iter().map(codec::digest));
        let middle = Footprint(bounds).centre();
        Self { digest, by_team, shift, middle, discs: DiscCache::default(), updates: vec![FogUpdate::default(); teams] }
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
        let tiles = self.updates.get(usize::from(team.0)).into_iter().flat_map(|update| &update.discovered);
        let side = 1 << self.shift;
        tiles.flat_map(move |tile| Rect::new(tile.x * side, tile.y * side, side, side).cells())
    }

    /// The tile that a unit sees from. A building of an even size has its centre between cells. It sees from the one
    /// towards the middle of the map, or it would see further from one start than from the opposite one.
    #[inline]
    fn viewpoint(&self, at: Vec2) -> Cell {
        let nudge = |part: Fx, middle: Fx| if part > middle { part - Fx::EPSILON } else { part };
        self.tile(Cell::of(Vec2::new(nudge(at.x, self.middle.x), nudge(at.y, self.middle.y))))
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
        fog.digest = combine_digests(by_team.iter().map(codec::digest));
        fog.by_team = by_team;
        Ok(())
    }

    fn digest(fog: &Fog) -> u64 {
        fog.digest
    }
}

/// Recomputes what each team sees, if an update is due.
pub(crate) fn refresh(
    mut fog: ResMut<Fog>,
    units: Query<(&Owner, &Position, &Sight)>,
    (roster, clock, pool): (Res<Roster>, Res<Clock>, Res<ComputePool>),
) {
    if fog.by_team.is_empty() || !Fog::updates_at(*clock) {
        return;
    }
    let fog = &mut *fog;
    units.iter().for_each(|(owner, position, sight)| {
        let tile = fog.viewpoint(position.0);
        let radius = (sight.0.clamp(Fx::ZERO, Sight::MAX).ceil() as u32).div_ceil(1 << fog.shift);
        fog.discs.extend_to(radius);
        if let Some(update) = fog.updates.get_mut(usize::from(roster.team(owner.0).0)) {
            update.viewers.push((tile, radius));
        }
    });
    let discs = &fog.discs;
    fog.digest = combine_digests(pool.map(fog.by_team.iter_mut().zip(&mut fog.updates), |(team_fog, update)| {
        team_fog.refresh(update, discs);
        codec::digest(team_fog)
    }));
}
