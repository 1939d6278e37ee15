//! Small matches, and bots to play them.

use phalanx_lockstep::{Action, Bot, Game, Input, MatchOptions, MatchSetup, PlayerId, Simulation, Turn, codec};
use phalanx_maps::Map;
use phalanx_math::Vec2;
use phalanx_nav::{Cell, Grid};
use phalanx_sim::{Position, Selection, UnitId, Units};
use phalanx_skirmish::{Command, Health, Rules, Skirmish, SkirmishSim};

/// Rules in which each player has one soldier, who dies of ten blows.
pub(crate) const LONE_SOLDIERS: &str = "seconds = 60
[army]
soldier = 1
[units.soldier]
radius = 0.4
speed = 4
health = 100
damage = 10
range = 0.5
reload = 0.5
sight = 5
points = 7
";

/// A match on open ground, 64 by 32 cells, with a player at each start.
pub(crate) fn on_a_field(rules: &str, starts: &[(i32, i32)], max_ticks: u32) -> MatchSetup {
    let options = MatchOptions { players: starts.len() as u8, max_ticks: Some(max_ticks), ..MatchOptions::default() };
    let starts = starts.iter().map(|&(x, y)| Cell::new(x, y)).collect();
    MatchSetup {
        map: Map::new("field", Grid::new(64, 32).unwrap(), starts).unwrap().to_bytes(),
        rules: codec::encode(&Rules::parse(rules).unwrap()),
        ..Skirmish::default().setup(&options).unwrap()
    }
}

/// A match of [`LONE_SOLDIERS`], in which player `n` has unit `n`.
pub(crate) fn soldiers(starts: &[(i32, i32)]) -> SkirmishSim {
    Skirmish::default().create(&on_a_field(LONE_SOLDIERS, starts, 600)).unwrap()
}

/// A match with the default rules and map.
pub(crate) fn standard(seed: u64) -> MatchSetup {
    Skirmish::default().setup(&MatchOptions { seed, ..MatchOptions::default() }).unwrap()
}

pub(crate) fn unit(id: u32) -> Selection {
    [UnitId(id)].into_iter().collect()
}

pub(crate) fn input(player: u8, command: &Command) -> Input {
    Input { player: PlayerId(player), action: Action::Command(codec::encode(command)) }
}

/// Steps once with inputs that must be accepted.
pub(crate) fn step(sim: &mut SkirmishSim, inputs: impl Into<Vec<Input>>) {
    assert_eq!(sim.step(&Turn { tick: sim.tick(), inputs: inputs.into() }), []);
}

/// Lets up to this many ticks pass.
pub(crate) fn wait(sim: &mut SkirmishSim, ticks: u32) {
    for _ in 0..ticks {
        if sim.outcome().is_none() {
            step(sim, []);
        }
    }
}

pub(crate) fn place(sim: &SkirmishSim, id: u32) -> Vec2 {
    sim.world().unit::<Position>(UnitId(id)).expect("a living unit").0
}

/// Zero for the dead.
pub(crate) fn health(sim: &SkirmishSim, id: u32) -> u32 {
    sim.world().unit::<Health>(UnitId(id)).map_or(0, |health| health.0)
}

/// A bot in each seat.
pub(crate) struct Bots(Vec<Box<dyn Bot<SkirmishSim>>>);

impl Bots {
    pub(crate) fn new(strategies: [&str; 2], seed: u64) -> Self {
        let bot = |(seat, strategy)| Skirmish::default().bot(strategy, PlayerId(seat), seed).unwrap();
        Self((0..).zip(strategies).map(bot).collect())
    }

    pub(crate) fn turn(&mut self, sim: &SkirmishSim) -> Turn {
        let mut inputs = Vec::new();
        for (player, bot) in (0..).map(PlayerId).zip(&mut self.0) {
            inputs.extend(bot.think(sim).into_iter().map(|bytes| Input { player, action: Action::Command(bytes) }));
        }
        Turn { tick: sim.tick(), inputs }
    }

    /// Steps once. Bots see the present state, so none of their commands may be refused.
    pub(crate) fn play(&mut self, sim: &mut SkirmishSim) {
        let turn = self.turn(sim);
        step(sim, turn.inputs);
    }
}
