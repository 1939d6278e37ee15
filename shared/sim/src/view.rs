//! What one player sees of a match. Renderers and bots read this, and can change nothing through it.

use std::sync::{Mutex, PoisonError};

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::query::Allow;
use phalanx_lockstep::{PlayerId, Simulation, Tick};
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Cell, OffMeshLink, Rect};
use serde::Serialize;

use crate::lens::level_of;
use crate::previous_positions::PreviousPositions;
use crate::{
    Body, CollisionLayer, Footprint, Lens, Logic, Motion, Navigation, Observer, Orders, Owner, Position, Sim, UnitId,
    Vehicle,
};

/// The longest move in a tick that is interpolated. A longer one is drawn as a jump.
const LONGEST_STEP: Fx = Fx::from_int(2);

/// View source: a game that says what its players get to see, beyond where units are.
pub trait Viewed: Logic {
    /// The game's data about each unit in a view.
    type UnitDetail: Serialize + Clone + Send;
    /// The game's data in a view apart from the units, such as the observer's gold.
    type Detail: Serialize;

    /// Describes a unit that the observer sees.
    fn look(&self, unit: EntityRef<'_>, lens: &Lens<'_>) -> Look<'_, Self::UnitDetail>;

    /// Describes everything but the units. It must leave out what the observer may not know.
    fn detail(&self, world: &World, lens: &Lens<'_>) -> Self::Detail;

    /// A building's construction progress, from 0 to 1.
    fn built(_detail: &Self::UnitDetail) -> Fx {
        Fx::ONE
    }

    /// Whether a unit has nothing to do. The browser's idle-worker button goes by this.
    fn is_idle(_detail: &Self::UnitDetail) -> bool {
        false
    }

    /// The places that a unit has been ordered to, in order. The browser draws them for the unit's own team.
    fn waypoints(&self, world: &World, unit: UnitId) -> Vec<Vec2> {
        world.goals(unit).into_iter().map(|(_, goal)| goal).collect()
    }

    /// Everything that is in flight. The engine leaves out what is in the fog, but a missile that follows a unit must do
    /// so only where the lens sees that unit.
    fn missiles(&self, _world: &World, _lens: &Lens<'_>) -> Vec<Missile> {
        Vec::new()
    }
}

/// Unit appearance: the game's part of a [`UnitView`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Look<'a, D> {
    /// The name of its kind.
    pub kind: &'a str,
    /// Its health, and the most that it can have.
    pub health: Option<(u32, u32)>,
    /// The game's other data about it.
    pub detail: D,
}

impl<'a, D> Look<'a, D> {
    /// An appearance without health.
    pub fn new(kind: &'a str, detail: D) -> Self {
        Self { kind, health: None, detail }
    }

    /// Sets the current and the maximum health.
    #[must_use]
    pub fn with_health(self, left: u32, most: u32) -> Self {
        Self { health: Some((left, most)), ..self }
    }
}

/// One tick, as one observer sees it.
#[derive(Serialize)]
#[serde(bound = "")]
#[non_exhaustive]
pub struct View<'a, L: Viewed> {
    /// The tick.
    pub tick: Tick,
    /// The units that have a position and are in sight, in id order.
    pub units: Vec<UnitView<'a, L::UnitDetail>>,
    /// The missiles in sight.
    pub missiles: Vec<Missile>,
    /// The numbers of the links that are closed, and that have an end in sight or are the team's own.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub closed_links: Vec<u8>,
    /// The game's own data.
    #[serde(flatten)]
    pub detail: L::Detail,
    /// The observer's visibility filter, which also lists the players.
    #[serde(skip)]
    pub lens: Lens<'a>,
}

/// A unit in a [`View`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct UnitView<'a, D> {
    /// Its id.
    pub id: UnitId,
    /// Its owner, if it has one.
    pub owner: Option<PlayerId>,
    /// The name of its kind.
    pub kind: &'a str,
    /// The position of its centre.
    pub at: Vec2,
    /// Its position a tick ago. For a new unit, one that has come out of a link, and just after a restore, that is
    /// `at`.
    #[serde(skip)]
    pub previous: Vec2,
    /// Its radius, if it can move.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub radius: Option<Fx>,
    /// Its cells, if it is a building.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cells: Option<Rect>,
    /// Whether it passes over others.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub flies: bool,
    /// Whether it is on a bridge or in a gate.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub raised: bool,
    /// Whether it is inside a tunnel, a teleporter or a drop.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub away: bool,
    /// The direction that a vehicle faces, as a unit vector.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heading: Option<Vec2>,
    /// Its health, and the most that it can have.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub health: Option<(u32, u32)>,
    /// The game's own data.
    #[serde(flatten)]
    pub detail: D,
}

