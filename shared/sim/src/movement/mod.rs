//! The movement pipeline: orders in, positions out. docs/movement.md describes how it behaves.
//!
//! # Terms
//!
//! | term | meaning |
//! | --- | --- |
//! | group | The units under one [`Travel`] order |
//! | subgroup | The members of a group that share a route |
//! | known map | The map as one team last saw it. With fog, that team's routes are planned on it. |
//! | bypass | One unit's short path round units that stand in its way |
//! | route, path | A route belongs to the [`Navigator`] and is shared. A path belongs to one unit. |
//! | traveller | A unit that is carrying out a [`Travel`] order |
//! | to think | To choose a desired direction and speed. A unit that is awake does so at least every fifth tick. |
//! | step, stride | A unit's displacement in one tick, and how far its speed takes it in one |
//! | subcell | 1/16,384 of a cell, the length unit of steps |
//! | post | The exact spot that a unit was sent to, and walks back to after a push |
//! | buried | Inside a wall or under a building |
//! | mouth, deck | An end of an off-mesh link, and the walkable strip of a bridge or a gate |
//!
//! # Order of the systems
//!
//! A tick applies the turn's commands, and then runs [`Phase::Decide`], [`Phase::Move`] and [`Phase::Resolve`].
//! [`build`] puts these systems at the start of `Move`, and they run one at a time. Anything else in that phase,
//! such as trails, runs after them. The order affects the state, so changing it changes hashes.
//!
//! Before units move:
//!
//! 1. `stop_incomplete_movers` drops the orders of units that have lost a component, and runs again at the end of the
//!    tick. `wake_near_edits` wakes the sleepers around changed terrain, and `learn_edits` copies the changes that are in
//!    a team's sight to its known map.
//! 2. `plan_groups` puts newly ordered units into subgroups, chooses links, requests routes, spends the routes'
//!    search budget, moves formation leaders and gives out arrival slots.
//! 3. `update_signals` switches the traffic signals, and brings their index up to date for `move_units`.
//! 4. `add_deck_constraints` replaces the last tick's constraints with those of the units on decks.
//! 5. `steer_vehicles` adds each vehicle's heading constraint, from the direction that it chose in an earlier tick.
//!
//! Moving:
//!
//! 6. `move_units` works in parallel batches. Each unit [`steer`]s as if it were alone, the [`crowd`] solver makes
//!    the steps fit each other and the walls, and [`integrate`] applies them. It rebuilds the [`Crowd`]. It only
//!    reads groups, routes and signals: what a unit needs of them goes into [`batch_output`], for later systems.
//! 7. `turn_vehicles` turns each vehicle by the step that it got. `queue_vehicles` decides which wait or back away, to
//!    give one before them room.
//!
//! After units have moved:
//!
//! 8. `collect_signal_reports` adds up the demand on signals, and creates missing ones.
//! 9. `reroute_jams` breaks deadlocks, measures queues and starts detours. `plan_bypasses` finds ways round units that
//!    stand.
//! 10. `update_groups` tracks each group's progress, and releases the routes of groups without travellers.
//! 11. `request_routes` queues the pathfinding that units found missing, for `plan_groups` to do in later ticks.
//! 12. `end_orders` fills [`Endings`], and starts each of those units on its next order or brings it to rest.
//! 13. `drop_unused_groups` now and then drops the groups that no unit travels under or has queued.
//! 14. `advance_transits` takes units out of links.
//! 15. `enter_links` lets waiting units in, so that they can use the capacity that was just freed.
//! 16. `plan_unit_paths` plans exact paths and vehicles' curves, which units steer by from the next tick on.
//! 17. `fog::refresh` updates the fog from the new positions, in every fourth tick, and `learn_from_fog` the
//!     known maps.
//! 18. `plan_scout_paths` tells scouts what the fog has revealed, and continues their searches.
//!
//! # Calling contract
//!
//! A game calls none of these systems. It has to keep to the following.
//!
//! - **Units.** A unit moves if it has a [`Position`](crate::Position), an [`Owner`](crate::Owner), a [`Body`] and a
//!   [`Motion`]. Its position must be on the map, and its class one of the navigator's, or no snapshot is taken.
//!   Removing one of the first three drops its orders. It may be despawned at any time, and its followers' orders then end as [`MoveResult::Void`].
//! - **Orders.** Give them through [`Orders`], which needs `&mut World`. An order from a command or from `Decide`
//!   is planned in the same tick, and one from `Resolve` in the next. A unit in a link has to come out first.
//!   `Orders` does not check who owns the units. Groups are numbered as orders are given, so the sequence of calls
//!   must not come from a query.
//! - **Overrides.** [`Motion::divert`] suspends a unit's orders until the game ends the override or replaces the
//!   order. A unit that is buried or in a link ignores the call, and getting buried ends the override.
//! - **Terrain.** Change it through the methods of [`Navigation`], in any phase. Units react in the next `Move`.
//! - **Results.** Systems read [`Crowd`] and [`Endings`] only in `Resolve`. Neither is saved, so in a command or in
//!   `Decide` a peer that has just restored a snapshot would find them empty, and desync. The `Crowd` is as
//!   `move_units` left it: it does not know of later spawns, despawns or exits from links. It visits units in an
//!   order that differs between peers.
//!
//! # Invariants
//!
//! By construction:
//!
//! - No result depends on the order of ECS rows, the number of threads or the instruction set. Arithmetic is in
//!   integers, and what batches report is sorted, or combined in a way that needs no order, before it is used.
//! - Searches are budgeted in search steps, never in time. Work that does not fit waits for a later tick.
//! - With fog, a team's units steer only by its known map, and every budget and limit is the team's own.
//! - Of these systems, only `move_units` and `advance_transits` change a position.
//! - [`Endings`] holds at most one result for a unit, in id order. An order that is replaced, stopped or skipped
//!   has none.
//!
//! Checked by [`check_invariants`](fn@check_invariants), which tests and soaks call between ticks:
//!
//! - No unit's centre is in a cell that is closed to its class, unless the unit is in a link, the cell has changed
//!   since units last moved, or the unit has been on its way out for at most 10 seconds.
//! - A traveller without an override has a group, and its order does not hang: it and its group are never both more
//!   than 10 seconds past the times without progress at which it should give up as [`MoveResult::Stuck`].
//!
//! Checked by [`validate`](fn@validate) too, before a snapshot is written and after one is loaded:
//!
//! - Groups are in id order, and every traveller's group exists.
//! - A unit is listed as inside a link if and only if its [`Motion`] says so.
//! - Positions, bodies, motions, vehicles, groups, jams and signals are within the ranges that the systems rely on.

