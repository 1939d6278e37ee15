//! A bot's spending: which buildings it places, and which units it trains.

use phalanx_math::{Fx, Rng, Vec2};
use phalanx_nav::{Cell, Rect};
use phalanx_sim::Footprint;

use super::BotProfile;
use super::perception::{Perception, Unit, has_status, is_scout, is_site, nearest, select};
use crate::start_layout::PlacementGrid;
use crate::{Command, KindRules, UnitStatus};

/// The bot builds for supply when less than this is left, plus one for each factory.
const SUPPLY_MARGIN: u64 = 3;
/// A deposit that is further than this from any depot gets a depot of its own.
const FAR_FROM_DEPOT: Fx = Fx::from_int(16);
/// With this many times a factory's price unspent, the bot builds another whatever its profile says.
const SURPLUS_FACTOR: u64 = 4;
/// The radius, in steps, of the search for a building site.
const SITE_SEARCH_STEPS: u32 = 36;
/// The margin that is left round deposits, depots and the ends of links, for units to pass.
const PASSAGE_MARGIN: i32 = 2;

/// Returns the commands that spend the bot's gold: first on one building, then on workers, then on soldiers.
pub(super) fn spend_gold(perception: &Perception, profile: &BotProfile, rng: &mut Rng) -> Vec<Command> {
    let mut commands = Vec::new();
    let mut gold = perception.me.gold;
    let is_raided =
        perception.enemies.iter().any(|enemy| enemy.at.is_within(FAR_FROM_DEPOT, perception.start.centre()));
    if let Some((kind, near)) = wanted_building(perception, profile) {
        if gold < u64::from(kind.cost) {
            // Save up for the building, unless the base is raided or short of workers.
            if !is_raided && perception.workers.len() >= profile.workers.0 {
                return commands;
            }
        } else if let Some(command) = build(perception, kind, near) {
            commands.push(command);
            gold -= u64::from(kind.cost);
        }
    }
    let is_free = |building: &&&Unit| building.detail.queue.as_ref().is_some_and(Vec::is_empty);
    let mut factories: Vec<&Unit> = perception.buildings.iter().filter(is_free).copied().collect();
    rng.shuffle(&mut factories);
    factories.sort_by_key(|building| !perception.kind(building).depot);
    let wants_workers = perception.workers.len() < profile.workers.1 && perception.deposits().next().is_some();
    let is_on_order = |building: &&Unit| {
        building
            .detail
            .queue
            .iter()
            .flatten()
            .filter_map(|name| perception.rules.kind(name))
            .any(|kind| is_scout(perception.rules.of(kind)))
    };
    // A scout is worth its price until the enemy has been found.
    let knows_enemy =
        perception.landmarks.iter().any(|it| it.owner.is_some_and(|owner| !perception.lens.is_privy_to(owner)));
    let mut wants_scout = profile.is_advanced
        && !knows_enemy
        && perception.scouts.is_empty()
        && !perception.buildings.iter().any(is_on_order);
    for factory in factories {
        let is_wanted = |kind: &&KindRules| {
            perception.is_unlocked(kind) && if kind.is_worker() { wants_workers } else { kind.weapon.is_some() }
        };
        let choices: Vec<_> = perception.products(perception.kind(factory)).filter(is_wanted).collect();
        let scout = perception
            .products(perception.kind(factory))
            .find(|kind| wants_scout && is_scout(kind) && perception.is_unlocked(kind));
        let Some(kind) = scout.or_else(|| rng.pick(&choices).copied()) else { continue };
        wants_scout &= scout.is_none();
        let Some(left) = gold.checked_sub(kind.cost.into()) else { break };
        gold = left;
        if factory.detail.rally.is_none() && !kind.is_worker() {
            commands.push(Command::Rally { building: factory.id, to: perception.staging_point });
        }
        commands.push(Command::Train { building: factory.id, kind: kind.name.clone() });
    }
    commands
}

