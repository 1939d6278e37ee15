//! The three sections in which a snapshot holds a [`Navigation`].

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_lockstep::codec;
use phalanx_nav::{Cell, Navigator, Rect, RouteState, Terrain, TerrainState};
use serde::Serialize;

use super::known_map::{KnownMap, UnseenEdit, content_of};
use super::{Navigation, Planner};
use crate::CustomSnapshot;

/// The section of the actual map. Its hash stands for the whole resource.
pub(in crate::movement) struct TerrainSnapshot;

impl CustomSnapshot for TerrainSnapshot {
    type Resource = Navigation;
    type Saved = TerrainState;

    fn save<T>(navigation: &Navigation, visit: impl FnOnce(&TerrainState) -> T) -> T {
        visit(&navigation.terrain_state())
    }

    fn load(world: &mut World, terrain: TerrainState) -> Result<(), String> {
        world.resource_mut::<Navigation>().actual.navigator.restore_terrain(&terrain).map_err(|error| error.to_string())
    }

    fn digest(navigation: &Navigation) -> u64 {
        let planners = navigation.planners().map(|it| codec::digest(&(it.digest(), it.backlog_ticks, it.epoch)));
        let parts = planners.chain(navigation.known_maps.iter().map(KnownMap::digest));
        parts.fold(codec::digest(&navigation.edited), |hash, part| codec::digest(&(hash, part)))
    }
}

/// The cells that are not as on the original map, in order. Each has its terrain's index, and whether it is built on.
type EditedCells = Vec<(Cell, (u8, bool))>;

fn edited_cells(navigator: &Navigator) -> EditedCells {
    let content =
        |(cell, _)| content_of(navigator, cell).map(|(terrain, is_blocked)| (cell, (terrain.index(), is_blocked)));
    let mut cells = Vec::from_iter(navigator.edited_cells().filter_map(content));
    cells.sort_unstable();
    cells
}

/// The section of the cells that each team knows to have changed.
pub(in crate::movement) struct KnownMapsSnapshot;

impl CustomSnapshot for KnownMapsSnapshot {
    type Resource = Navigation;
    type Saved = Vec<EditedCells>;

    fn save<T>(navigation: &Navigation, visit: impl FnOnce(&Self::Saved) -> T) -> T {
        visit(&navigation.known_maps.iter().map(|known_map| edited_cells(&known_map.planner)).collect())
    }

    /// After an upgrade, a team knows the actual costs and links, and learns each cell that differs when it sees it.
    fn load(world: &mut World, saved: Self::Saved) -> Result<(), String> {
        let Navigation { actual, known_maps, .. } = &mut *world.resource_mut::<Navigation>();
        let mut saved = saved.into_iter();
        for known_map in known_maps {
            let mut cells = BTreeMap::new();
            for (cell, _) in actual.edited_cells() {
                cells.extend(actual.original_terrain(cell).map(|terrain| (cell, (terrain, false))));
            }
            for (cell, (terrain, is_blocked)) in saved.next().unwrap_or_default() {
                let terrain = Terrain::from_index(terrain).filter(|_| actual.bounds().contains(cell));
                cells.insert(cell, (terrain.ok_or("a team's cell is off the map, or of no kind")?, is_blocked));
            }
            cells.retain(|&cell, &mut content| content_of(actual, cell) != Some(content));
            let mut navigator = actual.navigator.clone();
            navigator.reset_routes();
            let clusters = clusters_of(cells.keys().copied());
            for &cluster in &clusters {
                navigator.set_cells(cluster, |cell| cells.get(&cell).copied());
            }
            navigator.reset_routes();
            *known_map = KnownMap::new(navigator);
            for cluster in clusters {
                known_map.add_unseen(cluster, false, actual);
            }
        }
        Ok(())
    }

    fn digest(_: &Navigation) -> u64 {
        0
    }
}

/// The clusters that hold any of the cells.
fn clusters_of(cells: impl Iterator<Item = Cell>) -> Vec<Rect> {
    const SIDE: i32 = phalanx_nav::Layer::CLUSTER_SIDE;
    let mut clusters =
        Vec::from_iter(cells.map(|cell| Rect::new(cell.x / SIDE * SIDE, cell.y / SIDE * SIDE, SIDE, SIDE)));
    clusters.sort_unstable();
    clusters.dedup();
    clusters
}

/// The section of a [`Navigation`]'s solver state.
#[derive(Encode, Decode, Serialize)]
pub(in crate::movement) struct RoutesSnapshot {
    known_maps: Vec<SavedKnownMap>,
    planners: Vec<SavedPlanner>,
    edited: Vec<Rect>,
}

#[derive(Encode, Decode, Serialize)]
struct SavedKnownMap {
    /// It adds the team's costs and links to the cells of the facts.
    terrain: TerrainState,
    unseen: Vec<UnseenEdit>,
    has_news: bool,
}

#[derive(Encode, Decode, Serialize)]
struct SavedPlanner {
    routes: RouteState,
    backlog_ticks: u8,
    epoch: u32,
}

impl CustomSnapshot for RoutesSnapshot {
    type Resource = Navigation;
    type Saved = Self;

    fn save<T>(navigation: &Navigation, visit: impl FnOnce(&Self) -> T) -> T {
        let known_map = |it: &KnownMap| SavedKnownMap {
            terrain: it.planner.terrain_state(),
            unseen: it.unseen().to_vec(),
            has_news: it.has_news,
        };
        let planner =
            |it: &Planner| SavedPlanner { routes: it.route_state(), backlog_ticks: it.backlog_ticks, epoch: it.epoch };
        visit(&Self {
            known_maps: navigation.known_maps.iter().map(known_map).collect(),
            planners: navigation.planners().map(planner).collect(),
            edited: navigation.edited.clone(),
        })
    }

    fn load(world: &mut World, Self { known_maps, planners, edited }: Self) -> Result<(), String> {
        let mut navigation = world.resource_mut::<Navigation>();
        if (known_maps.len(), planners.len()) != (navigation.known_maps.len(), navigation.planner_count()) {
            return Err("it is for other teams".to_owned());
        }
        let unseen = known_maps.iter().flat_map(|saved| &saved.unseen).map(|edit| edit.cells);
        if edited.iter().copied().chain(unseen).any(|cells| cells.intersection(navigation.bounds()) != cells) {
            return Err("an edit lies outside the map".to_owned());
        }
        navigation.edited = edited;
        for (known_map, saved) in navigation.known_maps.iter_mut().zip(known_maps) {
            let cells = edited_cells(&known_map.planner);
            known_map.planner.navigator.restore_terrain(&saved.terrain).map_err(|error| error.to_string())?;
            if edited_cells(&known_map.planner) != cells {
                return Err("a team's map disagrees with `known_maps`".to_owned());
            }
            known_map.set_unseen(saved.unseen);
            known_map.has_news = saved.has_news;
        }
        for (planner, saved) in navigation.planners_mut().zip(planners) {
            planner.backlog_ticks = saved.backlog_ticks;
            planner.epoch = saved.epoch;
            planner.navigator.restore_routes(saved.routes).map_err(|error| error.to_string())?;
        }
        Ok(())
    }

    fn digest(_: &Navigation) -> u64 {
        0
    }
}
