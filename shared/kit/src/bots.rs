//! Bots that play from a fogged view.

use phalanx_lockstep::limits::MAX_SNAPSHOT_BYTES;
use phalanx_lockstep::{Action, Bot, Game, GameError, Input, PlayerId, Simulation, Tick, Turn, codec};
use phalanx_math::{Fx, Rng};
use phalanx_sim::{Clock, EventCursor, Observer, Sim};

use crate::{Design, Strategy};

/// Gives a strategy a look at the match as often as a quick person would take one.
pub(crate) struct Paced<D> {
    strategy: Box<dyn Strategy<D>>,
    observer: Observer,
    cursor: EventCursor,
    rng: Rng,
    next_look: Tick,
}

impl<D: Design> Paced<D> {
    pub(crate) fn new(name: &str, player: PlayerId, seed: u64) -> Option<Self> {
        let mut rng = Rng::stream(seed, player.0.into());
        let strategy = D::strategy(name, player, Rng::new(rng.next_u64()))?;
        Some(Self {
            strategy,
            observer: Observer::Player(player),
            cursor: EventCursor::default(),
            rng,
            next_look: Tick(0),
        })
    }
}

impl<D: Design> Bot<Sim<D>> for Paced<D> {
    fn think(&mut self, sim: &Sim<D>) -> Vec<Vec<u8>> {
        if sim.tick() < self.next_look {
            return Vec::new();
        }
        let pause = self.rng.between(Fx::HALF, Fx::ONE);
        self.next_look = Tick(sim.tick().0 + sim.world().resource::<Clock>().ticks(pause));
        let news = sim.events(&mut self.cursor, self.observer);
        self.strategy.decide(sim.logic(), &sim.view(self.observer), &news).iter().map(codec::encode).collect()
    }

    fn memory(&self) -> Option<Vec<u8>> {
        Some(codec::encode(&(self.cursor, &self.rng, self.next_look, self.strategy.memory()?)))
    }

    fn recall(&mut self, memory: &[u8]) -> Result<(), GameError> {
        let strategy: Vec<u8>;
        (self.cursor, self.rng, self.next_look, strategy) =
            codec::decode::<_, MAX_SNAPSHOT_BYTES>(memory).map_err(GameError::invalid)?;
        self.strategy.recall(&strategy)
    }
}

/// A built-in bot in each seat, for tests such as [`sync_test`](phalanx_sim::sync_test).
pub struct BotTable<S>(Vec<Box<dyn Bot<S>>>);

impl<S: Simulation> BotTable<S> {
    /// Seats the strategies in their order. `None` if the game does not have one of them.
    pub fn new(game: &impl Game<Sim = S>, strategies: &[&str], seed: u64) -> Option<Self> {
        let bots = (0..).zip(strategies).map(|(seat, strategy)| game.bot(strategy, PlayerId(seat), seed));
        bots.collect::<Option<_>>().map(Self)
    }

    /// What the bots that are still in the match do at this tick.
    pub fn turn(&mut self, sim: &S) -> Turn {
        let mut inputs = Vec::new();
        for (player, bot) in (0..).map(PlayerId).zip(&mut self.0).filter(|(player, _)| !sim.is_defeated(*player)) {
            inputs.extend(bot.think(sim).into_iter().map(|bytes| Input { player, action: Action::Command(bytes) }));
        }
        Turn { tick: sim.tick(), inputs }
    }
}