mod batch_output;
mod body;
mod crowd;
mod formation;
mod group;
mod group_id;
mod integrate;
mod invariants;
mod level;
mod links;
mod motion;
mod move_order;
mod move_units;
mod movers;
mod navigation;
mod orders;
mod overlay;
mod plan;
mod short_vec;
mod slot_assignment;
mod steer;
mod task;
mod traffic;
mod trails;
mod unit_paths;
mod upkeep;
mod validate;
mod vehicle;

use phalanx_nav::Navigator;

pub use self::batch_output::{Endings, MoveResult};
pub use self::body::{Body, BodyError, Pathing, Radius, Speed};
pub use self::crowd::{Crowd, Neighbour};
pub use self::formation::{Formation, FormationError, FormationShape};
pub(crate) use self::invariants::check_invariants;
pub use self::level::CollisionLayer;
pub use self::motion::{Activity, Motion, MoveOverride};
pub use self::move_order::{Destination, Travel};
pub use self::navigation::Navigation;
pub(crate) use self::navigation::{learn_edits, prepare_known_maps};
pub use self::orders::{ActiveOrders, MAX_QUEUED, Orders};
pub(crate) use self::orders::{resume_orders, stop_incomplete_movers};
pub(crate) use self::overlay::{add_debug_states, debug_shapes};
pub use self::trails::TrailRules;
pub(crate) use self::trails::{Trails, update_trails};
pub(crate) use self::unit_paths::UnitPaths;
pub(crate) use self::validate::validate;
pub use self::vehicle::{Chassis, ChassisError, Vehicle};
use crate::{Blueprint, Phase, fog};

/// Registers movement's state and systems.
pub(crate) fn build(blueprint: &mut Blueprint, navigator: Navigator) {
    blueprint.world.init_resource::<UnitPaths>();
    let navigation = Navigation::new(navigator, blueprint.world.resource());
    blueprint
        .stored::<navigation::TerrainSnapshot>("terrain", navigation)
        .section::<navigation::KnownMapsSnapshot>("known_maps")
        .solver_section::<navigation::RoutesSnapshot>("routes")
        .stored::<group::OrdersSnapshot>("orders", group::Groups::default())
        .solver_section::<group::GroupsSnapshot>("groups")
        .solver_resource("jams", traffic::Jams::default())
        .solver_resource("signals", traffic::Signals::default())
        .resource("transits", links::Transits::default())
        .solver_section::<UnitPaths>("unit_paths")
        .solver_resource("bypasses", traffic::Bypasses::default())
        .solver_resource("vehicle_queues", vehicle::VehicleQueues::default())
        .split_component::<Vehicle>("vehicle")
        .derived(crowd::Constraints::default())
        .component::<Body>("body")
        .split_component::<Motion>("motion")
        .component::<orders::OrderQueue>("order_queue")
        .derived(Crowd::default())
        .derived(batch_output::BatchOutputs::default())
        .derived(traffic::SignalIndex::default())
        .derived(Endings::default())
        // The module's docs list these in order, and say what each needs of those before it.
        .systems(Phase::Move, (stop_incomplete_movers, navigation::wake_near_edits, navigation::learn_edits))
        .systems(Phase::Move, (plan::plan_groups, traffic::update_signals))
        .systems(Phase::Move, (links::add_deck_constraints, vehicle::steer_vehicles))
        .systems(Phase::Move, (move_units::move_units, vehicle::turn_vehicles, vehicle::queue_vehicles))
        .systems(Phase::Move, (traffic::collect_signal_reports, traffic::reroute_jams, traffic::plan_bypasses))
        .systems(Phase::Move, (upkeep::update_groups, upkeep::request_routes))
        .systems(Phase::Move, (upkeep::end_orders, upkeep::drop_unused_groups))
        .systems(Phase::Move, (links::advance_transits, links::enter_links))
        .systems(Phase::Move, (unit_paths::plan_unit_paths, fog::refresh))
        .systems(Phase::Move, (navigation::learn_from_fog, unit_paths::plan_scout_paths));
}
