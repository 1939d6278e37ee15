//! What players can order, and what is refused.

use bevy_ecs::world::World;
use bincode::{Decode, Encode};
use phalanx_lockstep::PlayerId;
use phalanx_math::Vec2;
use phalanx_sim::{Navigation, Orders, Owner, Roster, Selection, SelectionError, Travel, UnitId, Units};

use crate::Rules;
use crate::unit::Intent;

/// An order. Encode it with [`phalanx_lockstep::codec`] to send it.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
#[non_exhaustive]
pub enum Command {
    /// Go there, whoever is in the way.
    Move(Selection, Goal),
    /// Go there, and fight every enemy that comes in sight.
    AttackMove(Selection, Goal),
    /// Go back and forth between here and there, and fight every enemy that comes in sight.
    Patrol(Selection, Goal),
    /// Chase one enemy until it is dead.
    Attack {
        /// Who attacks.
        units: Selection,
        /// The enemy.
        target: UnitId,
        /// Whether it waits for their earlier orders.
        queued: bool,
    },
    /// Stay close to a unit, and fight every enemy that comes in sight.
    Follow {
        /// Who follows.
        units: Selection,
        /// Whom.
        target: UnitId,
        /// Whether it waits for their earlier orders.
        queued: bool,
    },
    /// Drop all orders. Idle units go for enemies that they see.
    Stop(Selection),
    /// Stay put, and strike only what is in range.
    Hold(Selection),
}

/// Where units are sent, and in what shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Goal {
    /// A point on the map.
    pub point: Vec2,
    /// A place in [`Rules::formations`].
    pub formation: Option<u8>,
    /// The direction that the formation faces at the end.
    pub facing: Option<Vec2>,
    /// Whether it waits for the units' earlier orders.
    pub queued: bool,
}

impl Goal {
    /// A point, at once and in no formation.
    pub fn at(point: Vec2) -> Self {
        Self { point, formation: None, facing: None, queued: false }
    }
}

/// Why a [`Command`] is not carried out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refused {
    /// The units are not the player's to command.
    #[error(transparent)]
    Selection(#[from] SelectionError),
    /// The goal is not on the map.
    #[error("{0} is outside the map")]
    OffTheMap(Vec2),
    /// The rules have no such formation.
    #[error("there is no formation number {0}")]
    NoSuchFormation(u8),
    /// The target has died, or never lived.
    #[error("unit {0} is not alive")]
    NoSuchTarget(UnitId),
    /// The target of an attack is on the player's own team.
    #[error("unit {0} is not an enemy")]
    NotAnEnemy(UnitId),
}

impl Command {
    pub(crate) fn apply(self, world: &mut World, player: PlayerId) -> Result<(), Refused> {
        let owner_of = |target| world.unit::<Owner>(target).ok_or(Refused::NoSuchTarget(target));
        let (units, order) = match self {
            Self::Stop(units) => {
                return units.owned_by(player, world).map(|units| world.stop(&units)).map_err(Into::into);
            }
            Self::Hold(units) => {
                return units.owned_by(player, world).map(|units| world.hold(&units)).map_err(Into::into);
            }
            Self::Move(units, goal) => (units, goal.order(world, Intent::Move)?),
            Self::AttackMove(units, goal) => (units, goal.order(world, Intent::AttackMove)?),
            Self::Patrol(units, goal) => (units, Travel { patrol: true, ..goal.order(world, Intent::AttackMove)? }),
            Self::Attack { units, target, queued } => {
                if !world.resource::<Roster>().are_enemies(player, owner_of(target)?.0) {
                    return Err(Refused::NotAnEnemy(target));
                }
                (units, Travel { queued, tag: Intent::Attack as u8, ..Travel::after(target) })
            }
            Self::Follow { units, target, queued } => {
                owner_of(target)?;
                (units, Travel { queued, tag: Intent::AttackMove as u8, ..Travel::after(target) })
            }
        };
        world.travel(&units.owned_by(player, world)?, order);
        Ok(())
    }
}

impl Goal {
    fn order(self, world: &World, intent: Intent) -> Result<Travel, Refused> {
        if !world.resource::<Navigation>().contains(self.point) {
            return Err(Refused::OffTheMap(self.point));
        }
        let formations = world.resource::<Rules>().formations();
        let find = |number: u8| {
            formations.get(usize::from(number)).map(|named| named.1).ok_or(Refused::NoSuchFormation(number))
        };
        let formation = self.formation.map(find).transpose()?;
        Ok(Travel { formation, facing: self.facing, queued: self.queued, tag: intent as u8, ..Travel::to(self.point) })
    }
}
