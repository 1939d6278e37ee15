//! Shrinking a failed match: playing it again with fewer players, ticks and faults, for as long as it fails alike.

use std::mem::discriminant;
use std::sync::Arc;

use phalanx_lockstep::Game;

use crate::plan::MatchPlan;
use crate::run::check_match;
use crate::{NetworkProfile, SoakConfig, SoakError, SoakFault};

/// The most matches that are played to shrink one.
const MAX_ATTEMPTS: u32 = 100;

/// The smallest form of a failed match that was found.
#[derive(Debug)]
pub struct ShrunkFailure {
    /// How it fails.
    pub fault: SoakFault,
    /// Its number of players.
    pub players: u8,
    /// Its tick limit.
    pub max_ticks: u32,
    /// On [`NetworkProfile::Chaos`], the faults that are still injected: each one's number and the name of its kind.
    pub faults: Option<Vec<(u32, &'static str)>>,
}

/// Shrinks the match of one seed. `None` if it does not fail again, or runs on real sockets, where no run is like another.
pub fn shrink<G: Game>(game: &Arc<G>, soak: &SoakConfig, seed: u64) -> Result<Option<ShrunkFailure>, SoakError> {
    if soak.net == NetworkProfile::Quic {
        return Ok(None);
    }
    let scratch = tempfile::tempdir_in(&soak.scratch).map_err(SoakError::Scratch)?;
    let play = |config: &SoakConfig| {
        let data = scratch.path().join("match");
        let mut injected = Vec::new();
        let fault = check_match(game, config, seed, &data, &mut injected).err();
        let _ = std::fs::remove_dir_all(data);
        let setup = MatchPlan::new(&**game, config, seed).ok()?.setup;
        let faults = (config.net == NetworkProfile::Chaos).then_some(injected);
        Some(ShrunkFailure { fault: fault?, players: setup.players() as u8, max_ticks: setup.max_ticks, faults })
    };
    let Some(smallest) = play(soak) else { return Ok(None) };
    let mut shrinker = Shrinker { play, config: soak.clone(), smallest, attempts: 0 };
    shrinker.drop_players();
    shrinker.drop_ticks();
    shrinker.drop_faults();
    shrinker.drop_ticks();
    Ok(Some(shrinker.smallest))
}

/// The search for a smaller match. `config` always plays `smallest`.
struct Shrinker<F> {
    play: F,
    config: SoakConfig,
    smallest: ShrunkFailure,
    attempts: u32,
}

impl<F: Fn(&SoakConfig) -> Option<ShrunkFailure>> Shrinker<F> {
    /// Plays the match with a change, and keeps that if it fails with the same kind of fault.
    fn try_change(&mut self, change: impl FnOnce(&mut SoakConfig)) -> bool {
        self.attempts += 1;
        let mut config = self.config.clone();
        change(&mut config);
        let failure = (self.attempts <= MAX_ATTEMPTS).then(|| (self.play)(&config)).flatten();
        let Some(failure) = failure.filter(|it| discriminant(&it.fault) == discriminant(&self.smallest.fault)) else {
            return false;
        };
        (self.config, self.smallest) = (config, failure);
        true
    }

    fn drop_players(&mut self) {
        if self.config.recordings.is_empty() {
            let fewest = self.config.external_bots.len().max(2) as u8;
            (fewest..self.smallest.players).find(|&players| self.try_change(|config| config.players = Some(players)));
        }
    }

    /// Ends the match at the fault's tick. Some faults only show once the match has gone on for a while.
    fn drop_ticks(&mut self) {
        let first_bad = self.smallest.fault.tick().map_or(0, |tick| tick.0);
        let limit = self.smallest.max_ticks;
        let candidates = [0, 1, 16, 64, 256, 1024].map(|more| first_bad + more);
        let mut shorter = candidates.into_iter().filter(|ticks| (1..limit).contains(ticks));
        shorter.find(|&ticks| self.try_change(|config| config.options.max_ticks = Some(ticks)));
    }

    /// Leaves out runs of faults, from all of them at once down to single ones.
    ///
    /// A fault shifts the timing of those after it, so one that was needed in one pass may not be in the next.
    fn drop_faults(&mut self) {
        let mut run = self.fault_numbers().len();
        while run > 0 {
            let before = self.fault_numbers();
            for dropped in before.chunks(run) {
                let mut kept = self.fault_numbers();
                kept.retain(|number| !dropped.contains(number));
                self.try_change(|config| config.only_faults = Some(kept));
            }
            if run > 1 || self.fault_numbers().len() >= before.len() {
                run /= 2;
            }
        }
    }

    fn fault_numbers(&self) -> Vec<u32> {
        self.smallest.faults.iter().flatten().map(|&(number, _)| number).collect()
    }
}
