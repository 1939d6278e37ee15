//! A minimal game, for testing code that hosts, records or verifies matches.
//!
//! Each player owns one counter and adds to it. The first to reach the goal wins. Any release may change this module.
//!
//! ```
//! use phalanx_lockstep::testing::{Order, Tally};
//! use phalanx_lockstep::{Action, Game, Input, MatchOptions, PlayerId, Simulation, Tick, Turn};
//!
//! let game = Tally::default();
//! let mut sim = game.create(&game.setup(&MatchOptions::default())?)?;
//! let action = Action::Command(Order::add(PlayerId(0), 5));
//! sim.step(&Turn { tick: Tick(0), inputs: vec![Input { player: PlayerId(0), action }] });
//! assert_eq!(sim.counter(PlayerId(0)), 5);
//! # Ok::<(), phalanx_lockstep::GameError>(())
//! ```

use bincode::{Decode, Encode};
use serde_json::{Map, Value, json};

use crate::limits::MAX_COMMAND_BYTES;
use crate::{
    Action, Bot, Ending, Game, GameError, Interpreter, MatchOptions, MatchSetup, Outcome, PlayerId, Refusal,
    Simulation, StateDump, StateHash, Tick, Turn, codec,
};

const GOAL: u64 = 1_000_000;
const DEFAULT_MAX_TICKS: u32 = 200;

/// The test game. Its fields inject faults into one peer's simulation.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    /// Causes a desync: the step to this tick adds one to the first counter.
    pub corrupt_at: Option<Tick>,
}

/// The commands of [`Tally`].
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub enum Order {
    /// Adds to a counter. Refused unless it is the sender's own.
    Add {
        /// The owner of the counter.
        counter: PlayerId,
        /// The amount to add.
        amount: u32,
        /// Any bytes, to make a command large.
        padding: Vec<u8>,
    },
    /// Makes the simulation panic.
    Panic,
}

impl Order {
    /// An encoded [`Order::Add`] without padding.
    pub fn add(counter: PlayerId, amount: u32) -> Vec<u8> {
        codec::encode(&Self::Add { counter, amount, padding: Vec::new() })
    }
}

/// The simulation of [`Tally`].
#[derive(Clone, Debug, Encode, Decode)]
pub struct TallySim {
    tick: Tick,
    max_ticks: u32,
    counters: Vec<u64>,
    resigned: Vec<bool>,
    /// Running hash of the seed and of every accepted order, in sequence.
    history: u64,
    corrupt_at: Option<Tick>,
}

impl TallySim {
    /// The value of the player's counter.
    pub fn counter(&self, player: PlayerId) -> u64 {
        self.counters[player.index()]
    }

    fn apply(&mut self, player: PlayerId, action: &Action) -> Result<(), String> {
        if self.is_defeated(player) {
            return Err("you are out of the match".to_owned());
        }
        let (Action::Command(bytes) | Action::BotCommand(bytes)) = action else {
            self.resigned[player.index()] = true;
            return Ok(());
        };
        // The limit is on memory, which for the largest command is more than its bytes.
        match codec::decode::<Order, { 2 * MAX_COMMAND_BYTES }>(bytes).map_err(|error| error.to_string())? {
            Order::Add { counter, .. } if counter != player => Err(format!("counter {counter} is not yours")),
            Order::Add { amount, .. } => {
                self.counters[player.index()] += u64::from(amount);
                self.history = mix(self.history, u64::from(amount) << 8 | u64::from(player.0));
                Ok(())
            }
            Order::Panic => panic!("ordered to panic"),
        }
    }
}

impl Simulation for TallySim {
    fn tick(&self) -> Tick {
        self.tick
    }

    fn step(&mut self, turn: &Turn) -> Vec<Refusal> {
        assert_eq!(turn.tick, self.tick, "turns come in order");
        let mut refusals = Vec::new();
        for (at, input) in turn.inputs.iter().enumerate() {
            if let Err(reason) = self.apply(input.player, &input.action) {
                refusals.push(Refusal { input: at, player: input.player, reason });
            }
        }
        self.tick = self.tick.next();
        self.history = mix(self.history, 0);
        self.counters[0] += u64::from(self.corrupt_at == Some(self.tick));
        refusals
    }

    fn hash(&self) -> StateHash {
        StateHash(self.snapshot().into_iter().fold(0, |hash, byte| mix(hash, byte.into())))
    }

    fn snapshot(&self) -> Vec<u8> {
        codec::encode(&Self { corrupt_at: None, ..self.clone() })
    }

    fn dump(&self) -> StateDump {
        let unit =
            |(counter, resigned)| [("tally".to_owned(), json!({"counter": counter, "resigned": resigned}))].into();
        StateDump {
            tick: self.tick,
            resources: [("history".to_owned(), json!(self.history))].into(),
            units: (0..).zip(self.counters.iter().zip(&self.resigned).map(unit)).collect(),
        }
    }

    fn is_defeated(&self, player: PlayerId) -> bool {
        self.resigned.get(player.index()).is_none_or(|&resigned| resigned)
    }

