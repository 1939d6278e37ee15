//! Saves. One is the replay so far and then a snapshot, whose ledger holds what lies outside the simulation.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};
use std::path::Path;
use std::sync::Arc;

use phalanx_lockstep::limits::MAX_SNAPSHOT_BYTES;
use phalanx_lockstep::{Compressed, Game, GameError, MatchSetup, Simulation, catch_panic, codec};
use phalanx_recording::{ReadError, Reader, Record, ReplayPosition, Snapshot, Writer};

use super::ledger::{FORMAT_VERSION, Ledger, MARK, MAX_LEDGER_BYTES};
use super::{MAX_SAVE_BYTES, Offline, OfflineError, Pace, SaveFault};

impl<G: Game> Offline<G> {
    /// Writes the match to a file, which is replaced whole or not at all.
    ///
    /// The loaded match goes on exactly as this one does. To make it so, a bot without a
    /// [memory](phalanx_lockstep::Bot::memory) starts afresh here too.
    pub fn save(&mut self, path: impl AsRef<Path>) -> Result<(), OfflineError> {
        if self.end.is_some() {
            return Err(OfflineError::Over);
        }
        let memories = catch_panic(|| self.bots.iter().map(|bot| bot.as_ref()?.memory()).collect())?;
        let session_state =
            Ledger { hash: self.hash, next_command: self.next_command, seats: self.seats.clone(), memories };
        let state = catch_panic(|| self.sim.snapshot())?;
        let path = path.as_ref();
        self.write(path, &state, &session_state)
            .map_err(|cause| OfflineError::Save { path: path.to_owned(), cause })?;
        for player in self.players().filter(|player| session_state.memories[player.index()].is_none()) {
            self.bots[player.index()] = catch_panic(|| self.new_bot(player))??;
        }
        Ok(())
    }

    /// Takes up a saved match from its snapshot, without simulating a turn. It is not paused.
    pub fn load(game: Arc<G>, path: impl AsRef<Path>, pace: Pace) -> Result<Self, OfflineError> {
        let path = path.as_ref();
        let loaded = catch_panic(|| Self::read(game, path)).unwrap_or_else(|panicked| Err(panicked.into()));
        let mut offline = loaded.map_err(|fault| OfflineError::Load { path: path.to_owned(), fault })?;
        offline.set_pace(pace)?;
        Ok(offline)
    }

    fn write(&self, path: &Path, state: &[u8], session_state: &Ledger) -> io::Result<()> {
        let session_state = [MARK, &codec::encode(&(FORMAT_VERSION, session_state))].concat();
        // What could not be loaded must not replace a save that can.
        for (what, bytes, limit) in [("state", state, MAX_SNAPSHOT_BYTES), ("ledger", &session_state, MAX_LEDGER_BYTES)]
        {
            if bytes.len() > limit {
                return Err(io::Error::other(format!("its {what} is over the limit of {limit} bytes")));
            }
        }
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // The error would name the temporary file.
        let file = tempfile::Builder::new().prefix(".saving-").make_in(folder, |path| File::create_new(path));
        let mut file = file.map_err(|error| io::Error::from(error.kind()))?;
        file.as_file_mut().write_all(self.replay())?;
        let snapshot = Snapshot { tick: self.tick, state: Compressed::new(state), session_state };
        Writer::resume(file.as_file_mut(), self.replay.position()).snapshot(&snapshot)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        // Not every system can sync a folder, and the save is in place either way.
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
        Ok(())
    }

    fn read(game: Arc<G>, path: &Path) -> Result<Self, SaveFault> {
        let mut file = File::open(path).map_err(ReadError::Io)?;
        let (setup, before, snapshot) = last_snapshot(&*game, &file)?;
        let damaged = |cause: String| ReadError::Damaged { offset_bytes: before.offset_bytes(), cause };
        let mut rest = &snapshot.session_state[MARK.len()..];
        match codec::decode_next::<u16, 16>(&mut rest).map_err(|error| damaged(error.to_string()))? {
            FORMAT_VERSION => {}
            other => return Err(SaveFault::OtherFormat(other)),
        }
        // Decoded, the commands take more room than their bytes.
        let session_state = codec::decode_large::<Ledger, { 2 * MAX_LEDGER_BYTES }>(rest);
        let session_state = session_state.map_err(|error| damaged(error.to_string()))?;
        let state = snapshot.state.unpack(MAX_SNAPSHOT_BYTES).map_err(|error| damaged(error.to_string()))?;
        let sim = game.restore(&setup, &state)?;

        // The replay goes on without the snapshot, as if the match had never been saved.
        let mut replay = vec![0; before.offset_bytes() as usize];
        file.rewind().and_then(|()| file.read_exact(&mut replay)).map_err(ReadError::Io)?;
        let mut offline = Self::assemble(game, setup, sim, session_state.seats, Writer::resume(replay, before))?;
        if (offline.tick, offline.hash) != (snapshot.tick, session_state.hash) {
            let (tick, saved, found) = (snapshot.tick, session_state.hash, offline.hash);
            let message = format!("the state at tick {tick} had hash {saved}, and is restored with hash {found}");
            return Err(GameError::invalid(message).into());
        }
        offline.next_command = session_state.next_command;
        for (bot, memory) in offline.bots.iter_mut().zip(&session_state.memories) {
            bot.as_mut().zip(memory.as_ref()).map_or(Ok(()), |(bot, memory)| bot.recall(memory))?;
        }
        Ok(offline)
    }
}

/// Checks a save's hash chain, and gives its setup, the place before its snapshot, and that snapshot.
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
            Some(Record::Snapshot(snapshot)) if snapshot.session_state.starts_with(MARK) => {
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
