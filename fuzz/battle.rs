//! The match of skirmish that the fuzz targets start from.

use std::sync::LazyLock;

use phalanx_lockstep::{Action, Game, Input, MatchOptions, MatchSetup, PlayerId, Simulation, Turn};
use phalanx_skirmish::Skirmish;

/// By this tick the bots' armies are fighting.
const BATTLE_TICK: u32 = 150;
/// The number of turns that are kept after that tick.
const LATER_TURNS: usize = 8;

/// A match between two bots, in the middle of a battle.
pub struct BattleFixture {
    /// The match's setup.
    pub setup: MatchSetup,
    /// Its state in the middle of the battle.
    pub snapshot: Vec<u8>,
    /// All its turns, which go on a little beyond the snapshot.
    pub turns: Vec<Turn>,
}

/// The one battle that all targets use.
pub static BATTLE: LazyLock<BattleFixture> = LazyLock::new(|| {
    let game = Skirmish::default();
    let setup = game.soak_setup(&MatchOptions::default()).unwrap();
    let mut sim = game.create(&setup).unwrap();
    let mut bots = [0, 1].map(PlayerId).map(|player| (player, game.bot("rusher", player, 1).unwrap()));
    let mut snapshot = Vec::new();
    let mut turns = Vec::new();
    while turns.len() < BATTLE_TICK as usize + LATER_TURNS {
        if sim.tick().0 == BATTLE_TICK {
            snapshot = sim.snapshot();
        }
        let mut turn = Turn::empty(sim.tick());
        for (player, bot) in &mut bots {
            turn.inputs.extend(bot.think(&sim).into_iter().map(|bytes| command(*player, bytes)));
        }
        sim.step(&turn);
        turns.push(turn);
    }
    BattleFixture { setup, snapshot, turns }
});

/// A player's command as an input of a turn.
pub fn command(player: PlayerId, bytes: Vec<u8>) -> Input {
    Input { player, action: Action::Command(bytes) }
}

/// Overwrites bytes. Each change is a place in two bytes, counted from the end, and the byte to put there.
pub fn overwrite(bytes: &mut [u8], changes: &[u8]) {
    for &[low, high, byte] in changes.as_chunks().0 {
        if let Some(from_end) = usize::from(u16::from_le_bytes([low, high])).checked_rem(bytes.len()) {
            bytes[bytes.len() - 1 - from_end] = byte;
        }
    }
}
