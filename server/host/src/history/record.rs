//! What the history keeps of one match, as it is read from the replay.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use phalanx_lockstep::{EndStatus, PlayerId, PlayerInfo};
use phalanx_protocol::club::RatingMode;
use phalanx_protocol::{Fingerprint, MatchId};
use phalanx_recording::{ReadError, Reader, ReplayOverview};

use super::Ruling;

/// A finished match in which at least one player had a key.
#[derive(Debug)]
pub(super) struct MatchRecord {
    pub(super) started_unix_s: u64,
    pub(super) seconds: u32,
    pub(super) map: String,
    pub(super) mode: RatingMode,
    pub(super) players: Vec<PlayerInfo>,
    /// `None` if the match has no result that stands.
    pub(super) winners: Option<Vec<PlayerId>>,
    pub(super) has_ruling: bool,
    pub(super) is_rated: bool,
}

impl MatchRecord {
    /// Reads a replay. `None` if it has no end yet or no player with a key, or is not this host's signed match `id`.
    pub(super) fn read(
        path: &Path,
        id: &MatchId,
        host: Fingerprint,
        ruling: Option<&Ruling>,
    ) -> Result<Option<Self>, ReadError> {
        let open = || File::open(path).map(BufReader::new).map_err(ReadError::Io);
        let (_, header) = Reader::new(open()?)?;
        // The player of a reserved seat may have come after the header was written.
        let may_have_keys = header.seats.iter().any(|seat| seat.key.is_some() || seat.is_reserved);
        if !may_have_keys || header.signer() != Some(host.0) || header.match_id != id.to_string() {
            return Ok(None);
        }
        let overview = ReplayOverview::read(open()?)?;
        let players = overview.players();
        let Some(end) = overview.index.end().ok().filter(|_| players.iter().any(|player| player.key.is_some())) else {
            return Ok(None);
        };
        let winners = match (ruling, &end.conclusion) {
            (Some(ruling), _) => ruling.winners.clone(),
            (None, EndStatus::Decided(outcome)) => Some(outcome.winners.clone()),
            (None, EndStatus::Aborted(_)) => None,
        };
        let is_fair = end.taken_over_at.is_none() && has_rated_opponents(&players);
        Ok(Some(Self {
            started_unix_s: header.started_unix_s,
            seconds: end.ticks.0 / u32::from(header.setup.tick_rate.max(1)),
            mode: RatingMode::of(&header.setup.teams),
            is_rated: header.settings.is_rated && is_fair && winners.is_some(),
            map: header.setup.map_name,
            players,
            winners,
            has_ruling: ruling.is_some(),
        }))
    }
}

/// Whether players with keys were on at least two teams, and no key had two seats.
fn has_rated_opponents(players: &[PlayerInfo]) -> bool {
    let keyed = Vec::from_iter(players.iter().filter(|player| player.key.is_some()));
    keyed.iter().any(|player| player.team != keyed[0].team)
        && (1..keyed.len()).all(|at| keyed[..at].iter().all(|earlier| earlier.key != keyed[at].key))
}
