//! Each team's memory of its enemies' buildings.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_lockstep::{PlayerId, TeamId, codec};
use phalanx_nav::{Cell, Rect};
use phalanx_sim::{CustomSnapshot, Fog, Footprint, Navigation, Owner, Roster, UnitId};
use serde::Serialize;

use crate::{Health, Kind, Rules};

/// The enemy buildings on each team's known map, as it last saw them.
#[derive(Resource, Debug, Default)]
pub(crate) struct SeenBuildings {
    /// By team, in id order.
    by_team: BTreeMap<TeamId, Vec<SeenBuilding>>,
    digest: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub(crate) struct SeenBuilding {
    pub id: UnitId,
    pub cells: Rect,
    pub kind: Kind,
    pub health: u32,
}

pub(super) type BuildingQuery = (&'static UnitId, &'static Owner, &'static Footprint, &'static Kind, &'static Health);

impl SeenBuildings {
    pub(super) fn of(&self, team: TeamId) -> &[SeenBuilding] {
        self.by_team.get(&team).map_or(&[], Vec::as_slice)
    }

    /// Brings the memory of a player's team up to date with what it sees, and with its known map.
    pub(super) fn update(
        &mut self,
        player: PlayerId,
        world: &World,
        buildings: &mut QueryState<BuildingQuery>,
        rules: &Rules,
    ) {
        let (roster, fog) = (world.resource::<Roster>(), world.resource::<Fog>());
        let team = roster.team(player);
        let navigation = world.resource::<Navigation>();
        let (known_map, learnt) = (navigation.known_to(player), navigation.learnt_by(player));
        let is_seen = |cells: Rect| cells.cells().any(|cell| fog.sees(team, cell));
        let is_on_map = |cells: Rect| known_map.is_blocked(Cell::new(cells.x, cells.y));
        let mut all =
            Vec::from_iter(self.of(team).iter().copied().filter(|it| is_on_map(it.cells) && !is_seen(it.cells)));
        let remembered = all.len();
        for (&id, owner, &Footprint(cells), &kind, health) in buildings.iter(world) {
            if !roster.are_enemies(player, owner.0) || !is_on_map(cells) {
                continue;
            }
            if is_seen(cells) {
                all.push(SeenBuilding { id, cells, kind, health: health.0 });
            } else if learnt.iter().any(|&cell| cells.contains(cell))
                && !all[..remembered].iter().any(|other| other.cells.overlaps(cells))
            {
                // A unit has run into it, or it was in sight only until this tick's update of the fog.
                all.push(SeenBuilding { id, cells, kind, health: rules.of(kind).health });
            }
        }
        all.sort_unstable_by_key(|building| building.id);
        if all != self.of(team) {
            self.by_team.insert(team, all);
            self.digest = codec::digest(&self.by_team);
        }
    }

    pub(crate) fn is_valid(&self, rules: &Rules, navigation: &Navigation) -> bool {
        self.by_team.values().flatten().all(|&SeenBuilding { cells, kind, .. }| {
            let side = rules.kinds.get(usize::from(kind.0)).map(|kind| i32::from(kind.size));
            [Some(cells.width), Some(cells.height)] == [side; 2] && cells.intersection(navigation.bounds()) == cells
        })
    }
}

impl CustomSnapshot for SeenBuildings {
    type Resource = Self;
    type Saved = Vec<(TeamId, Vec<SeenBuilding>)>;

    fn save<T>(seen: &Self, visit: impl FnOnce(&Self::Saved) -> T) -> T {
        visit(&seen.by_team.clone().into_iter().collect())
    }

    fn load(world: &mut World, saved: Self::Saved) -> Result<(), String> {
        let by_team = BTreeMap::from_iter(saved);
        let digest = if by_team.is_empty() { 0 } else { codec::digest(&by_team) };
        world.insert_resource(Self { by_team, digest });
        Ok(())
    }

    fn digest(seen: &Self) -> u64 {
        seen.digest
    }
}
