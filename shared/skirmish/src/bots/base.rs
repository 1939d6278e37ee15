//! What a bot spends its gold on.

use phalanx_math::{Fx, Rng, Vec2};
use phalanx_nav::{Cell, Rect};
use phalanx_sim::Footprint;

use super::Plan;
use super::survey::{Survey, Unit, is_doing, is_scout, is_site, nearest, select};
use crate::opening::Plot;
use crate::{Command, KindRules, UnitStatus};

/// It builds for supply when less than this is left, and one more for each building.
const SUPPLY_MARGIN: u64 = 3;
/// A deposit that is further from a depot gets its own.
const LONG_HAUL: Fx = Fx::from_int(16);
/// With this many times a factory's price unspent, it builds another whatever its plan says.
const RICH: u64 = 4;
/// How far from where it wants a building it looks for room.
const SITE_STEPS: u32 = 36;
/// The room that it leaves round deposits, depots and the mouths of links, for units to pass.
const LANE: i32 = 2;

/// One building at a time comes first, then workers, then soldiers.
pub(super) fn develop(survey: &Survey, plan: &Plan, rng: &mut Rng) -> Vec<Command> {
    let (mut orders, mut gold) = (Vec::new(), survey.me.gold);
    let is_raided = survey.enemies.iter().any(|enemy| enemy.at.is_within(LONG_HAUL, survey.start.centre()));
    if let Some((kind, near)) = wanted_building(survey, plan) {
        if gold < u64::from(kind.cost) {
            // It saves up, unless it has more pressing worries.
            if !is_raided && survey.workers.len() >= plan.workers.0 {
                return orders;
            }
        } else if let Some(order) = build(survey, kind, near) {
            orders.push(order);
            gold -= u64::from(kind.cost);
        }
    }
    let is_free = |building: &&&Unit| building.detail.queue.as_ref().is_some_and(Vec::is_empty);
    let mut factories: Vec<&Unit> = survey.buildings.iter().filter(is_free).copied().collect();
    rng.shuffle(&mut factories);
    factories.sort_by_key(|building| !survey.kind(building).depot);
    let wants_workers = survey.workers.len() < plan.workers.1 && survey.deposits().next().is_some();
    let is_on_order = |building: &&Unit| {
        building
            .detail
            .queue
            .iter()
            .flatten()
            .filter_map(|name| survey.rules.kind(name))
            .any(|kind| is_scout(survey.rules.of(kind)))
    };
    // A scout is worth its price until the enemy has been found.
    let knows_enemy = survey.landmarks.iter().any(|it| it.owner.is_some_and(|owner| !survey.lens.is_privy_to(owner)));
    let mut wants_scout =
        plan.is_advanced && !knows_enemy && survey.scouts.is_empty() && !survey.buildings.iter().any(is_on_order);
    for factory in factories {
        let is_wanted = |kind: &&KindRules| {
            survey.is_unlocked(kind) && if kind.is_worker() { wants_workers } else { kind.weapon.is_some() }
        };
        let choices: Vec<_> = survey.products(survey.kind(factory)).filter(is_wanted).collect();
        let scout = survey
            .products(survey.kind(factory))
            .find(|kind| wants_scout && is_scout(kind) && survey.is_unlocked(kind));
        let Some(kind) = scout.or_else(|| rng.pick(&choices).copied()) else { continue };
        wants_scout &= scout.is_none();
        let Some(left) = gold.checked_sub(kind.cost.into()) else { break };
        gold = left;
        if factory.detail.rally.is_none() && !kind.is_worker() {
            orders.push(Command::Rally { building: factory.id, to: survey.front });
        }
        orders.push(Command::Train { building: factory.id, kind: kind.name.clone() });
    }
    orders
}