/// Returns the kind of the next building, and roughly where it belongs.
fn wanted_building<'a>(perception: &Perception<'a>, profile: &BotProfile) -> Option<(&'a KindRules, Vec2)> {
    let me = perception.me;
    let home = perception.start.centre();
    let builder = perception.kind(perception.workers.first()?);
    let cheapest = |wanted: &dyn Fn(&'a KindRules) -> bool| {
        perception
            .products(builder)
            .filter(|kind| wanted(kind) && perception.is_unlocked(kind))
            .min_by_key(|kind| kind.cost)
    };
    let count = |wanted: &dyn Fn(&'a KindRules) -> bool| {
        perception.buildings.iter().filter(|it| wanted(perception.kind(it))).count()
    };
    let is_factory =
        |kind: &'a KindRules| perception.products(kind).any(|unit| !unit.is_worker() && unit.weapon.is_some());
    let is_tower = |kind: &KindRules| kind.weapon.is_some();
    let factories = count(&is_factory);
    let towers = count(&is_tower);
    let workers = perception.workers.len();

    let planned: u64 = perception.buildings.iter().map(|building| u64::from(perception.kind(building).supplies)).sum();
    let lacks_supply =
        planned < (me.supply + SUPPLY_MARGIN + factories as u64).min(perception.rules.economy.supply_limit.into());
    let far_deposit = far_deposit(perception);
    let cheapest_factory = cheapest(&is_factory);
    let unbuilt_factory =
        cheapest(&|kind| is_factory(kind) && perception.buildings.iter().all(|has| has.kind != kind.name));
    // Factories keep pace with the workers who pay for them.
    let affordable = 1 + workers.saturating_sub(profile.workers.0) * (profile.factories - 1)
        / (profile.workers.1 - profile.workers.0);
    let has_surplus = cheapest_factory.is_some_and(|kind| me.gold > SURPLUS_FACTOR * u64::from(kind.cost))
        && factories < 2 * profile.factories;
    let is_ready =
        workers >= profile.workers.0 || count(&|kind| perception.products(kind).any(KindRules::is_worker)) == 0;

    let priorities = [
        (perception.depot_distance(home).is_none(), cheapest(&|kind| kind.depot), home),
        (lacks_supply, cheapest(&|kind| kind.supplies > 0), home),
        (is_ready && factories == 0, cheapest_factory, home),
        (
            is_ready && towers < profile.towers.min(1 + perception.soldiers.len() / 3),
            cheapest(&is_tower),
            perception.staging_point,
        ),
        (far_deposit.is_some(), cheapest(&|kind| kind.depot), far_deposit.unwrap_or(home)),
        (
            is_ready && (factories < affordable || has_surplus),
            unbuilt_factory.filter(|_| profile.is_advanced && factories >= 2).or(cheapest_factory),
            home,
        ),
    ];
    priorities.into_iter().find_map(|(is_wanted, kind, near)| Some((kind.filter(|_| is_wanted)?, near)))
}

/// The position of a deposit that is worked, and too far from any depot.
pub(super) fn far_deposit(perception: &Perception) -> Option<Vec2> {
    let is_worked = |deposit: &&Unit| {
        let is_there =
            |it: &&Unit| it.detail.target == Some(deposit.id) && it.at.is_within(FAR_FROM_DEPOT / 2, deposit.at);
        perception.workers.iter().any(is_there)
    };
    let mut places = perception.deposits().filter(is_worked).map(|deposit| deposit.at);
    places.find(|&at| perception.depot_distance(at).is_none_or(|distance| distance > FAR_FROM_DEPOT))
}

/// The order to the nearest free worker to put up a building near a point.
pub(super) fn build(perception: &Perception, kind: &KindRules, near: Vec2) -> Option<Command> {
    let at = Footprint(find_site(perception, kind, near)?).centre();
    let is_free = |worker: &&Unit| {
        !has_status(worker, UnitStatus::Building) && perception.kind(worker).makes.contains(&kind.name)
    };
    let worker = nearest(perception.workers.iter().copied().filter(is_free), at)?;
    Some(Command::Build { units: select([worker]), kind: kind.name.clone(), at, queued: false })
}

/// Finds the nearest site in sight that blocks no path. On a cramped map, one with a cell to spare all round will do.
fn find_site(perception: &Perception, kind: &KindRules, near: Vec2) -> Option<Rect> {
    let mut placement = PlacementGrid::new(perception.map, perception.rules);
    for cells in perception.landmarks.iter().filter_map(|landmark| landmark.cells) {
        placement.reserve(cells);
    }
    let is_busy = |it: &&Unit| it.owner.is_none() || perception.kind(it).depot || is_site(it);
    let link_ends = perception.map.links().iter().flat_map(|link| {
        [link.from, link.to].map(|end| Rect::spanning(Cell::of(end), Cell::of(end)).grown((link.width / 2).ceil()))
    });
    let busy = perception.landmarks.iter().filter(is_busy).filter_map(|it| it.cells);
    let passages: Vec<Rect> = busy.chain(link_ends).map(|cells| cells.grown(PASSAGE_MARGIN)).collect();
    let is_possible = |cells: &Rect| {
        cells.cells().all(|cell| perception.lens.sees(cell))
            && passages.iter().all(|passage| !passage.overlaps(*cells))
            && placement.is_free(*cells)
            && perception.enemies.iter().all(|enemy| !cells.grown(PASSAGE_MARGIN).contains(Cell::of(enemy.at)))
    };
    let squares =
        placement.squares(Cell::of(near), kind.size.into()).take_while(|&(_, steps)| steps <= SITE_SEARCH_STEPS);
    let mut cramped = None;
    for cells in squares.map(|(cells, _)| cells).filter(is_possible) {
        if placement.is_clear_by(3, cells) && placement.leaves_passage(cells) {
            return Some(cells);
        }
        if cramped.is_none() && placement.is_free(cells.grown(1)) {
            cramped = Some(cells);
        }
    }
    cramped
}
