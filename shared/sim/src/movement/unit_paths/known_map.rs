//! Each team's known map: plain ground where it has never looked, and elsewhere as it last saw it.

use std::collections::{BTreeMap, BTreeSet};

use bevy_ecs::prelude::*;
use phalanx_lockstep::{TeamId, codec};
use phalanx_nav::{Cell, Rect, Terrain};

use crate::{Body, CustomSnapshot, Fog, Navigation, Roster};

/// The index of a cell's terrain, and whether a building stands on it.
type KnownCell = (u8, bool);
/// A cell with its present content, or with none if it is as on the original map again.
type CellChange = (Cell, Option<KnownCell>);

/// The map as each team knows it, stored as differences from the original. Scouts plan on it.
#[derive(Resource, Debug, Default)]
pub(in crate::movement) struct TeamKnownMaps {
    /// By team: the cells that were not as on the original map when it last saw them.
    remembered: Vec<BTreeMap<Cell, KnownCell>>,
    digest: u64,
    /// Cache of the changes that each team has yet to see, with the epoch for which it holds. Between edits, only this
    /// is looked through.
    unseen: Option<(u32, BTreeMap<TeamId, Vec<CellChange>>)>,
}

impl TeamKnownMaps {
    /// Records what each team sees now, and returns the cells of which it has learnt something.
    pub(super) fn update(
        &mut self,
        fog: &Fog,
        navigation: &Navigation,
        roster: &Roster,
    ) -> BTreeMap<TeamId, Vec<Cell>> {
        if self.unseen.as_ref().is_none_or(|(epoch, _)| *epoch != navigation.epoch()) {
            self.unseen = Some((navigation.epoch(), self.changes(navigation, roster)));
        }
        let mut learnt = BTreeMap::new();
        let mut has_changed = false;
        for (&team, unseen) in &mut self.unseen.get_or_insert_default().1 {
            let number = usize::from(team.0);
            if self.remembered.len() <= number {
                self.remembered.resize_with(number + 1, BTreeMap::new);
                has_changed = true;
            }
            let mut cells = Vec::new();
            for (cell, ground) in unseen.extract_if(.., |(cell, _)| fog.sees(team, *cell)) {
                match ground {
                    Some(ground) => self.remembered[number].insert(cell, ground),
                    None => self.remembered[number].remove(&cell),
                };
                cells.push(cell);
            }
            has_changed |= !cells.is_empty();
            cells.extend(
                fog.newly_explored(team).filter(|&cell| navigation.original_terrain(cell) != Some(Terrain::GROUND)),
            );
            learnt.insert(team, cells);
        }
        if has_changed {
            self.digest = codec::digest(&self.remembered);
        }
        learnt
    }

    /// For each team, the cells that are not as it remembers them.
    fn changes(&self, navigation: &Navigation, roster: &Roster) -> BTreeMap<TeamId, Vec<CellChange>> {
        let ground = |(cell, _)| Some((cell, (navigation.terrain(cell)?.index(), navigation.is_blocked(cell))));
        let edited: BTreeMap<Cell, KnownCell> = navigation.edited_cells().filter_map(ground).collect();
        let nothing = BTreeMap::new();
        let of_team = |team: TeamId| {
            let remembered = self.remembered.get(usize::from(team.0)).unwrap_or(&nothing);
            let gone = remembered.keys().filter(|cell| !edited.contains_key(cell)).map(|&cell| (cell, None));
            let new = edited.iter().filter(|&(cell, ground)| remembered.get(cell) != Some(ground));
            (team, gone.chain(new.map(|(&cell, &ground)| (cell, Some(ground)))).collect())
        };
        BTreeSet::from_iter(roster.players().map(|player| roster.team(player))).into_iter().map(of_team).collect()
    }

    /// Returns a function for the cost that a team assumes a node has for a body, with 0 for blocked. Nothing counts as
    /// cheaper than plain ground, or every search would look for roads all over the unexplored map.
    pub(super) fn known_cost(
        &self,
        team: TeamId,
        body: &Body,
        fog: &Fog,
        navigation: &Navigation,
    ) -> impl Fn(Cell) -> u8 {
        let class = &navigation.classes()[usize::from(body.class().0)];
        let side = body.size().cells();
        let usual = navigation.layer(body.class(), body.size()).usual_cost() as u8;
        let remembered = self.remembered.get(usize::from(team.0));
        let cost_of = move |cell: Cell| {
            let original = navigation.original_terrain(cell)?;
            if !fog.has_explored(team, cell) {
                return Some(usual);
            }
            let (terrain, is_built_on) =
                remembered.and_then(|all| all.get(&cell).copied()).unwrap_or((original.index(), false));
            class.cost(Terrain::from_index(terrain)?).filter(|_| !is_built_on || class.passes_buildings())
        };
        move |node: Cell| {
            let mut cells = Rect::new(node.x, node.y, side, side).cells();
            cells.try_fold(usual, |dearest, cell| Some(dearest.max(cost_of(cell)?))).unwrap_or(0)
        }
    }
}

impl CustomSnapshot for TeamKnownMaps {
    type Resource = Self;
    type Saved = Vec<Vec<(Cell, KnownCell)>>;

    fn save<T>(known_maps: &Self, visit: impl FnOnce(&Self::Saved) -> T) -> T {
        visit(&known_maps.remembered.iter().map(|cells| cells.clone().into_iter().collect()).collect())
    }

    fn load(world: &mut World, saved: Self::Saved) -> Result<(), String> {
        let bounds = world.resource::<Navigation>().bounds();
        let is_valid = |cells: &Vec<(Cell, KnownCell)>| {
            cells.is_sorted_by(|a, b| a.0 < b.0) && cells.iter().all(|&(cell, _)| bounds.contains(cell))
        };
        if !saved.iter().all(is_valid) {
            return Err("a team's cells are out of order, or off the map".to_owned());
        }
        let remembered: Vec<BTreeMap<Cell, KnownCell>> = saved.into_iter().map(BTreeMap::from_iter).collect();
        let digest = if remembered.is_empty() { 0 } else { codec::digest(&remembered) };
        world.insert_resource(Self { remembered, digest, unseen: None });
        Ok(())
    }

    fn digest(known_maps: &Self) -> u64 {
        known_maps.digest
    }
}
