//! The saves and the unfinished matches in the folder of replays.

use std::collections::BTreeMap;
use std::path::Path;

use phalanx_lockstep::{EndStatus, StateHash};
use phalanx_recording::{EXTENSION, Header, Index, Record};
use serde::Serialize;

use super::MatchFolder;

/// The name of an offline match's replay, before any number and the extension.
pub const REPLAY_NAME: &str = "offline";
pub(super) const SAVE_EXTENSION: &str = "save";
/// The most saves, and the most replays, that are looked at. The newest come first.
const MAX_FILES: usize = 100;

/// A file from which a match can go on.
#[derive(Clone, Serialize)]
pub(super) struct StoredMatch {
    /// Its name in the folder.
    pub(super) file: String,
    /// Whether it is a save, and not the replay of a match that was stopped.
    is_save: bool,
    map: String,
    players: Vec<String>,
    /// The game time that has been played.
    seconds: u32,
    modified_unix_ms: u64,
}

/// A file's time of change and its name, which identify its contents.
type FileKey = (u64, String);

/// What is known of one file.
struct FileSummary {
    /// `None` if the match is decided, or is not an offline one of this game.
    stored: Option<StoredMatch>,
    /// The hash before each turn. A replay that goes on from this one starts with the same.
    hashes: Vec<StateHash>,
}

/// The cached listing of a folder. A file is read again only if it has changed.
#[derive(Default)]
pub(super) struct StoredMatches(BTreeMap<FileKey, Option<FileSummary>>);

impl StoredMatches {
    /// Lists what a player of `game` can go on with, newest first. `current` is the replay of the match that is open.
    pub(super) fn list(&mut self, folder: &dyn MatchFolder, game: &str, current: &[u8]) -> Vec<StoredMatch> {
        let has_extension = |name: &str, wanted: &str| Path::new(name).extension().is_some_and(|it| it == wanted);
        let saves = newest_files(folder, |name| has_extension(name, SAVE_EXTENSION));
        let replays = newest_files(folder, |name| name.starts_with(REPLAY_NAME) && has_extension(name, EXTENSION));
        let mut known = std::mem::take(&mut self.0);
        for key in saves.into_iter().chain(replays) {
            let summary = known.remove(&key).unwrap_or_else(|| summarise(folder, &key, game));
            self.0.insert(key, summary);
        }

        let current = read(current).map_or(Vec::new(), |(_, hashes)| hashes);
        let mut newer_replays = vec![&current];
        let mut list = Vec::new();
        for FileSummary { stored, hashes } in self.0.values().rev().flatten() {
            let is_save = stored.as_ref().is_some_and(|stored| stored.is_save);
            // A match gets a new replay each time it goes on, and that takes the place of the one it went on from.
            if is_save || !newer_replays.iter().any(|newer| newer.starts_with(hashes)) {
                list.extend(stored.clone());
            }
            if !is_save {
                newer_replays.push(hashes);
            }
        }
        list
    }
}

fn summarise(folder: &dyn MatchFolder, (modified, file): &FileKey, game: &str) -> Option<FileSummary> {
    let (index, hashes) = read(&folder.read(file).ok()?)?;
    let Header { setup, seats, match_id, .. } = index.header();
    let is_decided = index.end().is_ok_and(|end| matches!(end.conclusion, EndStatus::Decided(_)));
    let stored = (match_id.is_empty() && setup.game == game && !is_decided).then(|| StoredMatch {
        file: file.clone(),
        is_save: index.is_save(),
        map: setup.map_name.clone(),
        players: seats.iter().map(|seat| seat.name.clone()).collect(),
        seconds: index.last_tick().0 / u32::from(setup.tick_rate.max(1)),
        modified_unix_ms: *modified,
    });
    Some(FileSummary { stored, hashes })
}

fn read(replay: &[u8]) -> Option<(Index, Vec<StateHash>)> {
    let mut hashes = Vec::new();
    let index = Index::build_with(replay, |record| {
        if let Record::Turn { hash, .. } = record {
            hashes.push(*hash);
        }
    });
    Some((index.ok()?, hashes))
}

/// A name for a new file that replaces no other.
pub(crate) fn unused_name(folder: &dyn MatchFolder, stem: &str, extension: &str) -> String {
    let files = folder.list();
    let mut names = (1u64..).map(|number| format!("{stem}-{number}.{extension}"));
    names.find(|name| files.iter().all(|(_, taken)| taken != name)).unwrap_or_default()
}

fn newest_files(folder: &dyn MatchFolder, is_wanted: impl Fn(&str) -> bool) -> Vec<FileKey> {
    let mut files = folder.list();
    files.retain(|(_, name)| is_wanted(name));
    files.sort_by(|a, b| b.cmp(a));
    files.truncate(MAX_FILES);
    files
}
