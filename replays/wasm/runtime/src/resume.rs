//! Rebuilding an unfinished match from its records, in the game's current version.

use phalanx_lockstep::limits::MAX_SNAPSHOT_BYTES;
use phalanx_lockstep::text::printable;
use phalanx_lockstep::{
    BuildFingerprint, Compressed, Game, GameError, MatchSetup, OldMatch, Refusal, StateHash, Turn, catch_panic,
};
use phalanx_match::MatchCore;
use phalanx_recording::{Header, ReplayFault, Seeker, Snapshot, Upgrade};
use tracing::warn;

use crate::{Module, earlier_version};

/// A match at its last tick, in the game's current version.
pub struct Resumed<S> {
    /// The match, without bots or a recorder.
    pub core: MatchCore<S>,
    /// Its setup.
    pub setup: MatchSetup,
    /// If the match was of an earlier version: that version, and the record to append before the next turn. The record's
    /// session state is empty.
    pub upgrade: Option<(Module, Upgrade)>,
}

/// Restores a match's last snapshot, simulates the turns since, and upgrades it if it is of an earlier version.
///
/// `read` gives the match's records to a seeker. If that snapshot fails, it is called again with a seeker that starts from
/// an earlier one. `on_step` gets its result with each turn that is simulated, and that turn's refusals.
pub fn resume<G: Game, T, E>(
    game: &G,
    header: &Header,
    mut read: impl FnMut(&mut Seeker) -> Result<T, E>,
    mut on_step: impl FnMut(&mut T, &Turn, &[Refusal]),
    to_error: impl Fn(ReplayFault) -> E,
) -> Result<(T, Resumed<G::Sim>), E> {
    let mut seeker = Seeker::new(header);
    let mut first_fault = None;
    loop {
        let mut contents = read(&mut seeker)?;
        let attempt = || attempt(game, header, &seeker, |turn, refusals| on_step(&mut contents, turn, refusals));
        match catch_panic(attempt).unwrap_or_else(|panicked| Err(panicked.into())) {
            Ok(Ok(resumed)) => {
                if let Some((tick, fault)) = first_fault {
                    let fault = printable(&ReplayFault::to_string(&fault));
                    let start = seeker.start();
                    warn!(
                        "the snapshot of tick {tick} is not used, and the match is simulated from tick {start}: {fault}"
                    );
                }
                return Ok((contents, resumed));
            }
            Ok(Err(Retry { fault, seeker: earlier })) => {
                first_fault.get_or_insert((seeker.start(), fault));
                seeker = *earlier;
            }
            Err(fault @ ReplayFault::Game(GameError::Upgrade { .. })) => return Err(to_error(fault)),
            Err(fault) => return Err(to_error(first_fault.map_or(fault, |(_, first)| first))),
        }
    }
}

/// Converts a match of an earlier version, and makes the record of that. `old_hash` is the hash of `old`'s state.
pub fn upgrade<G: Game>(
    game: &G,
    old: OldMatch,
    old_hash: StateHash,
) -> Result<(MatchSetup, MatchCore<G::Sim>, Upgrade), GameError> {
    let from = old.version();
    let refuse = |cause: &dyn ToString| GameError::upgrade(from, game.version(), cause.to_string());
    let (setup, mut core) = catch_panic(|| MatchCore::upgrade(game, old)).map_err(|panicked| refuse(&panicked))??;
    let state = core.snapshot().map_err(|error| refuse(&error))?;
    // Every client will start from this snapshot, and there is no earlier one to fall back to.
    let bytes = state.unpack(MAX_SNAPSHOT_BYTES).map_err(|error| refuse(&error))?;
    if MatchCore::restore(game, &setup, &bytes).map_err(|error| refuse(&error))?.hash() != core.hash() {
        return Err(refuse(&"its snapshot is restored to another state"));
    }
    let record = Upgrade {
        old_hash,
        version: setup.version,
        build: game.fingerprint(),
        setup: Compressed::from_setup(&setup),
        snapshot: Snapshot { tick: core.tick(), state, session_state: Vec::new() },
    };
    Ok((setup, core, record))
}

/// A failure that an earlier snapshot may avoid, with the seeker that starts from there.
struct Retry {
    fault: ReplayFault,
    seeker: Box<Seeker>,
}

/// Simulates the match from the seeker's snapshot, and upgrades it. The outer error is one that no other snapshot avoids.
fn attempt<G: Game>(
    game: &G,
    header: &Header,
    seeker: &Seeker,
    on_step: impl FnMut(&Turn, &[Refusal]),
) -> Result<Result<Resumed<G::Sim>, Retry>, ReplayFault> {
    let setup = seeker.setup();
    let retry = |fault: ReplayFault, earlier: Option<Seeker>| match earlier {
        Some(seeker) => Ok(Err(Retry { fault, seeker: Box::new(seeker) })),
        None => Err(fault),
    };
    let fall_back = |fault: ReplayFault| {
        let earlier = seeker.fallback(header).filter(|_| fault.is_conclusive());
        retry(fault, earlier)
    };
    if setup.game != game.name() || setup.version >= game.version() {
        setup.check(game.name(), game.version())?;
        BuildFingerprint::check(seeker.build(), game)?;
        return match seeker.simulate(game, on_step) {
            Ok(core) => Ok(Ok(Resumed { core, setup: setup.clone(), upgrade: None })),
            Err(fault) => fall_back(fault),
        };
    }
    let old_game = earlier_version(game, setup.version).map_err(GameError::from)?;
    // The archived build will be the one that verifies the replay, so it has to reproduce all of another build's turns.
    if let Err(other_build) = BuildFingerprint::check(seeker.build(), &old_game)
        && let Some(from_the_start) = seeker.without_snapshots(header)
    {
        return retry(other_build.into(), Some(from_the_start));
    }
    let old_core = match seeker.simulate(&old_game, on_step) {
        Ok(core) => core,
        Err(fault) => return fall_back(fault),
    };
    let old = OldMatch::capture(&old_game, setup, old_core.sim())?;
    let (setup, core, record) = upgrade(game, old, old_core.hash())?;
    Ok(Ok(Resumed { core, setup, upgrade: Some((old_game, record)) }))
}
