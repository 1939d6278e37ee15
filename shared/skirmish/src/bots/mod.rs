//! The built-in bots.

mod flanker;
mod rusher;
mod survey;

use phalanx_lockstep::{Bot, PlayerId, Simulation, Tick, codec};
use phalanx_math::{Fx, Rng};
use phalanx_sim::Clock;

use self::flanker::Flanker;
use self::rusher::Rusher;
use self::survey::Survey;
use crate::{Command, SkirmishSim};

pub(crate) const STRATEGIES: [&str; 2] = ["rusher", "flanker"];

pub(crate) fn named(strategy: &str, player: PlayerId, seed: u64) -> Option<Box<dyn Bot<SkirmishSim>>> {
    let rng = Rng::stream(seed, player.0.into());
    match strategy {
        "rusher" => Some(Box::new(Paced { strategy: Rusher::default(), player, rng, next_look: Tick(0) })),
        "flanker" => Some(Box::new(Paced { strategy: Flanker::default(), player, rng, next_look: Tick(0) })),
        _ => None,
    }
}

trait Strategy: Send {
    fn decide(&mut self, survey: &Survey, rng: &mut Rng) -> Vec<Command>;
}

/// Gives a strategy a look at the match about once a second, as a person would take.
struct Paced<S> {
    strategy: S,
    player: PlayerId,
    rng: Rng,
    next_look: Tick,
}

impl<S: Strategy> Bot<SkirmishSim> for Paced<S> {
    fn think(&mut self, sim: &SkirmishSim) -> Vec<Vec<u8>> {
        if sim.tick() < self.next_look {
            return Vec::new();
        }
        let pause = self.rng.between(Fx::ratio(3, 4), Fx::ratio(3, 2));
        self.next_look = Tick(sim.tick().0 + sim.world().resource::<Clock>().ticks(pause));
        let commands = Survey::take(sim, self.player).map(|survey| self.strategy.decide(&survey, &mut self.rng));
        commands.iter().flatten().map(codec::encode).collect()
    }
}
