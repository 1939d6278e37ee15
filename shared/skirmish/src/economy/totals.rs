//! Each player's totals of units, buildings and supply.

use bevy_ecs::prelude::*;
use phalanx_lockstep::PlayerId;
use phalanx_lockstep::limits::MAX_PLAYERS;
use phalanx_sim::Owner;

use crate::rules::SharedRules;
use crate::unit::{Factory, Site};
use crate::{Kind, Rules};

/// The components that [`UnitTotals`] reads of each unit and building.
pub(crate) type TotalsQuery = (&'static Owner, &'static Kind, Has<Site>, Option<&'static Factory>);

/// The [`PlayerTotals`] of every seat. As a resource it is written in every step before it is read.
#[derive(Resource, Debug, Default)]
pub(crate) struct UnitTotals([PlayerTotals; MAX_PLAYERS]);

/// One player's counts of units, buildings and supply.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PlayerTotals {
    pub units: u32,
    pub workers: u32,
    /// The number of finished buildings.
    pub buildings: u32,
    pub sites: u32,
    /// The price of the units that are not workers.
    pub army: u64,
    /// The supply used by units, including those whose training has begun.
    pub supply: u64,
    pub supply_cap: u64,
}

impl UnitTotals {
    pub(crate) fn of(&self, player: PlayerId) -> PlayerTotals {
        self.0[player.index()]
    }

    /// Takes supply for a unit, if there is enough.
    pub(super) fn reserve(&mut self, player: PlayerId, supply: u32) -> bool {
        let totals = &mut self.0[player.index()];
        let fits = supply == 0 || totals.supply + u64::from(supply) <= totals.supply_cap;
        if fits {
            totals.supply += u64::from(supply);
        }
        fits
    }

    #[inline]
    pub(crate) fn add(
        &mut self,
        rules: &Rules,
        (owner, &kind, is_site, factory): (&Owner, &Kind, bool, Option<&Factory>),
    ) {
        let totals = &mut self.0[owner.0.index()];
        let kind = rules.of(kind);
        if is_site {
            totals.sites += 1;
        } else if kind.is_building() {
            totals.buildings += 1;
            totals.supply_cap = (totals.supply_cap + u64::from(kind.supplies)).min(rules.economy.supply_limit.into());
            totals.supply += factory.and_then(Factory::in_training).map_or(0, |unit| u64::from(rules.of(unit).supply));
        } else {
            totals.units += 1;
            totals.supply += u64::from(kind.supply);
            if kind.is_worker() { totals.workers += 1 } else { totals.army += u64::from(kind.cost) }
        }
    }
}

/// System that recomputes the [`UnitTotals`].
pub(crate) fn count(mut totals: ResMut<UnitTotals>, units: Query<TotalsQuery>, rules: Res<SharedRules>) {
    let totals = &mut *totals;
    let rules = &**rules;
    *totals = UnitTotals::default();
    units.iter().for_each(|unit| totals.add(rules, unit));
}
