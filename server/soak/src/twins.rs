//! Following a soak match's replay with twins that are restored at random ticks.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use phalanx_lockstep::{Game, MatchHistory, MatchSetup, Simulation, Tick, Turn, TwinCheck, TwinError};
use phalanx_math::Rng;
use phalanx_recording::{Reader, Record};

/// The longest that a twin lives in the audit of every match.
const AUDIT_TWIN_SECONDS: u32 = 6;

/// A [`TwinCheck`] that replaces its twin at random ticks.
pub(crate) struct RandomTwins<'a, G: Game> {
    check: TwinCheck<'a, G>,
    rng: Rng,
    max_life_ticks: u32,
    next_at: Tick,
}

impl<'a, G: Game> RandomTwins<'a, G> {
    pub(crate) fn new(game: &'a G, setup: &MatchSetup) -> Self {
        Self {
            check: TwinCheck::new(game, MatchHistory::new(setup.clone())),
            rng: Rng::stream(setup.seed, u64::from_le_bytes(*b"restores")),
            max_life_ticks: AUDIT_TWIN_SECONDS * u32::from(setup.tick_rate),
            next_at: Tick(1),
        }
    }

    /// Follows the turn that the original has just stepped. Returns whether it then restored a new twin.
    pub(crate) fn follow(&mut self, turn: &Turn, original: &G::Sim) -> Result<bool, TwinError> {
        self.check.step(turn.clone(), original)?;
        if original.tick() < self.next_at || original.outcome().is_some() {
            return Ok(false);
        }
        self.next_at.0 += 1 + self.rng.below(self.max_life_ticks);
        self.check.restore(original).map(|()| true)
    }
}

/// Looks for a determinism bug in the turns of a match that has failed in some other way, since that would be the cause.
///
/// It restores more twins than the audit does. It ignores the replay's hashes, which a restored host may have got wrong.
pub(crate) fn find_divergence<G: Game>(game: &G, replay: &Path) -> Option<TwinError> {
    let (mut reader, header) = Reader::new(BufReader::new(File::open(replay).ok()?)).ok()?;
    let mut original = game.create(&header.setup).ok()?;
    let mut twins = RandomTwins { max_life_ticks: 4, ..RandomTwins::new(game, &header.setup) };
    while original.outcome().is_none() {
        if let Record::Turn { turn, .. } = reader.next_record().ok()?? {
            original.step(&turn);
            if let Err(error) = twins.follow(&turn, &original) {
                return Some(error);
            }
        }
    }
    None
}
