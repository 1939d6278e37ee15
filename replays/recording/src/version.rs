//! The simulation version that a part of a replay was played with.

use std::sync::Arc;

use phalanx_lockstep::{BuildFingerprint, Compressed, Game, GameError, MatchSetup, Tick, VersionResolver, catch_panic};

use crate::{Header, ReplayFault};

/// The setup and the build of the turns from a header or an upgrade on.
#[derive(Clone, Debug)]
pub(crate) struct RecordedVersion {
    pub(crate) setup: MatchSetup,
    pub(crate) build: Option<BuildFingerprint>,
}

impl RecordedVersion {
    pub(crate) fn first(header: &Header) -> Self {
        Self { setup: header.setup.clone(), build: header.build }
    }

    /// Reads the fields of an upgrade record, which has to follow `earlier`.
    pub(crate) fn upgraded(
        earlier: &MatchSetup,
        tick: Tick,
        version: u32,
        build: Option<BuildFingerprint>,
        setup: &Compressed,
    ) -> Result<Self, ReplayFault> {
        let setup = setup.to_setup().ok().filter(|setup| setup.version == version && setup.is_upgrade_of(earlier));
        Ok(Self { setup: setup.ok_or(ReplayFault::WrongUpgrade(tick))?, build })
    }
}

/// The simulation that plays a [`RecordedVersion`].
pub(crate) enum ActiveVersion<S> {
    /// One version of a game that has others too.
    Resolved { resolver: Arc<dyn VersionResolver<S>>, game: Arc<dyn Game<Sim = S>>, recorded: RecordedVersion },
    /// The only version of a game, which the playback does not hold on to.
    Single { version: u32, recorded_build: Option<BuildFingerprint>, build: Option<BuildFingerprint> },
}

impl<S: phalanx_lockstep::Simulation + 'static> ActiveVersion<S> {
    pub(crate) fn new(game: &impl Game<Sim = S>, recorded: &RecordedVersion) -> Result<Self, GameError> {
        match game.resolver() {
            Some(resolver) => {
                let game = resolver.resolve(&recorded.setup, recorded.build)?;
                Ok(Self::Resolved { resolver, game, recorded: recorded.clone() })
            }
            None => {
                recorded.setup.check(game.name(), game.version())?;
                let build = recorded.build.and_then(|_| game.fingerprint());
                Ok(Self::Single { version: game.version(), recorded_build: recorded.build, build })
            }
        }
    }

    /// The game to simulate with. `given` is the one that this was made from.
    pub(crate) fn game<'a>(&'a self, given: &'a dyn Game<Sim = S>) -> &'a dyn Game<Sim = S> {
        match self {
            Self::Resolved { game, .. } => &**game,
            Self::Single { .. } => given,
        }
    }

    /// Replaces a fault of the simulation with the error that the build differs, if it does. Another build may still
    /// reproduce a replay, so this is only asked once it has not.
    pub(crate) fn attribute_to_build(&self, fault: ReplayFault) -> ReplayFault {
        if matches!(fault, ReplayFault::Read(_)) || !fault.is_conclusive() {
            return fault;
        }
        let checked = match self {
            Self::Resolved { game, recorded, .. } => {
                catch_panic(|| BuildFingerprint::check(recorded.build, &**game)).unwrap_or(Ok(()))
            }
            Self::Single { version, recorded_build, build } => {
                BuildFingerprint::compare(*version, *recorded_build, *build)
            }
        };
        checked.err().map_or(fault, ReplayFault::from)
    }
}
