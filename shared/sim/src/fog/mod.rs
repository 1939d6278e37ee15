//! Fog of war: what each team sees, and what it has ever seen.

mod plane;

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_lockstep::limits::MAX_PLAYERS;
use phalanx_lockstep::{TeamId, codec};
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Cell, Rect};
use serde::Serialize;

use self::plane::{Discs, Plane};
use crate::{Clock, CustomSnapshot, Footprint, Owner, Position, Roster};

/// How often the fog follows the units. In between it is stale, which is why it is state.
const REFRESH_TICKS: u32 = 4;
/// On maps with a longer side, the fog's tiles are several cells wide.
const MAX_TILES: i32 = 1024;

/// How far from its middle a unit lifts the fog for its team, in cells. Nothing blocks sight.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub struct Sight(pub Fx);

impl Sight {
    /// A longer sight counts as this.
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

/// What each team sees. Unless the game [asks for fog](crate::Blueprint::fog), that is everything.
#[derive(Resource, Debug, Default)]
pub struct Fog {
    /// By team. Empty without fog.
    layers: Vec<Layer>,
    /// A tile is `1 << shift` cells wide.
    shift: u32,
    digest: u64,
    discs: Discs,
    /// By team, the tiles that its last move explored. Only the step of that move may read them.
    discovered: Vec<Vec<Cell>>,
}

/// One team's tiles.
#[derive(Clone, Debug, Encode, Decode, Serialize)]
pub(crate) struct Layer {
    seen: Plane,
    explored: Plane,
}

impl Fog {
    pub(crate) fn new(bounds: Rect, roster: &Roster) -> Self {
        let shift = (((bounds.width.max(bounds.height) - 1) / MAX_TILES + 1) as u32).next_power_of_two().ilog2();
        let tiles = |cells: i32| ((cells - 1) >> shift) + 1;
        let dark = Plane::new(tiles(bounds.width), tiles(bounds.height));
        let teams = roster.players().map(|player| usize::from(roster.team(player).0) + 1).max().unwrap_or(0);
        let layers = vec![Layer { seen: dark.clone(), explored: dark }; teams];
        Self { digest: codec::digest(&layers), layers, shift, discs: Discs::default(), discovered: Vec::new() }
    }

    /// Whether a team sees a cell now. Owners without a seat see everything.
    #[inline]
    pub fn sees(&self, team: TeamId, cell: Cell) -> bool {
        self.layers.get(usize::from(team.0)).is_none_or(|layer| layer.seen.get(self.tile(cell)))
    }

    /// Whether a team sees a unit that is not its own: its middle, or any cell of its footprint.
    #[inline]
    pub fn sees_unit(&self, team: TeamId, at: Vec2, footprint: Option<Footprint>) -> bool {
        match footprint {
            Some(Footprint(cells)) => cells.cells().any(|cell| self.sees(team, cell)),
            None => self.sees(team, Cell::of(at)),
        }
    }

    /// Whether a team has ever seen a cell.
    pub fn has_explored(&self, team: TeamId, cell: Cell) -> bool {
        self.layers.get(usize::from(team.0)).is_none_or(|layer| layer.explored.get(self.tile(cell)))
    }

    /// The teams that see a point, or any cell of a footprint, as the audience of an event there.
    #[inline]
    pub fn watchers(&self, at: Vec2, footprint: Option<Footprint>) -> Teams {
        if self.layers.is_empty() {
            return Teams::ALL;
        }
        let teams = (0..self.layers.len() as u8).map(TeamId).filter(|&team| self.sees_unit(team, at, footprint));
        teams.fold(Teams::NONE, |teams, team| teams | Teams::of(team))
    }

    /// Whether it follows the units in this step.
    pub(crate) fn moves_at(clock: Clock) -> bool {
        clock.is_turn_of(0, REFRESH_TICKS)
    }

    /// The cells that a team has seen for the first time, in a step in which the fog has moved.
    pub(crate) fn discoveries(&self, team: TeamId) -> impl Iterator<Item = Cell> {
        let (tiles, side) = (self.discovered.get(usize::from(team.0)).into_iter().flatten(), 1 << self.shift);
        tiles.flat_map(move |tile| Rect::new(tile.x * side, tile.y * side, side, side).cells())
    }

    #[inline]
    fn tile(&self, cell: Cell) -> Cell {
        Cell::new(cell.x >> self.shift, cell.y >> self.shift)
    }
}

/// Stores [`Fog`]. On the public type, this would make the saved form a part of the API.
pub(crate) struct FogStore;

impl CustomSnapshot for FogStore {
    type Resource = Fog;
    type Saved = Vec<Layer>;

    fn save<T>(fog: &Fog, visit: impl FnOnce(&Vec<Layer>) -> T) -> T {
        visit(&fog.layers)
    }

    fn load(world: &mut World, layers: Vec<Layer>) -> Result<(), String> {
        let mut fog = world.resource_mut::<Fog>();
        let fits = |(ours, saved): (&Layer, &Layer)| ours.seen.fits(&saved.seen) && ours.seen.fits(&saved.explored);
        if layers.len() != fog.layers.len() || !fog.layers.iter().zip(&layers).all(fits) {
            return Err("it is for another map or other teams".to_owned());
        }
        fog.digest = if layers.is_empty() { 0 } else { codec::digest(&layers) };
        fog.layers = layers;
        Ok(())
    }

    fn digest(fog: &Fog) -> u64 {
        fog.digest
    }
}

/// Draws every unit's sight anew. Discs only add to each other, so the order is free.
pub(crate) fn refresh(
    mut fog: ResMut<Fog>,
    units: Query<(&Owner, &Position, &Sight)>,
    (roster, clock): (Res<Roster>, Res<Clock>),
) {
    if fog.layers.is_empty() || !Fog::moves_at(*clock) {
        return;
    }
    let fog = &mut *fog;
    fog.layers.iter_mut().for_each(|layer| layer.seen.clear());
    for (owner, position, sight) in &units {
        let (tile, radius) = (fog.tile(Cell::of(position.0)), sight.0.clamp(Fx::ZERO, Sight::MAX).ceil());
        if let Some(layer) = fog.layers.get_mut(usize::from(roster.team(owner.0).0)) {
            layer.seen.stamp(tile, fog.discs.of((radius as u32).div_ceil(1 << fog.shift)));
        }
    }
    fog.discovered = fog.layers.iter().map(|layer| layer.seen.beyond(&layer.explored).collect()).collect();
    fog.layers.iter_mut().for_each(|layer| layer.explored.add(&layer.seen));
    fog.digest = codec::digest(&fog.layers);
}
