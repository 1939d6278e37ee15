//! The file of a client's seat token, and hints for when a host refuses the client.

use std::cell::Cell;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Seek};
use std::path::{Path, PathBuf};

use phalanx_client::{ClientConfig, ClientError, DisconnectCode, Event, JoinUrl, SeatRequest, SeatToken};
use phalanx_lockstep::limits::MAX_PLAYERS;

use crate::failure::Failure;
use crate::known_hosts::{self, KnownHostSource};
use crate::secrets;

/// How many tokens of one match a folder holds: every seat's, and as many for clients that are being refused.
const MAX_TOKEN_FILES: usize = 2 * MAX_PLAYERS;
const MAX_TOKEN_BYTES: u64 = 64;

/// The file that holds a client's seat token, if it has one. It also records the host as known once the client is
/// admitted. The default is for an offline match.
#[derive(Debug, Default)]
pub(crate) struct SeatTokenFile {
    url: Option<JoinUrl>,
    wants_seat: bool,
    path: Option<PathBuf>,
    /// Lock on a file that the user did not name, so that another client in the same folder takes another.
    lock: Option<File>,
    /// Whether the token was generated just now, and no host has accepted it yet.
    is_new: Cell<bool>,
}

impl SeatTokenFile {
    /// Configures a spectator, which has no seat token.
    pub(crate) fn for_spectator(config: &mut ClientConfig) -> Self {
        config.seat_request = SeatRequest::Spectator;
        Self { url: Some(config.url.clone()), wants_seat: false, path: None, lock: None, is_new: Cell::default() }
    }

    /// Configures a player, with the token in the file that the user has named, if any.
    pub(crate) fn for_player(path: Option<&Path>, config: &mut ClientConfig) -> Result<Self, Failure> {
        let is_new = path.is_some_and(|path| !path.exists()).into();
        config.token = path.map(secrets::token).transpose()?;
        Ok(Self { url: Some(config.url.clone()), wants_seat: true, path: path.map(Path::to_owned), lock: None, is_new })
    }

    /// Configures a client that joins from a club's page. A room's match has its token from the club, and needs no file.
    pub(crate) fn for_club_match(folder: &Path, config: &mut ClientConfig) -> Self {
        let wants_seat = config.seat_request != SeatRequest::Spectator;
        let mut file =
            Self { url: Some(config.url.clone()), wants_seat, path: None, lock: None, is_new: Cell::default() };
        if wants_seat && config.token.is_none() {
            file.keep_in(folder, config);
        }
        file
    }

    /// Unless the user has named a file, keeps the token in this folder, where the same command finds it again.
    pub(crate) fn keep_in(&mut self, folder: &Path, config: &mut ClientConfig) {
        if self.path.is_none() {
            match self.claim(folder, &file_stem(config)) {
                Ok(token) => config.token = Some(token),
                Err(error) => tracing::warn!(
                    "the seat's token can't be kept in {folder:?}, so the seat is lost if this program stops: {error}"
                ),
            }
        }
    }

    /// Locks a token file in `folder` that no other client holds, and returns its token, which is generated if need be.
    fn claim(&mut self, folder: &Path, file_stem: &str) -> io::Result<SeatToken> {
        fs::create_dir_all(folder)?;
        let paths = (1..=MAX_TOKEN_FILES).map(|number| folder.join(format!("{file_stem}-{number}.token")));
        // A token that was left behind comes before a new one, whatever its number.
        for (path, may_create) in [false, true].into_iter().flat_map(|may| paths.clone().map(move |path| (path, may))) {
            let mut file = match secrets::private_file_options().read(true).create(may_create).open(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound && !may_create => continue,
                opened => opened?,
            };
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => continue,
                locked => locked?,
            }
            let mut bytes = Vec::new();
            (&file).take(MAX_TOKEN_BYTES).read_to_end(&mut bytes)?;
            let token = match phalanx_lockstep::text::decode(&bytes).unwrap_or_default().trim().parse() {
                Ok(token) => token,
                Err(_) => {
                    self.is_new.set(true);
                    file.set_len(0)?;
                    file.rewind()?;
                    secrets::write_token(&file)?
                }
            };
            self.path = Some(path);
            self.lock = Some(file);
            return Ok(token);
        }
        Err(io::Error::other(format!("{MAX_TOKEN_FILES} others of this match are in use")))
    }

    /// Handles a client event. Admission marks the token as accepted, and the host as known.
    pub(crate) fn handle_event(&self, event: &Event) {
        let how = match event {
            Event::Joined(_) => KnownHostSource::Played,
            Event::Watching => KnownHostSource::Watched,
            _ => return,
        };
        self.is_new.set(false);
        if let Some(url) = &self.url {
            known_hosts::remember(&url.host_url(), how);
        }
    }

    /// Removes the token's file, unless the user named it. Call it once the match is over and its replay is saved.
    pub(crate) fn finish(&self) {
        if self.lock.is_some() {
            self.discard();
        }
    }

    /// Adds to an error the options that would help. A token that is of no more use is removed, unless it is the user's
    /// own.
    pub(crate) fn explain_error(&self, error: &ClientError) -> Failure {
        use DisconnectCode::{Full, Name, Password};
        let ClientError::Disconnected(reason) = error else { return Failure::could_not_run(error) };
        let mut lines = vec![error.to_string()];
        match reason.kind {
            Full if self.wants_seat => lines.push(match (&self.path, &self.lock) {
                (Some(path), None) => format!("the token in {} has no seat in this match", path.display()),
                _ => "if one of the seats is yours, name the file of its token with --token-file".to_owned(),
            }),
            Password => lines.push("give it in a file with --password-file, or in PHALANX_PASSWORD".to_owned()),
            Name => lines
                .push("choose another with --name; if it is yours, `identity import` brings your key here".to_owned()),
            _ => {}
        }
        match (&self.path, &self.lock) {
            // After any other refusal the token may still hold a seat, or be needed to fetch the replay.
            (_, Some(_)) if matches!(reason.kind, Full | Password) => self.discard(),
            (Some(path), None) if self.is_new.get() => {
                self.discard();
                let path = path.display();
                lines.push(format!("there was no file {path}, so a new token was made, and has been removed again"));
            }
            _ => {}
        }
        Failure::could_not_run(lines.join("\n"))
    }

    fn discard(&self) {
        self.is_new.set(false);
        // A file that can't be removed does no harm.
        if let Some(path) = &self.path {
            let _ = fs::remove_file(path);
        }
    }
}

impl Drop for SeatTokenFile {
    fn drop(&mut self) {
        if self.lock.is_some() && self.is_new.get() {
            self.discard();
        }
    }
}

/// Returns the token files that `play` has kept in a folder for a match.
pub(crate) fn kept_token_files(folder: &Path, url: &JoinUrl) -> Vec<PathBuf> {
    let prefix = format!("{}-", match_stem(url));
    let is_ours = |name: &str| name.starts_with(&prefix) && name.ends_with(".token");
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_name().to_str().is_some_and(is_ours)).map(|entry| entry.path()).collect()
}

fn match_stem(url: &JoinUrl) -> String {
    format!("{}-{:.16}", url.match_id, url.fingerprint.to_string())
}

/// Returns the start of a token file's name. A token overrides the requested seat or team, so each request has files of
/// its own.
fn file_stem(config: &ClientConfig) -> String {
    let suffix = match config.seat_request {
        SeatRequest::Seat(seat) => format!("-seat-{seat}"),
        SeatRequest::Team(team) => format!("-team-{}", team.0),
        _ => String::new(),
    };
    match_stem(&config.url) + &suffix
}
