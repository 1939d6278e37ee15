//! The file of a client's seat token, and what a user can do about a host's refusal.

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
const MAX_KEPT: usize = 2 * MAX_PLAYERS;
const MAX_TOKEN_BYTES: u64 = 64;

/// What a client comes to a host with. The default is that of an offline match.
#[derive(Debug, Default)]
pub(crate) struct Ticket {
    url: Option<JoinUrl>,
    wants_seat: bool,
    path: Option<PathBuf>,
    /// On a file that we chose, so that another client in the same folder takes another.
    lock: Option<File>,
    /// Whether the token was made just now, and no host has taken it yet.
    is_untried: Cell<bool>,
}

impl Ticket {
    /// A spectator's ticket, which holds no seat token.
    pub(crate) fn to_watch(config: &mut ClientConfig) -> Self {
        config.place = SeatRequest::Spectator;
        Self { url: Some(config.url.clone()), wants_seat: false, path: None, lock: None, is_untried: Cell::default() }
    }

    /// A player's, with the token in the file that the user has named, if any.
    pub(crate) fn named(path: Option<&Path>, config: &mut ClientConfig) -> Result<Self, Failure> {
        let is_untried = path.is_some_and(|path| !path.exists()).into();
        config.token = path.map(secrets::token).transpose()?;
        Ok(Self {
            url: Some(config.url.clone()),
            wants_seat: true,
            path: path.map(Path::to_owned),
            lock: None,
            is_untried,
        })
    }

    /// Unless the user has named a file, keeps the token in this folder, where the same command finds it again.
    pub(crate) fn keep_in(&mut self, folder: &Path, config: &mut ClientConfig) {
        if self.path.is_none() {
            match self.claim(folder, &stem(config)) {
                Ok(token) => config.token = Some(token),
                Err(error) => tracing::warn!(
                    "the seat's token can't be kept in {folder:?}, so the seat is lost if this program stops: {error}"
                ),
            }
        }
    }

    fn claim(&mut self, folder: &Path, stem: &str) -> io::Result<SeatToken> {
        fs::create_dir_all(folder)?;
        let paths = (1..=MAX_KEPT).map(|number| folder.join(format!("{stem}-{number}.token")));
        // A token that was left behind comes before a new one, whatever its number.
        for (path, may_create) in [false, true].into_iter().flat_map(|may| paths.clone().map(move |path| (path, may))) {
            let mut file = match secrets::private().read(true).create(may_create).open(&path) {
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
                    self.is_untried.set(true);
                    file.set_len(0).and_then(|()| file.rewind()).and_then(|()| secrets::write_token(&file))?
                }
            };
            (self.path, self.lock) = (Some(path), Some(file));
            return Ok(token);
        }
        Err(io::Error::other(format!("{MAX_KEPT} others of this match are in use")))
    }

    /// Is told every event.
    pub(crate) fn note(&self, event: &Event) {
        let how = match event {
            Event::Joined(_) => KnownHostSource::Played,
            Event::Watching => KnownHostSource::Watched,
            _ => return,
        };
        self.is_untried.set(false);
        if let Some(url) = &self.url {
            known_hosts::remember(url, how);
        }
    }

    /// The match is over and its replay is saved, so a token that we kept is of no more use.
    pub(crate) fn finish(&self) {
        if self.lock.is_some() {
            self.discard();
        }
    }

    /// The error with the options that help. A token that is of no more use is removed, unless it is the user's own.
    pub(crate) fn explain(&self, error: &ClientError) -> Failure {
        use DisconnectCode::{Full, Password};
        let ClientError::Dismissed(dismissal) = error else { return Failure::could_not_run(error) };
        let mut lines = vec![error.to_string()];
        match dismissal.kind {
            Full if self.wants_seat => lines.push(match (&self.path, &self.lock) {
                (Some(path), None) => format!("the token in {} has no seat in this match", path.display()),
                _ => "if one of the seats is yours, name the file of its token with --token-file".to_owned(),
            }),
            Password => lines.push("give it in a file with --password-file, or in PHALANX_PASSWORD".to_owned()),
            _ => {}
        }
        match (&self.path, &self.lock) {
            // After any other refusal the token may still hold a seat, or be needed to fetch the replay.
            (_, Some(_)) if matches!(dismissal.kind, Full | Password) => self.discard(),
            (Some(path), None) if self.is_untried.get() => {
                self.discard();
                let path = path.display();
                lines.push(format!("there was no file {path}, so a new token was made, and has been removed again"));
            }
            _ => {}
        }
        Failure::could_not_run(lines.join("\n"))
    }

    fn discard(&self) {
        self.is_untried.set(false);
        // One that stays does no harm.
        let _ = self.path.as_ref().map(fs::remove_file);
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        if self.lock.is_some() && self.is_untried.get() {
            self.discard();
        }
    }
}

/// The files of the tokens that `play` has kept in a folder for a match.
pub(crate) fn kept_token_files(folder: &Path, url: &JoinUrl) -> Vec<PathBuf> {
    let prefix = format!("{}-", match_stem(url));
    let is_ours = |name: &str| name.starts_with(&prefix) && name.ends_with(".token");
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_name().to_str().is_some_and(is_ours)).map(|entry| entry.path()).collect()
}

fn match_stem(url: &JoinUrl) -> String {
    format!("{}-{:.16}", url.match_id, url.fingerprint.to_string())
}

/// A token wins over the place that is asked for, so each place has files of its own.
fn stem(config: &ClientConfig) -> String {
    let place = match config.place {
        SeatRequest::Seat(seat) => format!("-seat-{seat}"),
        SeatRequest::Team(team) => format!("-team-{}", team.0),
        _ => String::new(),
    };
    match_stem(&config.url) + &place
}
