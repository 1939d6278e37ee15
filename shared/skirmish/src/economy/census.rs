//! How much each player has.

use bevy_ecs::prelude::*;
use phalanx_lockstep::PlayerId;
use phalanx_lockstep::limits::MAX_PLAYERS;
use phalanx_sim::Owner;

use crate::rules::SharedRules;
use crate::unit::{Factory, Site};
use crate::{Kind, Rules};

/// What a [`Census`] reads of each unit and building.
pub(crate) type Counted = (&'static Owner, &'static Kind, Has<Site>, Option<&'static Factory>);

/// Each player's holdings. As a resource it is written in every step before it is read.
#[derive(Resource, Debug, Default)]
pub(crate) struct Census([Holdings; MAX_PLAYERS]);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Holdings {
    pub units: u32,
    pub workers: u32,
    /// The finished ones.
    pub buildings: u32,
    pub sites: u32,
    /// The price of the units that are not workers.
    pub army: u64,
    /// Taken by units, and by those whose training has begun.
    pub supply: u64,
    pub supply_cap: u64,
}

impl Census {
    pub(crate) fn of(&self, player: PlayerId) -> Holdings {
        self.0[player.index()]
    }

    /// Takes supply for a unit, if there is enough.
    pub(super) fn reserve(&mut self, player: PlayerId, supply: u32) -> bool {
        let holdings = &mut self.0[player.index()];
        let fits = supply == 0 || holdings.supply + u64::from(supply) <= holdings.supply_cap;
        holdings.supply += if fits { u64::from(supply) } else { 0 };
        fits
    }

    #[inline]
    pub(crate) fn add(
        &mut self,
        rules: &Rules,
        (owner, &kind, is_site, factory): (&Owner, &Kind, bool, Option<&Factory>),
    ) {
        let (holdings, kind) = (&mut self.0[owner.0.index()], rules.of(kind));
        if is_site {
            holdings.sites += 1;
        } else if kind.is_building() {
            holdings.buildings += 1;
            holdings.supply_cap =
                (holdings.supply_cap + u64::from(kind.supplies)).min(rules.economy.supply_limit.into());
            holdings.supply +=
                factory.and_then(Factory::in_training).map_or(0, |unit| u64::from(rules.of(unit).supply));
        } else {
            holdings.units += 1;
            holdings.supply += u64::from(kind.supply);
            if kind.is_worker() { holdings.workers += 1 } else { holdings.army += u64::from(kind.cost) }
        }
    }
}

pub(crate) fn count(mut census: ResMut<Census>, units: Query<Counted>, rules: Res<SharedRules>) {
    let (census, rules) = (&mut *census, &**rules);
    *census = Census::default();
    units.iter().for_each(|unit| census.add(rules, unit));
}
