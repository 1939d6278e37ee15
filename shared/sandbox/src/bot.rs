//! A bot that keeps its units walking.

use phalanx_lockstep::{Bot, PlayerId, Simulation, Tick, codec};
use phalanx_math::{Rng, Vec2};
use phalanx_sim::{Clock, Formation, Navigation, Owner, Travel, Units};

use crate::{Command, SandboxSim};

const ORDER_SECONDS: u32 = 8;

/// Bot that sends all its units to a random point every [`ORDER_SECONDS`].
pub(crate) struct WandererBot {
    player: PlayerId,
    rng: Rng,
    next_order: Tick,
}

impl WandererBot {
    pub(crate) fn new(player: PlayerId, seed: u64) -> Self {
        Self { player, rng: Rng::stream(seed, player.0.into()), next_order: Tick(0) }
    }
}

impl Bot<SandboxSim> for WandererBot {
    fn think(&mut self, sim: &SandboxSim) -> Vec<Vec<u8>> {
        if sim.tick() < self.next_order {
            return Vec::new();
        }
        let world = sim.world();
        self.next_order = Tick(sim.tick().0 + ORDER_SECONDS * u32::from(world.resource::<Clock>().rate()));
        let own = world.units().into_iter().filter(|&(_, entity)| world.get(entity) == Some(&Owner(self.player)));
        let bounds = world.resource::<Navigation>().bounds();
        let goal = Vec2::from_ints(self.rng.range(0, bounds.width), self.rng.range(0, bounds.height));
        let formation = self.rng.pick(Formation::NAMED).map(|&(_, formation)| formation);
        let command = Command::Travel(own.map(|(id, _)| id).collect(), Travel::to(goal).with_formation(formation));
        vec![codec::encode(&command)]
    }
}
