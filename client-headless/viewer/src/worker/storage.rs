//! Replays and saves in the browser's storage.

use std::io;
use std::path::PathBuf;

use phalanx_client::{ClientConfig, Event, PlayerIdentity, ReplayError, SeatToken};
use phalanx_recording::EXTENSION;

use super::script;
use crate::offline::stored::unused_name;
use crate::{MatchFolder, MatchObserver, REPLAY_NAME};

/// The files that the worker's script keeps.
#[derive(Debug)]
pub(super) struct BrowserFolder;

impl MatchFolder for BrowserFolder {
    fn list(&self) -> Vec<(u64, String)> {
        serde_json::from_str(&script::list_files()).unwrap_or_default()
    }

    fn path(&self, name: &str) -> PathBuf {
        name.into()
    }

    fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        script::read_file(name).ok_or(io::ErrorKind::NotFound.into())
    }

    fn write(&self, name: &str, parts: [&[u8]; 2]) -> io::Result<()> {
        script::append_file(name, parts.concat()[..].into());
        Ok(())
    }
}

/// The observer of a browser's matches. It keeps an offline match's replay as that grows, so that it can go on after a reload.
pub(super) struct BrowserRecorder {
    identity: PlayerIdentity,
    /// The offline match's file, and how much of its replay is in that.
    file: Option<(String, usize)>,
}

impl BrowserRecorder {
    pub(super) fn new(identity: PlayerIdentity) -> Self {
        Self { identity, file: None }
    }
}

impl MatchObserver for BrowserRecorder {
    fn on_event(&mut self, _: &Event) {}

    fn on_replay_grown(&mut self, replay: &[u8]) {
        let (name, written) = self.file.get_or_insert_with(|| (unused_name(&BrowserFolder, REPLAY_NAME, EXTENSION), 0));
        if *written < replay.len() {
            script::append_file(name, replay[std::mem::replace(written, replay.len())..].into());
        }
    }

    /// A hosted match's replay is only offered for download.
    fn store_replay(&mut self, replay: &[u8]) -> Result<Option<String>, String> {
        if self.file.is_some() {
            self.on_replay_grown(replay);
        }
        Ok(None)
    }

    fn replay_unavailable(&mut self, _: &ReplayError) {}

    /// The seat's token comes from the player's key, so the same link takes the same seat after any reload.
    fn on_new_match(&mut self, joined_with: Option<&mut ClientConfig>) {
        self.file = None;
        if let Some(config) = joined_with {
            let material = format!("{} {} {}", self.identity.reveal(), config.url.fingerprint, config.url.match_id);
            let derived = blake3::derive_key("phalanx browser seat token 1", material.as_bytes());
            config.token.get_or_insert(SeatToken(std::array::from_fn(|at| derived[at])));
        }
    }
}
