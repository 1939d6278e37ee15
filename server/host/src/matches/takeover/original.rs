//! The reserved seats, names, password and spectator settings that a takeover keeps from the original match.
//!
//! A replay says which seats were reserved and whether there was a password, but holds no secret. Those are in the
//! data folder of the host that ran the match.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use phalanx_lockstep::limits::{MAX_ENTRANT_CHARS, MAX_NAME_CHARS};
use phalanx_lockstep::text::sanitize;
use phalanx_lockstep::{Game, MatchSettings, PlayerId};
use phalanx_protocol::{MatchId, SeatLabel, SeatOwner, SeatToken, SecretDigest};
use phalanx_recording::{Header, Reader, ReplayOverview};

use crate::SeatConfig;
use crate::storage::access::AccessFile;
use crate::storage::folder::FolderLayout;

/// The password of the match that is taken over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OriginalPassword {
    None,
    Known(SecretDigest),
    /// It had one, and its host's data folder was not found.
    Lost,
}

/// The seats and the secrets of the match that is taken over.
#[derive(Clone, Debug)]
pub(crate) struct OriginalMatch {
    pub(crate) seats: Vec<SeatConfig>,
    pub(crate) labels: Vec<SeatLabel>,
    pub(crate) password: OriginalPassword,
    /// `None` for an offline match, which had no spectators.
    pub(crate) settings: Option<MatchSettings>,
}

impl OriginalMatch {
    /// Reads it from the replay, and from the first of the data folders that has that very match.
    ///
    /// A reserved seat whose token is in none of them gets a new one.
    pub(crate) fn read(game: &impl Game, replay: &ReplayOverview, folders: &[&Path]) -> Result<Self, getrandom::Error> {
        let header = replay.index.header();
        let data_folder = header.match_id.parse::<MatchId>().ok().and_then(|id| {
            let folder =
                folders.iter().map(|root| FolderLayout::new(root)).find(|folder| has_match(folder, &id, header))?;
            Some((folder, id))
        });
        let access = data_folder.as_ref().and_then(|(folder, id)| AccessFile::read(folder, id));
        let mut original = Self {
            seats: Vec::new(),
            labels: Vec::new(),
            password: match access.as_ref().map(|access| access.manifest.password) {
                Some(Some(digest)) => OriginalPassword::Known(digest),
                None if header.has_password => OriginalPassword::Lost,
                _ => OriginalPassword::None,
            },
            settings: header.signer().map(|_| header.settings.clone()),
        };

        for (at, seat) in header.seats.iter().enumerate() {
            let token = data_folder.as_ref().and_then(|(folder, id)| folder.read_token(id, PlayerId(at as u8)));
            let assignment = access.as_ref().and_then(|access| access.manifest.seats.get(at));
            let plan = match (assignment.map(|assignment| (assignment.is_reserved, &assignment.owner)), token) {
                (Some((true, SeatOwner::Token(digest))), Some(token)) if token.digest() == *digest => {
                    SeatConfig::Reserved(token)
                }
                (Some((true, SeatOwner::Token(digest))), _) => SeatConfig::ReservedAsBefore(*digest),
                // Of a match that release 1 finished, only its tokens show which seats were reserved.
                (None, Some(token)) => SeatConfig::Reserved(token),
                (None, None) if seat.is_reserved => SeatConfig::Reserved(new_token()?),
                _ => SeatConfig::Open,
            };
            let mut label = SeatLabel::default();
            if !seat.bot || seat.has_fixed_name {
                label.name = sanitize(&replay.names[at], MAX_NAME_CHARS);
                label.is_name_fixed = (seat.has_fixed_name || plan.is_reserved()) && !label.name.is_empty();
            }
            label.entrant =
                seat.entrant.as_deref().map(|id| sanitize(id, MAX_ENTRANT_CHARS)).filter(|id| !id.is_empty());
            original.seats.push(plan);
            original.labels.push(label);
        }

        // Where the organiser chose the players, a bot's seat must not become an open seat either.
        let is_closed = original.seats.iter().any(SeatConfig::is_reserved);
        for (at, seat) in header.seats.iter().enumerate().filter(|(_, seat)| seat.bot) {
            if !is_closed && !seat.has_fixed_name && seat.entrant.is_none() {
                continue;
            }
            let strategy = match access.as_ref().and_then(|access| access.manifest.seats.get(at)).map(|it| &it.owner) {
                Some(SeatOwner::Bot(strategy)) => strategy,
                _ => &seat.name,
            };
            let is_known = game.strategies().contains(&strategy.as_str());
            original.seats[at] = SeatConfig::Bot(if is_known { strategy.clone() } else { String::new() });
        }
        Ok(original)
    }
}

/// Whether the folder's replay of this name is of the same match.
fn has_match(folder: &FolderLayout, id: &MatchId, header: &Header) -> bool {
    let Ok(file) = File::open(folder.replay(id)) else { return false };
    Reader::new(BufReader::new(file)).is_ok_and(|(_, found)| found == *header)
}

fn new_token() -> Result<SeatToken, getrandom::Error> {
    let mut token = SeatToken([0; 16]);
    getrandom::fill(&mut token.0).map(|()| token)
}