/// A projectile in flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Missile {
    /// The player who fired it.
    pub owner: PlayerId,
    /// Its position.
    pub at: Vec2,
    /// Its position a tick ago.
    pub previous: Vec2,
    /// The radius of its splash damage.
    pub splash: Fx,
}

impl<D> UnitView<'_, D> {
    /// Its interpolated position when this fraction of the time until the next tick has passed.
    pub fn between_ticks(&self, fraction: f32) -> [f32; 2] {
        between(self.previous, self.at, fraction)
    }
}

impl Missile {
    /// A missile without splash, which has flown from `previous` to `at` in the last tick.
    pub fn new(owner: PlayerId, previous: Vec2, at: Vec2) -> Self {
        Self { owner, at, previous, splash: Fx::ZERO }
    }

    /// Sets the radius of its splash damage.
    #[must_use]
    pub fn with_splash(self, splash: Fx) -> Self {
        Self { splash, ..self }
    }

    /// Its interpolated position when this fraction of the time until the next tick has passed.
    pub fn between_ticks(&self, fraction: f32) -> [f32; 2] {
        between(self.previous, self.at, fraction)
    }
}

#[allow(clippy::float_arithmetic, reason = "it is for drawing, and never reaches the state")]
fn between(from: Vec2, to: Vec2, fraction: f32) -> [f32; 2] {
    let fraction = f64::from(fraction.clamp(0.0, 1.0));
    [(from.x, to.x), (from.y, to.y)].map(|(from, to)| (from.to_f64() + (to - from).to_f64() * fraction) as f32)
}

type ViewedComponents = (
    (Entity, &'static UnitId, &'static Position),
    (Option<&'static Owner>, Option<&'static Footprint>),
    (Option<&'static Body>, Option<&'static Motion>, Option<&'static Vehicle>),
);

/// The query that views read units through. It is behind a mutex because a view takes `&self`, but updates its cache.
pub(crate) struct ViewQuery(Mutex<QueryState<ViewedComponents, Allow<Disabled>>>);

impl ViewQuery {
    pub(crate) fn new(world: &mut World) -> Self {
        Self(Mutex::new(world.query_filtered()))
    }
}

impl<L: Viewed> Sim<L> {
    /// Returns what an observer sees now.
    pub fn view(&self, observer: Observer) -> View<'_, L> {
        let world = self.world();
        let logic = self.logic();
        let lens = Lens::new(world, observer);
        let mut query = self.view_query.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut seen = Vec::new();
        query.iter(world).for_each(|((entity, &id, &Position(at)), (owner, footprint), (body, motion, vehicle))| {
            let level = level_of(motion, body);
            if lens.sees_unit_with(owner, level, Some(at), footprint) {
                seen.push((id, entity, at, level, owner, footprint, body, vehicle));
            }
        });
        drop(query);
        seen.sort_unstable_by_key(|&(id, ..)| id);
        let previous_positions = world.resource::<PreviousPositions>();
        let units = seen.into_iter().map(|(id, entity, at, level, owner, footprint, body, vehicle)| {
            let Look { kind, health, detail } = logic.look(world.entity(entity), &lens);
            let previous = previous_positions.of(entity, id);
            UnitView {
                id,
                owner: owner.map(|owner| owner.0),
                kind,
                at,
                previous: previous.filter(|previous| previous.is_within(LONGEST_STEP, at)).unwrap_or(at),
                radius: body.map(Body::radius),
                cells: footprint.map(|footprint| footprint.0),
                flies: body.is_some_and(Body::is_airborne),
                raised: level == CollisionLayer::Deck,
                away: level == CollisionLayer::Away,
                heading: vehicle.map(|vehicle| vehicle.heading().direction()),
                health,
                detail,
            }
        });
        let units = units.collect();
        let mut missiles = logic.missiles(world, &lens);
        missiles.retain(|missile| lens.sees(Cell::of(missile.at)));
        let closed_links = closed_links(world.resource(), &lens);
        View { tick: self.tick(), units, missiles, closed_links, detail: logic.detail(world, &lens), lens }
    }
}

fn closed_links(navigation: &Navigation, lens: &Lens<'_>) -> Vec<u8> {
    let is_own = |owner: u8| lens.players().any(|(player, ..)| player.0 == owner && lens.is_privy_to(player));
    let is_known = |link: &OffMeshLink| {
        link.owner.is_some_and(is_own) || [link.from, link.to].iter().any(|&end| lens.sees(Cell::of(end)))
    };
    let links = (0..).zip(navigation.links());
    links
        .filter(|&(number, link)| !navigation.is_link_open(number) && is_known(link))
        .map(|(number, _)| number)
        .collect()
}