/// The next building, and about where it belongs.
fn wanted_building<'a>(survey: &Survey<'a>, plan: &Plan) -> Option<(&'a KindRules, Vec2)> {
    let (me, home, builder) = (survey.me, survey.start.centre(), survey.kind(survey.workers.first()?));
    let cheapest = |wanted: &dyn Fn(&'a KindRules) -> bool| {
        survey.products(builder).filter(|kind| wanted(kind) && survey.is_unlocked(kind)).min_by_key(|kind| kind.cost)
    };
    let count =
        |wanted: &dyn Fn(&'a KindRules) -> bool| survey.buildings.iter().filter(|it| wanted(survey.kind(it))).count();
    let is_factory = |kind: &'a KindRules| survey.products(kind).any(|unit| !unit.is_worker() && unit.weapon.is_some());
    let is_tower = |kind: &KindRules| kind.weapon.is_some();
    let (factories, towers, workers) = (count(&is_factory), count(&is_tower), survey.workers.len());

    let planned: u64 = survey.buildings.iter().map(|building| u64::from(survey.kind(building).supplies)).sum();
    let lacks_supply =
        planned < (me.supply + SUPPLY_MARGIN + factories as u64).min(survey.rules.economy.supply_limit.into());
    let is_worked = |deposit: &&Unit| {
        survey
            .workers
            .iter()
            .any(|it| it.detail.target == Some(deposit.id) && it.at.is_within(LONG_HAUL / 2, deposit.at))
    };
    let far_off =
        survey.deposits().filter(is_worked).find(|deposit| survey.haul(deposit.at).is_none_or(|haul| haul > LONG_HAUL));
    let basic = cheapest(&is_factory);
    let novel = cheapest(&|kind| is_factory(kind) && survey.buildings.iter().all(|has| has.kind != kind.name));
    // Factories keep pace with the workers who pay for them.
    let affordable =
        1 + workers.saturating_sub(plan.workers.0) * (plan.factories - 1) / (plan.workers.1 - plan.workers.0);
    let is_rich = basic.is_some_and(|kind| me.gold > RICH * u64::from(kind.cost)) && factories < 2 * plan.factories;
    let is_ready = workers >= plan.workers.0 || count(&|kind| survey.products(kind).any(KindRules::is_worker)) == 0;

    let wishes = [
        (survey.haul(home).is_none(), cheapest(&|kind| kind.depot), home),
        (lacks_supply, cheapest(&|kind| kind.supplies > 0), home),
        (is_ready && factories == 0, basic, home),
        (is_ready && towers < plan.towers.min(1 + survey.soldiers.len() / 3), cheapest(&is_tower), survey.front),
        (far_off.is_some(), cheapest(&|kind| kind.depot), far_off.map_or(home, |deposit| deposit.at)),
        (
            is_ready && (factories < affordable || is_rich),
            novel.filter(|_| plan.is_advanced && factories >= 2).or(basic),
            home,
        ),
    ];
    wishes.into_iter().find_map(|(is_wished, kind, near)| Some((kind.filter(|_| is_wished)?, near)))
}

fn build(survey: &Survey, kind: &KindRules, near: Vec2) -> Option<Command> {
    let at = Footprint(site(survey, kind, near)?).centre();
    let is_free =
        |worker: &&Unit| !is_doing(worker, UnitStatus::Building) && survey.kind(worker).makes.contains(&kind.name);
    let worker = nearest(survey.workers.iter().copied().filter(is_free), at)?;
    Some(Command::Build { units: select([worker]), kind: kind.name.clone(), at, queued: false })
}

/// The nearest place in sight that blocks no way. On a cramped map, one with a cell to spare all round will do.
fn site(survey: &Survey, kind: &KindRules, near: Vec2) -> Option<Rect> {
    let mut plot = Plot::new(survey.map, survey.rules);
    survey.landmarks.iter().filter_map(|landmark| landmark.cells).for_each(|cells| plot.take(cells));
    let is_busy = |it: &&Unit| it.owner.is_none() || survey.kind(it).depot || is_site(it);
    let mouths = survey.map.links().iter().flat_map(|link| {
        [link.from, link.to].map(|end| Rect::spanning(Cell::of(end), Cell::of(end)).grown((link.width / 2).ceil()))
    });
    let busy = survey.landmarks.iter().filter(is_busy).filter_map(|it| it.cells);
    let lanes: Vec<Rect> = busy.chain(mouths).map(|cells| cells.grown(LANE)).collect();
    let is_possible = |cells: &Rect| {
        cells.cells().all(|cell| survey.lens.sees(cell))
            && lanes.iter().all(|lane| !lane.overlaps(*cells))
            && plot.is_free(*cells)
            && survey.enemies.iter().all(|enemy| !cells.grown(LANE).contains(Cell::of(enemy.at)))
    };
    let squares = plot.squares(Cell::of(near), kind.size.into()).take_while(|&(_, steps)| steps <= SITE_STEPS);
    let mut cramped = None;
    let roomy = squares.map(|(cells, _)| cells).filter(is_possible).find(|&cells| {
        cramped = cramped.or_else(|| Some(cells).filter(|cells| plot.is_free(cells.grown(1))));
        plot.is_clear_by(3, cells) && plot.leaves_a_way(cells)
    });
    roomy.or(cramped)
}
