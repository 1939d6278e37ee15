//! Saving. A save is the replay so far and then a snapshot, whose session state holds what lies outside the simulation.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use phalanx_lockstep::limits::MAX_SNAPSHOT_BYTES;
use phalanx_lockstep::text::printable;
use phalanx_lockstep::{Compressed, Game, catch_panic, codec};
use phalanx_recording::atomic_file::{FileAccess, write_atomically};
use phalanx_recording::{SAVE_MAGIC, Snapshot, Writer};
use tracing::warn;

use super::saved_session::{FORMAT_VERSION, MAX_SESSION_BYTES, SavedSeat, SavedSession};
use super::{Offline, OfflineError};

impl<G: Game> Offline<G> {
    /// Saves the match to a file, which is replaced atomically.
    ///
    /// The loaded match continues exactly as this one does. To make it so, a bot without a
    /// [saved state](phalanx_lockstep::Bot::memory) starts afresh here too.
    ///
    /// If the file is this match in an earlier version, such as `quick.save` in version 1, a copy of it stays as
    /// `quick.save.version-1` until the match has been decided.
    pub fn save(&mut self, path: impl AsRef<Path>) -> Result<(), OfflineError> {
        let path = path.as_ref();
        self.save_with(path, |parts| write_save_file(path, parts))
    }

    /// Like [`save`](Self::save), but `store` is to keep the file, which it is given in two parts.
    #[doc(hidden)]
    pub fn save_with(
        &mut self,
        path: &Path,
        store: impl FnOnce([&[u8]; 2]) -> io::Result<()>,
    ) -> Result<(), OfflineError> {
        if self.end().is_some() {
            return Err(OfflineError::Over);
        }
        let bot_states = catch_panic(|| self.players().map(|player| self.core.bot_mut(player)?.memory()).collect())?;
        let seats = self.players().map(|player| SavedSeat::new(&self.seats[player.index()], player, &self.sequencer));
        let session =
            SavedSession { hash: self.hash(), next_command: self.next_command, seats: seats.collect(), bot_states };
        let state = self.core.snapshot_if_valid()?.filter(|state| self.restores(state));
        let stored = self.last_record(state, &session).and_then(|record| {
            self.originals.keep(path, self.setup.version)?;
            store([self.replay(), &record])
        });
        stored.map_err(|cause| OfflineError::Save { path: path.to_owned(), cause })?;
        for player in self.players().filter(|player| session.bot_states[player.index()].is_none()) {
            catch_panic(|| self.start_bot(player))??;
        }
        Ok(())
    }

    /// Whether the game accepts its own snapshot. It logs why not.
    fn restores(&self, state: &Compressed) -> bool {
        let restore = || -> Result<(), Box<dyn std::error::Error>> {
            let state = state.unpack(MAX_SNAPSHOT_BYTES)?;
            catch_panic(|| self.game.restore(&self.setup, &state).map(drop))??;
            Ok(())
        };
        let Err(error) = restore() else { return true };
        warn!("the save gets no snapshot, because that could not be restored: {}", printable(&error.to_string()));
        false
    }

    /// Encodes the record that follows the replay. Without a state, the save is loaded by simulating from the replay's last snapshot.
    fn last_record(&mut self, state: Option<Compressed>, session: &SavedSession) -> io::Result<Vec<u8>> {
        let session_state = [SAVE_MAGIC, &codec::encode(&(FORMAT_VERSION, session))].concat();
        // A save that is too large to load must not replace one that loads.
        if session_state.len() > MAX_SESSION_BYTES {
            return Err(io::Error::other(format!("its session state is over the limit of {MAX_SESSION_BYTES} bytes")));
        }
        let mut record = Vec::new();
        let mut writer = Writer::resume(&mut record, self.core.recorder().position());
        match state {
            Some(state) => writer.snapshot(&Snapshot { tick: self.core.tick(), state, session_state })?,
            None => writer.session(&session_state)?,
        }
        Ok(record)
    }
}

/// Replaces a file with these parts atomically, and returns once it is on the disk.
#[doc(hidden)]
pub fn write_save_file(path: &Path, parts: [&[u8]; 2]) -> io::Result<()> {
    write_atomically(path, FileAccess::Default, |file| {
        parts.iter().try_for_each(|part| file.write_all(part))?;
        file.sync_all()
    })?;
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // Not every system can sync a folder, and the save is in place either way.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}
