//! The options of `serve` for a club and for players' identities.

use std::fs;
use std::path::{Path, PathBuf};

use phalanx_host::{ClubConfig, TicketKeys};
use phalanx_lockstep::MatchOptions;
use phalanx_lockstep::text::printable;
use phalanx_maps::{Map, read_text};
use tracing::warn;

use crate::failure::Failure;
use crate::secrets;

const MAP_EXTENSIONS: [&str; 4] = ["map", "tmx", "tmj", "json"];
const RULES_EXTENSION: &str = "toml";
/// The most files of the map folder that rooms are offered.
const MAX_OFFERED_FILES: usize = 1000;
const MAX_TICKET_KEYS_BYTES: u64 = 64 << 10;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Club and identities")]
pub(super) struct ClubArgs {
    /// Let players create rooms, and open matches themselves
    #[arg(long, conflicts_with_all = ["once", "agones"])]
    pub club: bool,

    /// The most rooms that players have created
    #[arg(long, value_name = "N", default_value_t = ClubConfig::default().max_rooms)]
    max_rooms: usize,

    /// The most rooms that were created from one address
    #[arg(long, value_name = "N", default_value_t = ClubConfig::default().max_rooms_per_address)]
    max_rooms_per_address: usize,

    /// Admit only players with a join ticket that one of the keys in this JWK set has signed
    #[arg(long, value_name = "FILE")]
    ticket_keys: Option<PathBuf>,
}

impl ClubArgs {
    /// With `--club`, returns a club that offers the built-in maps, and the maps and the rules in a folder.
    pub(super) fn config(
        &self,
        options: MatchOptions,
        map_folder: Option<&Path>,
    ) -> Result<Option<ClubConfig>, Failure> {
        if !self.club {
            return Ok(None);
        }
        let mut config = ClubConfig::default();
        config.options = options;
        config.max_rooms = self.max_rooms;
        config.max_rooms_per_address = self.max_rooms_per_address;
        config.maps.extend(Map::built_in_names().map(|name| (name.to_owned(), name.to_owned())));
        if let Some(folder) = map_folder {
            offer_files(folder, &mut config)?;
        }
        Ok(Some(config))
    }

    pub(super) fn ticket_keys(&self) -> Result<Option<TicketKeys>, Failure> {
        let Some(path) = &self.ticket_keys else { return Ok(None) };
        let keys = TicketKeys::from_jwks(&read_text(path, MAX_TICKET_KEYS_BYTES)?);
        keys.map(Some).map_err(|error| secrets::unusable("ticket key", path, error))
    }
}

/// Offers a folder's maps and rules under the names of their files.
fn offer_files(folder: &Path, config: &mut ClubConfig) -> Result<(), Failure> {
    let unreadable =
        |error| Failure::could_not_run(format!("cannot list the map folder {}: {error}", folder.display()));
    let mut count = 0;
    for entry in fs::read_dir(folder).map_err(unreadable)? {
        let path = entry.map_err(unreadable)?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        let is_map = MAP_EXTENSIONS.contains(&extension.as_str());
        if name.starts_with('.') || !path.is_file() || !(is_map || extension == RULES_EXTENSION) {
            continue;
        }
        // A `#` would select a level of the map.
        let Some(text) = path.to_str().filter(|_| !name.contains('#') && printable(&name) == name) else {
            warn!("{path:?} is not offered to rooms, since its name is not plain text or has a #");
            continue;
        };
        if is_map {
            config.maps.insert(name, text.to_owned());
        } else {
            config.rules.insert(name, path);
        }
        count += 1;
        if count > MAX_OFFERED_FILES {
            return Err(Failure::could_not_run(format!(
                "{} has over {MAX_OFFERED_FILES} maps and rules",
                folder.display()
            )));
        }
    }
    Ok(())
}
