//! An opened replay, with errors that name its file.

use std::fs::File;
use std::io::BufReader;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use phalanx_engines::{DynSim, SimVersion, SimVersions};
use phalanx_lockstep::{Game, Narrator, Refusal, Simulation, Tick, Turn};
use phalanx_recording::{Overview, Playback, ReadError, Rejected, Step};

use crate::failure::Failure;

pub(super) struct Replay {
    pub path: PathBuf,
    overview: Overview,
}

impl Deref for Replay {
    type Target = Overview;

    fn deref(&self) -> &Overview {
        &self.overview
    }
}

impl Replay {
    pub(super) fn open(path: &Path) -> Result<Self, Failure> {
        let overview = Overview::read(source(path)?).map_err(|error| failure(path, error.into()))?;
        Ok(Self { path: path.to_owned(), overview })
    }

    /// The simulation that it was played with.
    pub(super) fn engine(&self, engines: &SimVersions) -> Result<SimVersion, Failure> {
        let engine = engines.for_match(&self.index.header().setup);
        engine.map_err(|error| match self.index.end() {
            Err(forged) if forged.is_forgery() => Failure::wrong(format!("{}: {forged}", self.path.display())),
            _ => Failure::could_not_run(format!("{}: {error}", self.path.display())),
        })
    }

    /// A tick that the user named, or the last.
    pub(super) fn tick(&self, wanted: Option<u32>) -> Result<Tick, Failure> {
        let (last, path) = (self.index.last_tick(), self.path.display());
        match wanted.map(Tick) {
            Some(tick) if tick > last => {
                // The match may have gone on, so say first what is wrong with the file.
                self.close()?;
                Err(Failure::could_not_run(format!("{path}: it ends at tick {last}, before {tick}")))
            }
            wanted => Ok(wanted.unwrap_or(last)),
        }
    }

    pub(super) fn seek(&self, game: &SimVersion, tick: Tick) -> Result<Playback<DynSim, BufReader<File>>, Failure> {
        self.index.seek(game, source(&self.path)?, tick).map_err(|rejected| failure(&self.path, rejected))
    }

    /// Shows `visit` each turn from one tick to another, with what was refused of it and the state that it left.
    pub(super) fn play(
        &self,
        game: &SimVersion,
        (from, to): (Tick, Tick),
        mut visit: impl FnMut(&Turn, &[Refusal], &DynSim) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let mut playback = self.seek(game, from)?;
        while playback.sim().tick() < to {
            match playback.step().map_err(|rejected| failure(&self.path, rejected))? {
                Step::Turn { turn, refusals, .. } => visit(&turn, &refusals, playback.sim())?,
                Step::End(_) => break,
            }
        }
        Ok(())
    }

    /// For when all that could be shown has been: a cut replay gets a warning, and a damaged or forged one fails.
    pub(super) fn close(&self) -> Result<(), Failure> {
        match self.index.end() {
            Ok(_) => Ok(()),
            Err(error @ ReadError::CutShort { .. }) => {
                let signed = self.index.signed_to().map(|tick| format!(", and signed only up to tick {tick}"));
                tracing::warn!("{:?}: {error}{}", self.path, signed.unwrap_or_default());
                Ok(())
            }
            Err(error) if error.is_forgery() || matches!(error, ReadError::Damaged { .. }) => {
                Err(Failure::wrong(format!("{}: {error}", self.path.display())))
            }
            Err(error) => Err(Failure::could_not_run(format!("{}: {error}", self.path.display()))),
        }
    }

    /// A tick as hours, minutes and seconds.
    pub(super) fn clock(&self, tick: Tick) -> String {
        let seconds = tick.0 / u32::from(self.index.header().setup.tick_rate.max(1));
        format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
    }
}

pub(super) fn narrator(game: &SimVersion) -> Result<Box<dyn Narrator<DynSim>>, Failure> {
    game.narrator().ok_or_else(|| Failure::could_not_run(format!("{} gives tools no views or events", game.name())))
}

/// To be asked first, since opening a pipe would wait for its writer.
pub(crate) fn check_plain(path: &Path) -> Result<(), Failure> {
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Err(Failure::could_not_run(format!("{}: it is not a plain file", path.display())));
    }
    Ok(())
}

pub(super) fn source(path: &Path) -> Result<BufReader<File>, Failure> {
    check_plain(path)?;
    File::open(path).map(BufReader::new).map_err(|error| failure(path, ReadError::Io(error).into()))
}

pub(crate) fn failure(path: &Path, rejected: Rejected) -> Failure {
    let message = format!("{}: {rejected}", path.display());
    if rejected.is_conclusive() { Failure::wrong(message) } else { Failure::could_not_run(message) }
}
