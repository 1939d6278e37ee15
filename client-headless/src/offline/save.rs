//! Saving and loading. A save is the replay so far and then a snapshot, whose session state holds what lies outside the simulation.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};
use std::path::Path;
use std::sync::Arc;

use phalanx_lockstep::limits::MAX_SNAPSHOT_BYTES;
use phalanx_lockstep::{Compressed, Game, GameError, MatchSetup, catch_panic, codec};
use phalanx_match::MatchCore;
use phalanx_recording::atomic_file::{FileAccess, write_atomically};
use phalanx_recording::{ReadError, Reader, Record, ReplayPosition, Snapshot, Writer};

use super::saved_session::{FORMAT_VERSION, MAX_SESSION_BYTES, SAVE_MAGIC, SavedSeat, SavedSession};
use super::{MAX_SAVE_BYTES, Offline, OfflineError, Pace, SaveFault};

impl<G: Game> Offline<G> {
    /// Saves the match to a file, which is replaced atomically.
    ///
    /// The loaded match continues exactly as this one does. To make it so, a bot without a
    /// [saved state](phalanx_lockstep::Bot::memory) starts afresh here too.
    pub fn save(&mut self, path: impl AsRef<Path>) -> Result<(), OfflineError> {
        if self.end().is_some() {
            return Err(OfflineError::Over);
        }
        let bot_states = catch_panic(|| self.players().map(|player| self.core.bot_mut(player)?.memory()).collect())?;
        let seats = self.players().map(|player| SavedSeat::new(&self.seats[player.index()], player, &self.sequencer));
        let session =
            SavedSession { hash: self.hash(), next_command: self.next_command, seats: seats.collect(), bot_states };
        let state = self.core.snapshot()?;
        let path = path.as_ref();
        self.write(path, state, &session).map_err(|cause| OfflineError::Save { path: path.to_owned(), cause })?;
        for player in self.players().filter(|player| session.bot_states[player.index()].is_none()) {
            catch_panic(|| self.start_bot(player))??;
        }
        Ok(())
    }

    /// Loads a saved match from its snapshot, without simulating a turn. It is not paused.
    pub fn load(game: Arc<G>, path: impl AsRef<Path>, pace: Pace) -> Result<Self, OfflineError> {
        let path = path.as_ref();
        let loaded = catch_panic(|| Self::read(game, path)).unwrap_or_else(|panicked| Err(panicked.into()));
        let mut offline = loaded.map_err(|fault| OfflineError::Load { path: path.to_owned(), fault })?;
        offline.set_pace(pace)?;
        Ok(offline)
    }

    fn write(&self, path: &Path, state: Option<Compressed>, session: &SavedSession) -> io::Result<()> {
        // A save that is too large to load must not replace one that loads.
        let too_large = |what, limit| io::Error::other(format!("its {what} is over the limit of {limit} bytes"));
        let state = state.ok_or_else(|| too_large("state", MAX_SNAPSHOT_BYTES))?;
        let session_state = [SAVE_MAGIC, &codec::encode(&(FORMAT_VERSION, session))].concat();
        if session_state.len() > MAX_SESSION_BYTES {
            return Err(too_large("session state", MAX_SESSION_BYTES));
        }
        let snapshot = Snapshot { tick: self.core.tick(), state, session_state };
        write_atomically(path, FileAccess::Default, |file| {
            file.write_all(self.replay())?;
            Writer::resume(&mut *file, self.core.recorder().position()).snapshot(&snapshot)?;
            file.sync_all()
        })?;
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // Not every system can sync a folder, and the save is in place either way.
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
        Ok(())
    }

    fn read(game: Arc<G>, path: &Path) -> Result<Self, SaveFault> {
        let mut file = File::open(path).map_err(ReadError::Io)?;
        let (setup, before, snapshot) = last_snapshot(&*game, &file)?;
        let damaged = |cause: String| ReadError::Damaged { offset_bytes: before.offset_bytes(), cause };
        let mut rest = &snapshot.session_state[SAVE_MAGIC.len()..];
        match codec::decode_next::<u16, 16>(&mut rest).map_err(|error| damaged(error.to_string()))? {
            FORMAT_VERSION => {}
            other => return Err(SaveFault::OtherFormat(other)),
        }
        // Decoded, the commands take more room than their bytes.
        let session = codec::decode_large::<SavedSession, { 2 * MAX_SESSION_BYTES }>(rest);
        let session = session.map_err(|error| damaged(error.to_string()))?;
        let state = snapshot.state.unpack(MAX_SNAPSHOT_BYTES).map_err(|error| damaged(error.to_string()))?;
        let core = MatchCore::restore(&*game, &setup, &state)?;
        if (core.tick(), core.hash()) != (snapshot.tick, session.hash) {
            let message = format!(
                "the state at tick {} had hash {}, and is restored with hash {}",
                snapshot.tick,
                session.hash,
                core.hash()
            );
            return Err(GameError::invalid(message).into());
        }

        // The replay goes on without the snapshot, as if the match had never been saved.
        let mut replay = vec![0; before.offset_bytes() as usize];
        file.rewind().and_then(|()| file.read_exact(&mut replay)).map_err(ReadError::Io)?;
        let participants = session.seats.iter().map(|seat| seat.participant.clone()).collect();
        let mut offline =
            Self::assemble(game, setup, core.with_recorder(Writer::resume(replay, before)), participants)?;
        offline.next_command = session.next_command;
        for (player, saved) in offline.players().zip(session.seats) {
            let seat = &mut offline.seats[player.index()];
            saved.restore(seat, player, &mut offline.sequencer).map_err(|error| damaged(error.to_string()))?;
        }
        for (player, state) in offline.players().zip(session.bot_states) {
            if let Some((bot, state)) = offline.core.bot_mut(player).zip(state) {
                bot.recall(&state)?;
            }
        }
        Ok(offline)
    }
}

/// Checks a save's hash chain, and returns its setup, the position before its snapshot, and that snapshot.
fn last_snapshot(game: &impl Game, file: &File) -> Result<(MatchSetup, ReplayPosition, Snapshot), SaveFault> {
    let size_bytes = file.metadata().map_err(ReadError::Io)?.len();
    if size_bytes > MAX_SAVE_BYTES {
        return Err(SaveFault::TooLarge(size_bytes));
    }
    let (mut reader, header) = Reader::new(BufReader::new(file.take(MAX_SAVE_BYTES))).map_err(|error| match error {
        ReadError::NotAReplay => SaveFault::NotASave(""),
        error => error.into(),
    })?;
    header.setup.check(game.name(), game.version())?;
    if header.signer().is_some() {
        return Err(SaveFault::NotASave(", but the replay of a match on a host"));
    }
    loop {
        let before = reader.position();
        match reader.next_record()? {
            Some(Record::Snapshot(snapshot)) if snapshot.session_state.starts_with(SAVE_MAGIC) => {
                let offset_bytes = reader.position().offset_bytes();
                if offset_bytes < size_bytes {
                    return Err(ReadError::Damaged { offset_bytes, cause: "data follows the save".to_owned() }.into());
                }
                return Ok((header.setup, before, snapshot));
            }
            Some(Record::End(_)) | None => return Err(SaveFault::NotASave(", but the replay of one that is over")),
            Some(_) => {}
        }
    }
}
