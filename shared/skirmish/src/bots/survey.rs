//! What a bot makes of the match at a glance.

use phalanx_lockstep::PlayerId;
use phalanx_math::{Fx, Vec2};
use phalanx_sim::{Activity, Motion, Navigation, Owner, Position, Roster, Selection, UnitId, Units};

use crate::{Goal, Health, Kind, Rules, SkirmishSim};

/// A unit that strikes from further than this is ranged.
const MELEE_RANGE: Fx = Fx::from_int(2);

pub(super) struct Survey<'a> {
    /// Both in id order, and neither empty.
    pub own: Vec<Seen>,
    pub enemies: Vec<Seen>,
    /// The middle of our army, and the enemy that is nearest to it.
    pub centre: Vec2,
    pub nearest_enemy: Vec2,
    rules: &'a Rules,
    navigation: &'a Navigation,
}

#[derive(Clone, Copy)]
pub(super) struct Seen {
    pub id: UnitId,
    pub at: Vec2,
    pub health: u32,
    pub is_ranged: bool,
    pub is_idle: bool,
}

impl<'a> Survey<'a> {
    /// None when there is nobody left to command, or to fight.
    pub(super) fn take(sim: &'a SkirmishSim, player: PlayerId) -> Option<Self> {
        let world = sim.world();
        let (rules, roster) = (world.resource::<Rules>(), world.resource::<Roster>());
        let (mut own, mut enemies) = (Vec::new(), Vec::new());
        for (id, entity) in world.units() {
            let parts = world.entity(entity).get_components::<(&Owner, &Position, &Kind, &Health, &Motion)>();
            let Ok((owner, position, &kind, health, motion)) = parts else { continue };
            let (is_ranged, is_idle) = (rules.unit(kind).range > MELEE_RANGE, motion.activity() == Activity::Idle);
            let seen = Seen { id, at: position.0, health: health.0, is_ranged, is_idle };
            if owner.0 == player {
                own.push(seen);
            } else if roster.are_enemies(owner.0, player) {
                enemies.push(seen);
            }
        }
        let centre = Vec2::mean(own.iter().map(|unit| unit.at))?;
        let nearest_enemy = enemies.iter().map(|enemy| enemy.at).min_by_key(|&at| (at - centre).length_squared())?;
        Some(Self { own, enemies, centre, nearest_enemy, rules, navigation: world.resource() })
    }

    /// Those of our units that are `wanted`, if there are any.
    pub(super) fn select(&self, wanted: impl Fn(&Seen) -> bool) -> Option<Selection> {
        self.own.iter().any(&wanted).then(|| self.own.iter().filter(|unit| wanted(unit)).map(|unit| unit.id).collect())
    }

    /// Whether the armies are within a distance of each other.
    pub(super) fn enemy_is_within(&self, cells: i32) -> bool {
        self.centre.is_within(Fx::from_int(cells), self.nearest_enemy)
    }

    /// The goal that is nearest to a point, in the named formation if the rules have it.
    pub(super) fn goal(&self, point: Vec2, formation: &str) -> Goal {
        Goal { formation: self.rules.formation(formation), ..Goal::at(self.navigation.clamp(point)) }
    }
}
