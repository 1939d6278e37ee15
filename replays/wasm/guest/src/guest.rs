//! Implements the module interface's calls for a game.

use std::collections::BTreeMap;
use std::error::Error;

use phalanx_lockstep::limits::{MAX_SETUP_BYTES, MAX_TURN_BYTES};
use phalanx_lockstep::{Game, MatchSetup, Narrator, OldMatch, Simulation, Turn, codec};
use serde_json::{from_slice, from_str, to_vec};

use crate::interface::{Call, ModuleDescription, SimQuery, SimStatus};

/// The encoded result of a call, or the reason for refusing it.
pub(crate) type CallResult = Result<Vec<u8>, Box<dyn Error>>;

const NO_MATCH: &str = "no match has been created or loaded";
const NO_VIEWS: &str = "the game gives no views";

/// The state inside a WebAssembly module: a game, and the one match that it runs.
pub struct Guest<G: Game> {
    game: G,
    sim: Option<G::Sim>,
    players: usize,
    /// One narrator for each reader id, since each keeps its own event cursor and fog memory.
    narrators: BTreeMap<u32, Box<dyn Narrator<G::Sim>>>,
}

impl<G: Game> Guest<G> {
    /// Creates a guest without a match.
    pub fn new(game: G) -> Self {
        Self { game, sim: None, players: 0, narrators: BTreeMap::new() }
    }

    pub(crate) fn answer(&mut self, call: Call, mut input: &[u8]) -> CallResult {
        match call {
            Call::Describe => Ok(codec::encode(&ModuleDescription {
                game: self.game.name().to_owned(),
                version: self.game.version(),
                narrates: self.game.narrator().is_some(),
            })),
            Call::Create | Call::Load => {
                let setup = codec::decode_next::<MatchSetup, MAX_SETUP_BYTES>(&mut input)?;
                let sim = if call == Call::Load { self.game.restore(&setup, input) } else { self.game.create(&setup) };
                Ok(codec::encode(&self.begin(&setup, sim?)))
            }
            Call::Upgrade => {
                let (setup, initial_components) = codec::decode_next::<_, MAX_SETUP_BYTES>(&mut input)?;
                let (setup, sim) =
                    self.game.upgrade(OldMatch { setup, initial_components, state: from_slice(input)? })?;
                Ok(codec::encode(&(&setup, self.begin(&setup, sim))))
            }
            Call::Fingerprint => Ok(codec::encode(&self.game.fingerprint())),
            Call::Step => {
                let sim = self.sim.as_mut().ok_or(NO_MATCH)?;
                let refusals = sim.step(&codec::decode::<Turn, { 2 * MAX_TURN_BYTES }>(input)?);
                Ok(codec::encode(&(SimStatus::of(sim, self.players), refusals)))
            }
            Call::Hash => Ok(self.sim.as_ref().ok_or(NO_MATCH)?.hash().0.to_le_bytes().to_vec()),
            Call::Save => Ok(self.sim.as_ref().ok_or(NO_MATCH)?.snapshot()),
            Call::View => self.view(codec::decode::<SimQuery, MAX_TURN_BYTES>(input)?),
        }
    }

    /// Makes a simulation the instance's match.
    fn begin(&mut self, setup: &MatchSetup, sim: G::Sim) -> SimStatus {
        self.players = setup.players();
        self.narrators.clear();
        SimStatus::of(self.sim.insert(sim), self.players)
    }

    fn view(&mut self, query: SimQuery) -> CallResult {
        let sim = self.sim.as_ref().ok_or(NO_MATCH);
        let narrator = || self.game.narrator().ok_or(NO_VIEWS);
        let text = match query {
            SimQuery::State => to_vec(&sim?.dump()),
            SimQuery::Command(bytes) => to_vec(&narrator()?.command(&bytes)),
            SimQuery::Map => to_vec(&narrator()?.map(sim?)),
            SimQuery::View => to_vec(&narrator()?.view(sim?)),
            SimQuery::Legend => to_vec(&narrator()?.legend(sim?)),
            SimQuery::Events(reader) => to_vec(&self.narrators.entry(reader).or_insert(narrator()?).events(sim?)),
            SimQuery::Scene(reader, viewpoint) => {
                to_vec(&self.narrators.entry(reader).or_insert(narrator()?).scene(sim?, &from_str(&viewpoint)?))
            }
        };
        Ok(text?)
    }
}
