//! The hard bot's spending: workers first, then supply, then soldiers, and more factories from what is left.

use phalanx_lockstep::Tick;
use phalanx_math::{Fx, Vec2};

use super::intel::KnownEnemyArmy;
use crate::bots::base::{build, far_deposit};
use crate::bots::defence::damage_rate;
use crate::bots::perception::{Perception, Unit, is_scout, is_site};
use crate::{Command, KindRules};

/// The most workers: in all, and for each deposit that it knows.
const MAX_WORKERS: (usize, usize) = (30, 7);
const MAX_FACTORIES: usize = 12;
/// The next unit is ordered once the present one is this far along, so that a building never waits for a decision.
const NEARLY_TRAINED: Fx = Fx::ratio(7, 8);
/// It builds for supply when less than this is left, plus this much for each factory.
const SUPPLY_MARGIN: (u64, u64) = (3, 2);
/// It scouts once it has this many soldiers, and then again after this many seconds.
const SCOUTING: (usize, u32) = (5, 120);
/// With this many melee units, a further one is worth half as much, since not all get at the enemy.
const FRONT_UNITS: u64 = 16;
/// A ranged unit counts for this many times its damage, since it strikes first and from behind others.
const RANGED_PERCENT: u64 = 300;

/// The commands of one decision, and the gold that is left after them.
struct SpendingPlan<'a, 'p> {
    perception: &'p Perception<'a>,
    gold: u64,
    commands: Vec<Command>,
    has_built: bool,
}

impl SpendingPlan<'_, '_> {
    /// Orders a unit if there is gold for it. Otherwise it saves what there is.
    fn train(&mut self, building: &Unit, kind: &KindRules) -> bool {
        let can_pay = self.gold >= u64::from(kind.cost);
        self.gold = self.gold.saturating_sub(kind.cost.into());
        if can_pay {
            if building.detail.rally.is_none() && !kind.is_worker() {
                self.commands.push(Command::Rally { building: building.id, to: self.perception.staging_point });
            }
            self.commands.push(Command::Train { building: building.id, kind: kind.name.clone() });
        }
        can_pay
    }

    /// Likewise for a building. It places only one in a decision, since each needs to know where the last one is.
    fn build(&mut self, kind: Option<&KindRules>, near: Vec2) {
        let Some(kind) = kind.filter(|_| !self.has_built) else { return };
        if self.gold < u64::from(kind.cost) {
            self.gold = 0;
        } else if let Some(command) = build(self.perception, kind, near) {
            self.gold -= u64::from(kind.cost);
            self.commands.push(command);
            self.has_built = true;
        }
    }
}

