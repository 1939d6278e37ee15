//! A build's fingerprint, from the layout of its state and commands and from a canned match.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use phalanx_lockstep::{
    Action, BuildFingerprint, Game, GameError, Input, MatchSetup, PlayerId, Simulation, Turn, catch_panic, codec,
};
use serde::Serialize;

use crate::upgrade::Schema;
use crate::{Logic, Sim};

/// The number of ticks between two states that are hashed. A difference in behaviour nearly always stays in the state for longer.
const SAMPLE_TICKS: u32 = 16;

/// The fingerprint of a game on the engine, for [`Game::fingerprint`]. It is computed once in a process.
///
/// `canned_match` gives the setup of a short match, in which the seats take the game's strategies in turn. The result is
/// `None` if that match can't be played.
pub fn fingerprint<L, G>(
    game: &G,
    canned_match: impl FnOnce() -> Result<MatchSetup, GameError>,
) -> Option<BuildFingerprint>
where
    L: Logic<Command: Serialize>,
    G: Game<Sim = Sim<L>>,
{
    static FINGERPRINTS: Mutex<BTreeMap<TypeId, Option<BuildFingerprint>>> = Mutex::new(BTreeMap::new());
    let compute = || catch_panic(|| play(game, &canned_match()?)).ok()?.ok();
    *FINGERPRINTS.lock().unwrap_or_else(PoisonError::into_inner).entry(TypeId::of::<G>()).or_insert_with(compute)
}

fn play<L, G>(game: &G, setup: &MatchSetup) -> Result<BuildFingerprint, GameError>
where
    L: Logic<Command: Serialize>,
    G: Game<Sim = Sim<L>>,
{
    let mut sim = game.create(setup)?;
    let seats = (0..setup.players() as u8).map(PlayerId).zip(game.strategies().iter().cycle());
    let mut bots: Vec<_> =
        seats.filter_map(|(player, name)| Some((player, game.bot(name, player, setup.bot_seed(player))?))).collect();
    let mut digest = codec::digest(&(sim.layout_digest(), Schema::of::<L::Command>().digest()));
    while sim.outcome().is_none() {
        let mut turn = Turn::empty(sim.tick());
        for (player, bot) in bots.iter_mut().filter(|(player, _)| !sim.is_defeated(*player)) {
            let commands = bot.think(&sim).into_iter();
            turn.inputs.extend(commands.map(|bytes| Input { player: *player, action: Action::Command(bytes) }));
        }
        sim.step(&turn);
        if sim.tick().0.is_multiple_of(SAMPLE_TICKS) || sim.outcome().is_some() {
            // The setup is left out, so that a new key of the rules which changes nothing is the same build.
            digest = sim.hash_with_seed(digest);
        }
    }
    Ok(BuildFingerprint(digest))
}