    fn outcome(&self) -> Option<Outcome> {
        let remaining = || (0..self.counters.len() as u8).map(PlayerId).filter(|&player| !self.is_defeated(player));
        let best = remaining().map(|player| self.counter(player)).max().unwrap_or(0);
        let ending = match () {
            () if remaining().count() < self.counters.len().min(2) => Ending::Elimination,
            () if best >= GOAL => Ending::Objective,
            () if self.tick.0 >= self.max_ticks => Ending::TickLimit,
            () => return None,
        };
        let winners = remaining().filter(|&player| self.counter(player) == best).collect();
        Some(Outcome { ending, winners, scores: self.counters.clone() })
    }
}

impl Game for Tally {
    type Sim = TallySim;

    fn name(&self) -> &str {
        "tally"
    }

    fn version(&self) -> u32 {
        1
    }

    fn setup(&self, options: &MatchOptions) -> Result<MatchSetup, GameError> {
        let setup = MatchSetup {
            game: self.name().to_owned(),
            version: self.version(),
            seed: options.seed,
            tick_rate: options.tick_rate,
            max_ticks: options.max_ticks.unwrap_or(DEFAULT_MAX_TICKS),
            teams: (0..options.players).map(crate::TeamId).collect(),
            map_name: options.map.clone().unwrap_or_else(|| "table".to_owned()),
            map: Vec::new(),
            rules: Vec::new(),
        };
        setup.check(self.name(), self.version())?;
        Ok(setup)
    }

    fn create(&self, setup: &MatchSetup) -> Result<TallySim, GameError> {
        setup.check(self.name(), self.version())?;
        Ok(TallySim {
            tick: Tick(0),
            max_ticks: setup.max_ticks,
            counters: vec![0; setup.players()],
            resigned: vec![false; setup.players()],
            history: setup.seed,
            corrupt_at: self.corrupt_at,
        })
    }

    fn restore(&self, setup: &MatchSetup, snapshot: &[u8]) -> Result<TallySim, GameError> {
        setup.check(self.name(), self.version())?;
        let sim = codec::decode::<TallySim, 1024>(snapshot).map_err(GameError::invalid)?;
        Ok(TallySim { corrupt_at: self.corrupt_at, ..sim })
    }

    fn strategies(&self) -> &[&str] {
        &["steady", "cheat"]
    }

    fn bot(&self, strategy: &str, player: PlayerId, seed: u64) -> Option<Box<dyn Bot<TallySim>>> {
        let bot = TallyBot { player, cheats: strategy == "cheat", rng_state: seed, next_order_at: Tick(0) };
        self.strategies().contains(&strategy).then(|| Box::new(bot) as _)
    }

    fn interpreter(&self, player: PlayerId) -> Option<Box<dyn Interpreter<TallySim>>> {
        Some(Box::new(TallyInterpreter(player)))
    }
}

/// Shows a player its own counter, and takes orders such as `{"counter": 0, "add": 5}`.
struct TallyInterpreter(PlayerId);

impl Interpreter<TallySim> for TallyInterpreter {
    fn briefing(&self, _: &TallySim) -> Map<String, Value> {
        Map::from_iter([("goal".to_owned(), json!(GOAL))])
    }

    fn observe(&mut self, sim: &TallySim) -> Map<String, Value> {
        Map::from_iter([("counter".to_owned(), json!(sim.counter(self.0)))])
    }

    fn command(&self, order: &Value) -> Result<Vec<u8>, String> {
        let counter =
            serde_json::from_value(order["counter"].clone()).map_err(|error| format!("`counter`: {error}"))?;
        let amount = serde_json::from_value(order["add"].clone()).map_err(|error| format!("`add`: {error}"))?;
        Ok(Order::add(PlayerId(counter), amount))
    }
}

/// Bot that adds a little every few ticks. If it cheats, it sometimes tries to add to its neighbour's counter.
struct TallyBot {
    player: PlayerId,
    cheats: bool,
    rng_state: u64,
    next_order_at: Tick,
}

impl Bot<TallySim> for TallyBot {
    fn think(&mut self, sim: &TallySim) -> Vec<Vec<u8>> {
        if sim.tick < self.next_order_at {
            return Vec::new();
        }
        self.rng_state = mix(self.rng_state, sim.history);
        self.next_order_at = Tick(sim.tick.0 + 1 + (self.rng_state % 5) as u32);
        let counter = PlayerId(self.player.0 ^ u8::from(self.cheats && self.rng_state.is_multiple_of(3)));
        vec![Order::add(counter, 1 + (self.rng_state >> 58) as u32)]
    }

    fn memory(&self) -> Option<Vec<u8>> {
        Some(codec::encode(&(self.rng_state, self.next_order_at)))
    }

    fn recall(&mut self, memory: &[u8]) -> Result<(), GameError> {
        let (rng_state, next_order_at) = codec::decode::<_, 64>(memory).map_err(GameError::invalid)?;
        self.rng_state = rng_state;
        self.next_order_at = next_order_at;
        Ok(())
    }
}

fn mix(state: u64, value: u64) -> u64 {
    let product = (state ^ value).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ product >> 29
}
