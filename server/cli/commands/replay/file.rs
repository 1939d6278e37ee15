//! An opened replay, with errors that name its file.

use std::fs::File;
use std::io::BufReader;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use phalanx_engines::{DynSim, SimVersion, SimVersions};
use phalanx_lockstep::{Game, Narrator, Refusal, Simulation, Tick, Turn};
use phalanx_recording::{Playback, PlaybackStep, ReadError, Rejected, ReplayOverview};

use crate::failure::Failure;

/// A replay file that has been indexed.
pub(super) struct IndexedReplay {
    pub path: PathBuf,
    overview: ReplayOverview,
}

impl Deref for IndexedReplay {
    type Target = ReplayOverview;

    fn deref(&self) -> &ReplayOverview {
        &self.overview
    }
}

impl IndexedReplay {
    pub(super) fn open(path: &Path) -> Result<Self, Failure> {
        let overview = ReplayOverview::read(open_reader(path)?).map_err(|error| failure(path, error.into()))?;
        Ok(Self { path: path.to_owned(), overview })
    }

    /// Returns the simulation version that the replay starts with. A playback of it changes version at each upgrade.
    pub(super) fn sim_version(&self, sim_versions: &SimVersions) -> Result<SimVersion, Failure> {
        let version = sim_versions.for_match(&self.index.header().setup, self.index.header().build);
        version.map_err(|error| match self.index.end() {
            Err(forged) if forged.is_forgery() => Failure::check_failed(format!("{}: {forged}", self.path.display())),
            _ => Failure::could_not_run(format!("{}: {error}", self.path.display())),
        })
    }

    /// Returns the tick that the user named, or else the last. Fails if it is past the end.
    pub(super) fn tick(&self, wanted: Option<u32>) -> Result<Tick, Failure> {
        let last = self.index.last_tick();
        let path = self.path.display();
        match wanted.map(Tick) {
            Some(tick) if tick > last => {
                // The match may have gone on, so say first what is wrong with the file.
                self.check_intact()?;
                Err(Failure::could_not_run(format!("{path}: it ends at tick {last}, before {tick}")))
            }
            wanted => Ok(wanted.unwrap_or(last)),
        }
    }

    pub(super) fn seek(&self, game: &SimVersion, tick: Tick) -> Result<Playback<DynSim, BufReader<File>>, Failure> {
        self.index.seek(game, open_reader(&self.path)?, tick).map_err(|rejected| failure(&self.path, rejected))
    }

    /// Plays from one tick to another, and calls `visit` with each turn, its refusals and the state after it.
    pub(super) fn play(
        &self,
        game: &SimVersion,
        (from, to): (Tick, Tick),
        mut visit: impl FnMut(&Turn, &[Refusal], &DynSim) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let mut playback = self.seek(game, from)?;
        while playback.sim().tick() < to {
            match playback.step().map_err(|rejected| failure(&self.path, rejected))? {
                PlaybackStep::Turn { turn, refusals, .. } => visit(&turn, &refusals, playback.sim())?,
                PlaybackStep::End(_) => break,
            }
        }
        Ok(())
    }

    /// Warns if the replay is cut short, and fails if it is damaged or forged. Call it after printing all that is
    /// readable.
    pub(super) fn check_intact(&self) -> Result<(), Failure> {
        match self.index.end() {
            Ok(_) => Ok(()),
            Err(error @ ReadError::CutShort { .. }) => {
                let signed = self.index.signed_to().map(|tick| format!(", and signed only up to tick {tick}"));
                tracing::warn!("{:?}: {error}{}", self.path, signed.unwrap_or_default());
                Ok(())
            }
            Err(error) if error.is_forgery() || matches!(error, ReadError::Damaged { .. }) => {
                Err(Failure::check_failed(format!("{}: {error}", self.path.display())))
            }
            Err(error) => Err(Failure::could_not_run(format!("{}: {error}", self.path.display()))),
        }
    }

    /// Formats a tick as hours, minutes and seconds.
    pub(super) fn format_time(&self, tick: Tick) -> String {
        let seconds = tick.0 / u32::from(self.index.header().setup.tick_rate.max(1));
        format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
    }
}

pub(super) fn narrator(game: &SimVersion) -> Result<Box<dyn Narrator<DynSim>>, Failure> {
    game.narrator().ok_or_else(|| Failure::could_not_run(format!("{} gives tools no views or events", game.name())))
}

/// Fails unless the path is a regular file or missing. Call it before opening, since opening a pipe waits for its
/// writer.
pub(crate) fn check_regular_file(path: &Path) -> Result<(), Failure> {
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Err(Failure::could_not_run(format!("{}: it is not a plain file", path.display())));
    }
    Ok(())
}

pub(super) fn open_reader(path: &Path) -> Result<BufReader<File>, Failure> {
    check_regular_file(path)?;
    File::open(path).map(BufReader::new).map_err(|error| failure(path, ReadError::Io(error).into()))
}

pub(crate) fn failure(path: &Path, rejected: Rejected) -> Failure {
    let message = format!("{}: {rejected}", path.display());
    if rejected.is_conclusive() { Failure::check_failed(message) } else { Failure::could_not_run(message) }
}
