//! Bots that play from a fogged view.

use phalanx_lockstep::limits::MAX_SNAPSHOT_BYTES;
use phalanx_lockstep::{Action, Bot, Game, GameError, Input, PlayerId, Simulation, Tick, Turn, codec};
use phalanx_math::{Fx, Rng};
use phalanx_sim::{Clock, EventCursor, Observer, Sim};

use crate::{Design, Strategy};

/// Adapter that runs a [`Strategy`] as a [`Bot`]. It calls the strategy once or twice a second, about as often as a
/// quick person would look at the match.
pub(crate) struct StrategyBot<D> {
    strategy: Box<dyn Strategy<D>>,
    observer: Observer,
    cursor: EventCursor,
    rng: Rng,
    next_decision: Tick,
}

impl<D: Design> StrategyBot<D> {
    pub(crate) fn new(name: &str, player: PlayerId, seed: u64) -> Option<Self> {
        let mut rng = Rng::stream(seed, player.0.into());
        let strategy = D::strategy(name, player, Rng::new(rng.next_u64()))?;
        Some(Self {
            strategy,
            observer: Observer::Player(player),
            cursor: EventCursor::default(),
            rng,
            next_decision: Tick(0),
        })
    }
}

impl<D: Design> Bot<Sim<D>> for StrategyBot<D> {
    fn think(&mut self, sim: &Sim<D>) -> Vec<Vec<u8>> {
        if sim.tick() < self.next_decision {
            return Vec::new();
        }
        let interval = self.rng.between(Fx::HALF, Fx::ONE);
        self.next_decision = Tick(sim.tick().0 + sim.world().resource::<Clock>().ticks(interval));
        let news = sim.events(&mut self.cursor, self.observer);
        self.strategy.decide(sim.logic(), &sim.view(self.observer), &news).iter().map(codec::encode).collect()
    }

    fn memory(&self) -> Option<Vec<u8>> {
        Some(codec::encode(&(self.cursor, &self.rng, self.next_decision, self.strategy.memory()?)))
    }

    fn recall(&mut self, memory: &[u8]) -> Result<(), GameError> {
        let (cursor, rng, next_decision, strategy) = decode_memory(memory)?;
        self.cursor = cursor;
        self.rng = rng;
        self.next_decision = next_decision;
        self.strategy.recall(&strategy)
    }
}

/// The memory of a [`StrategyBot`]: its own fields, and then its strategy's memory. Saves store it in this form.
type BotMemory = (EventCursor, Rng, Tick, Vec<u8>);

fn decode_memory(memory: &[u8]) -> Result<BotMemory, GameError> {
    codec::decode::<_, MAX_SNAPSHOT_BYTES>(memory).map_err(GameError::invalid)
}

/// Converts the strategy's part of a [`StrategyBot`]'s memory from an earlier version.
pub(crate) fn upgrade_memory<D: Design>(
    version: u32,
    strategy: &str,
    memory: &[u8],
) -> Result<Option<Vec<u8>>, GameError> {
    let (cursor, rng, next_decision, old) = decode_memory(memory)?;
    Ok(D::upgrade_memory(version, strategy, old)?.map(|new| codec::encode(&(cursor, rng, next_decision, new))))
}

/// A built-in bot in each seat, for tests such as [`sync_test`](phalanx_sim::sync_test).
pub struct BotTable<S>(Vec<Box<dyn Bot<S>>>);

impl<S: Simulation> BotTable<S> {
    /// Creates one bot for each strategy, in seat order. `None` if the game does not have one of them.
    pub fn new(game: &impl Game<Sim = S>, strategies: &[&str], seed: u64) -> Option<Self> {
        let bots = (0..).zip(strategies).map(|(seat, strategy)| game.bot(strategy, PlayerId(seat), seed));
        bots.collect::<Option<_>>().map(Self)
    }

    /// Builds this tick's turn from the commands of the bots that are not defeated.
    pub fn turn(&mut self, sim: &S) -> Turn {
        let mut inputs = Vec::new();
        for (player, bot) in (0..).map(PlayerId).zip(&mut self.0).filter(|(player, _)| !sim.is_defeated(*player)) {
            for bytes in bot.think(sim) {
                inputs.push(Input { player, action: Action::Command(bytes) });
            }
        }
        Turn { tick: sim.tick(), inputs }
    }
}