pub(super) fn spend_gold<'a>(
    perception: &Perception<'a>,
    intel: &KnownEnemyArmy,
    next_scout: &mut Tick,
) -> Vec<Command> {
    let mut budget = SpendingPlan { perception, gold: perception.me.gold, commands: Vec::new(), has_built: false };
    let home = perception.start.centre();
    let builder = perception.workers.first().map(|worker| perception.kind(worker));
    let cheapest = |wanted: &dyn Fn(&'a KindRules) -> bool| {
        let kinds = perception.products(builder?).filter(|kind| wanted(kind) && perception.is_unlocked(kind));
        kinds.min_by_key(|kind| kind.cost)
    };
    let is_soldier = |kind: &KindRules| !kind.is_worker() && kind.weapon.is_some();
    let is_factory = |kind: &'a KindRules| perception.products(kind).any(is_soldier);
    let products =
        |building: &Unit| perception.products(perception.kind(building)).filter(|it| perception.is_unlocked(it));
    let is_ready = |building: &&Unit| match building.detail.queue.as_deref() {
        Some([]) => true,
        Some([_]) => {
            perception.rules.economy.queue > 1 && building.detail.trained.is_some_and(|it| it >= NEARLY_TRAINED)
        }
        _ => false,
    };
    let ready = Vec::from_iter(perception.buildings.iter().copied().filter(is_ready));
    let factories = perception.buildings.iter().filter(|it| is_factory(perception.kind(it))).count();

    if perception.depot_distance(home).is_none() {
        budget.build(cheapest(&|kind| kind.depot), home);
    }
    if perception.workers.len() < MAX_WORKERS.0.min(MAX_WORKERS.1 * perception.deposits().count()) {
        for (building, worker) in ready.iter().filter_map(|it| Some((it, products(it).find(|kind| kind.is_worker())?)))
        {
            budget.train(building, worker);
        }
    }
    let planned: u64 = perception.buildings.iter().map(|building| u64::from(perception.kind(building).supplies)).sum();
    let wanted = perception.me.supply + SUPPLY_MARGIN.0 + SUPPLY_MARGIN.1 * factories as u64;
    if planned < wanted.min(perception.rules.economy.supply_limit.into()) {
        budget.build(cheapest(&|kind| kind.supplies > 0), home);
    }
    if factories == 0 {
        budget.build(cheapest(&is_factory), home);
    }
    if let Some(deposit) = far_deposit(perception).filter(|_| perception.enemies.is_empty()) {
        budget.build(cheapest(&|kind| kind.depot), deposit);
    }

    let clock = perception.lens.clock();
    let enemies = intel.army(perception);
    let mut army = Vec::from_iter(perception.soldiers.iter().map(|unit| perception.kind(unit)));
    for building in ready {
        let wants_scout = perception.scouts.is_empty() && army.len() >= SCOUTING.0 && clock.tick() >= *next_scout;
        if let Some(scout) = products(building).find(|kind| wants_scout && is_scout(kind)) {
            if budget.train(building, scout) {
                *next_scout = Tick(clock.tick().0 + SCOUTING.1 * u32::from(clock.rate()));
            }
        } else if let Some(kind) =
            products(building).filter(|it| is_soldier(it)).max_by_key(|it| worth(it, &army, &enemies))
            && budget.train(building, kind)
        {
            army.push(kind);
        }
    }
    let is_building_one =
        perception.buildings.iter().filter(|it| is_site(it) && is_factory(perception.kind(it))).count() > 1;
    if factories < MAX_FACTORIES && !is_building_one {
        budget.build(cheapest(&is_factory), home);
    }
    budget.commands
}

/// What a further unit of a kind adds to the `army` against the `enemies`, for its price.
///
/// Each kind of enemy counts for more the less of the army can hurt it, which is how flyers call for archers.
fn worth(kind: &KindRules, army: &[&KindRules], enemies: &[(&KindRules, u64)]) -> u128 {
    let is_ranged = |kind: &KindRules| kind.weapon.is_some_and(|weapon| weapon.shot_speed.is_some());
    let rate_against = |kind: &KindRules, enemy: &KindRules| {
        let can_hit = kind.weapon.is_some_and(|weapon| weapon.hits_air || !enemy.flies());
        u128::from(if can_hit { damage_rate(kind, enemy.armour) } else { 0 })
    };
    let against = |&(enemy, count): &(&KindRules, u64)| {
        let have: u128 = army.iter().map(|own| rate_against(own, enemy)).sum();
        let need = u128::from(count) * u128::from(enemy.cost.max(1));
        need * ((rate_against(kind, enemy) << 16) / (have + rate_against(kind, enemy)).max(1))
    };
    let damage =
        if enemies.is_empty() { damage_rate(kind, 0).into() } else { enemies.iter().map(against).sum::<u128>() };
    let melee = army.iter().filter(|own| !is_ranged(own)).count() as u64;
    let percent = if is_ranged(kind) { RANGED_PERCENT } else { 100 * FRONT_UNITS / (FRONT_UNITS + melee) };
    let price = u128::from(kind.cost.max(1));
    damage.saturating_mul(u128::from(kind.health) * u128::from(percent)) / (price * price)
}
