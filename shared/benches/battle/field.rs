//! Two armies in companies that face each other in pairs, so that nearly every unit has somebody to fight.

use bevy_ecs::world::World;
use phalanx_kit::prelude::*;
use phalanx_nav::{Grid, Navigator};
use phalanx_sim::ComputePool;
use phalanx_skirmish::{Command, Event, Kind, MoveArgs, Refused, Rules, Skirmish, SkirmishLogic};

/// A company, from its front rank to its back.
const COMPANY: [(&str, usize); 5] = [("soldier", 50), ("knight", 10), ("archer", 32), ("gryphon", 5), ("catapult", 3)];
const COMPANY_UNITS: usize = 100;
/// The pairs stand in a square with this many on a side, each on a plot of this many cells.
const PAIRS: i32 = 10;
const PLOT: i32 = 48;
/// Room to march on for the whole measurement.
const MARGIN: i32 = 80;
/// Units last this many times as long as usual, so that most are still fighting at the end.
const HEALTH_FACTOR: u32 = 4;

pub(crate) const UNITS: usize = 2 * COMPANY_UNITS * (PAIRS * PAIRS) as usize;

/// The workload to measure.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Workload {
    /// The whole game. The companies attack-move through each other.
    Battle,
    /// The engine's movement alone, with the same orders.
    Crossing,
    /// The engine's movement alone, with everybody going the same way and meeting nobody.
    Parade,
}

/// Game logic of the benchmark: skirmish with its units put in ranks, or only their movement.
pub(crate) struct BattleLogic {
    game: SkirmishLogic,
    workload: Workload,
}

pub(crate) fn create(workload: Workload) -> Sim<BattleLogic> {
    let start = COMPANY.map(|(kind, count)| format!("{kind} = {}", count * (PAIRS * PAIRS) as usize)).join("\n");
    let text = Rules::DEFAULT_TEXT.replace("hall = 1\nworker = 6\nsoldier = 2", &start);
    let mut rules = Rules::parse(&text.replace("no_buildings", "nothing_left")).expect("valid rules");
    rules.kinds.iter_mut().for_each(|kind| kind.health *= HEALTH_FACTOR);
    let side = (PAIRS * PLOT + MARGIN) as u32;
    let starts = vec![Cell::new(100, 100), Cell::new(400, 400)];
    let map = Map::new("plain", Grid::new(side, side).expect("a valid size"), starts).expect("a valid map");
    let setup = Skirmish::default().setup_with(&map, &rules, &MatchOptions::default()).expect("a valid setup");
    let game = SkirmishLogic::new(rules, map).expect("a valid game");
    let navigator = Navigator::new(game.map().grid(), &game.classes()).expect("valid classes");
    game.prepare(&navigator);
    Sim::new(BattleLogic { game, workload }, &setup, navigator, ComputePool::default()).expect("a valid match")
}

impl Logic for BattleLogic {
    type Command = Command;
    type Refusal = Refused;
    type Event = Event;

    fn build(&self, blueprint: &mut Blueprint) {
        if self.workload == Workload::Battle {
            self.game.build(blueprint);
        }
    }

    fn start(&self, world: &mut World) {
        if self.workload == Workload::Battle {
            self.game.start(world);
        }
        for player in [PlayerId(0), PlayerId(1)] {
            let mut reserves = COMPANY.map(|(name, count)| self.units_of_kind(world, player, name, count).into_iter());
            for pair in 0..PAIRS * PAIRS {
                let company = reserves.iter_mut().zip(COMPANY).flat_map(|(units, (_, count))| units.take(count));
                self.place_company(world, player, pair, company.collect());
            }
        }
    }

    fn apply(&self, world: &mut World, player: PlayerId, command: Command) -> Result<(), Refused> {
        self.game.apply(world, player, command)
    }
}

impl BattleLogic {
    /// All of one player's units of one kind.
    fn units_of_kind(&self, world: &mut World, player: PlayerId, name: &str, count: usize) -> Vec<UnitId> {
        let kind = self.game.rules().kind(name).expect("a known kind");
        if self.workload == Workload::Battle {
            let is_wanted =
                |&id: &UnitId| world.unit::<Kind>(id) == Some(&kind) && world.unit(id) == Some(&Owner(player));
            return world.units().into_iter().map(|(id, _)| id).filter(is_wanted).collect();
        }
        let body = self.game.rules().of(kind).body.expect("a unit");
        let spawn = |_| world.spawn_unit((Owner(player), Position(Vec2::ZERO), body, Motion::default()));
        (0..count * (PAIRS * PAIRS) as usize).map(spawn).collect()
    }

    /// Places a company in ranks, and gives it its order.
    fn place_company(&self, world: &mut World, player: PlayerId, pair: i32, company: Vec<UnitId>) {
        let middle = Vec2::from_ints(pair % PAIRS * PLOT + PLOT / 2, pair / PAIRS * PLOT + PLOT / 2);
        let back = if player.0 == 0 { -1 } else { 1 };
        for (place, &unit) in (0..).zip(&company) {
            let offset = Vec2::from_ints(back * (4 + place / 20), place % 20 - 10) * Fx::ratio(8, 5);
            world.unit_mut(unit).expect("a recruit").insert(Position(middle + offset));
        }
        let to = match self.workload {
            Workload::Parade => middle + Vec2::from_ints(back * 8, MARGIN),
            _ => middle - Vec2::from_ints(back * (PLOT / 2 - 2), 0),
        };
        if self.workload == Workload::Battle {
            self.apply(world, player, Command::AttackMove(MoveArgs::new(company.into(), to))).expect("a legal order");
        } else {
            world.travel(&company, Travel::to(to));
        }
    }
}
