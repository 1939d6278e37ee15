//! A disk that fills up, fails to sync, and loses what was not synced.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use phalanx_host::Disk;
use phalanx_math::Rng;

/// A [`Disk`] that writes real files and injects failures on demand. It never really syncs.
#[derive(Debug, Default)]
pub struct SimulatedDisk(Mutex<DiskState>);

#[derive(Debug, Default)]
struct DiskState {
    /// How many more bytes fit, if there is a limit.
    room_bytes: Option<usize>,
    /// How long each journal was at its last sync.
    synced_bytes: BTreeMap<PathBuf, u64>,
    syncs_fail: bool,
    /// The bytes of each journal that a failed sync lost. As on Linux, they can still be read, but no later sync saves
    /// them unless they are written again.
    stranded: BTreeMap<PathBuf, Range<u64>>,
    /// The last write, which a [write-behind](SimulatedDisk::write_behind) disk has acknowledged but not yet made.
    withheld: Option<Vec<u8>>,
}

impl SimulatedDisk {
    /// Creates a disk that keeps each write in memory until the next, like a host that sends a turn before journalling
    /// it.
    pub(crate) fn write_behind() -> Self {
        Self(Mutex::new(DiskState { withheld: Some(Vec::new()), ..DiskState::default() }))
    }

    /// Lets journals grow by only this many bytes, or without a limit.
    pub fn set_free_bytes(&self, room_bytes: Option<usize>) {
        self.lock().room_bytes = room_bytes;
    }

    /// Makes every sync of a journal fail, or work again.
    pub fn fail_syncs(&self, fail: bool) {
        self.lock().syncs_fail = fail;
    }

    /// Simulates the death of the host's process: a write that is still in memory is lost.
    pub(crate) fn crash(&self) {
        if let Some(withheld) = &mut self.lock().withheld {
            withheld.clear();
        }
    }

    /// Simulates a power cut: truncates each journal somewhere after its last sync, and sometimes pads it with zeros.
    pub fn cut_power(&self, rng: &mut Rng) -> io::Result<()> {
        let state = &mut *self.lock();
        for (path, &synced_bytes) in &state.synced_bytes {
            let mut file = File::options().write(true).open(path)?;
            if let Some(stranded) = state.stranded.remove(path) {
                file.seek(SeekFrom::Start(stranded.start))?;
                file.write_all(&vec![0; stranded.count()])?;
            }
            let length = file.metadata()?.len();
            let unsynced = u32::try_from(length - synced_bytes).unwrap_or(u32::MAX - 1);
            file.set_len(synced_bytes + u64::from(rng.below(unsynced + 1)))?;
            if rng.chance(1, 3) {
                file.set_len(length)?;
            }
        }
        Ok(())
    }

    fn lock(&self) -> MutexGuard<'_, DiskState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Disk for SimulatedDisk {
    fn append(&self, path: &Path, mut file: &File, bytes: &[u8]) -> io::Result<usize> {
        let state = &mut *self.lock();
        let bytes = &bytes[..bytes.len().min(state.room_bytes.unwrap_or(usize::MAX))];
        if bytes.is_empty() {
            return Err(ErrorKind::StorageFull.into());
        }
        state.room_bytes = state.room_bytes.map(|room_bytes| room_bytes - bytes.len());
        let at = file.stream_position()?;
        if let Some(stranded) = state.stranded.get_mut(path).filter(|stranded| at <= stranded.start) {
            stranded.start = (at + bytes.len() as u64).clamp(stranded.start, stranded.end);
        }
        match &mut state.withheld {
            Some(withheld) => file.write_all(&std::mem::replace(withheld, bytes.to_vec()))?,
            None => file.write_all(bytes)?,
        }
        Ok(bytes.len())
    }

    fn sync(&self, path: &Path, mut file: &File) -> io::Result<()> {
        if path.extension().is_some_and(|extension| extension == phalanx_recording::EXTENSION) {
            let mut state = self.lock();
            file.write_all(&state.withheld.as_mut().map(std::mem::take).unwrap_or_default())?;
            let length = file.metadata()?.len();
            if state.syncs_fail {
                let synced_bytes = state.synced_bytes.get(path).copied().unwrap_or(0);
                let earlier = state.stranded.get(path).filter(|stranded| !stranded.is_empty());
                let start = earlier.map_or(synced_bytes, |stranded| stranded.start).min(length);
                state.stranded.insert(path.to_owned(), start..length);
                return Err(io::Error::other("the simulated disk fails"));
            }
            state.synced_bytes.insert(path.to_owned(), length);
        }
        Ok(())
    }
}
