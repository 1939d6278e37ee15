//! Reading ratings and past matches from the SQLite file.

use phalanx_lockstep::{PlayerKey, TeamId};
use phalanx_protocol::club::limits::PAGE_ENTRIES;
use phalanx_protocol::club::{LeaderboardEntry, PastMatch, PastSeat, RatingMode, Ratings};
use rusqlite::{OptionalExtension, Result, Row};

use super::database::{HistoryDatabase, rating_of};

impl HistoryDatabase {
    pub(super) fn ratings(&self, key: PlayerKey) -> Result<Ratings> {
        let mut select = self.0.prepare_cached("SELECT * FROM ratings WHERE key = ? AND mode = ?")?;
        Ratings::try_from_fn(|mode| {
            Ok(select.query_row((key.0, mode.name()), rating_of).optional()?.unwrap_or_default())
        })
    }

    /// One page of a leaderboard, the best first.
    pub(super) fn leaderboard(&self, mode: RatingMode, offset: u32) -> Result<Vec<LeaderboardEntry>> {
        let entry = |row: &Row| {
            Ok(LeaderboardEntry {
                key: PlayerKey(row.get("key")?),
                name: row.get("name")?,
                rating: rating_of(row)?,
                wins: row.get("wins")?,
            })
        };
        let sql = "SELECT * FROM ratings WHERE mode = ? ORDER BY mu - 3 * sigma DESC, key LIMIT ? OFFSET ?";
        self.0.prepare_cached(sql)?.query_map((mode.name(), PAGE_ENTRIES as u32, offset), entry)?.collect()
    }

    /// One page of a player's matches, the latest first.
    pub(super) fn matches(&self, key: PlayerKey, offset: u32) -> Result<Vec<PastMatch>> {
        let past_match = |row: &Row| {
            let (started, id): (i64, String) = (row.get("started")?, row.get("name")?);
            let seats = self.seats(started, &id)?;
            Ok(PastMatch {
                id,
                started: started as u64,
                seconds: row.get("seconds")?,
                map: row.get("map")?,
                mode: RatingMode::of(&Vec::from_iter(seats.iter().map(|seat| seat.team))),
                has_result: row.get("has_result")?,
                has_ruling: row.get("has_ruling")?,
                seats,
                link: None,
            })
        };
        let sql = "SELECT * FROM matches WHERE (started, name) IN (SELECT started, match_name FROM seats WHERE key = ?)
                   ORDER BY started DESC, name DESC LIMIT ? OFFSET ?";
        self.0.prepare_cached(sql)?.query_map((key.0, PAGE_ENTRIES as u32, offset), past_match)?.collect()
    }

    fn seats(&self, started: i64, name: &str) -> Result<Vec<PastSeat>> {
        let seat = |row: &Row| {
            let before: Option<i32> = row.get("points_before")?;
            Ok(PastSeat {
                key: row.get::<_, Option<_>>("key")?.map(PlayerKey),
                name: row.get("name")?,
                team: TeamId(row.get("team")?),
                has_won: row.get("has_won")?,
                points: before.map(|before| rating_of(row).map(|after| [before, after.points])).transpose()?,
            })
        };
        let sql = "SELECT * FROM seats WHERE started = ? AND match_name = ? ORDER BY seat";
        self.0.prepare_cached(sql)?.query_map((started, name), seat)?.collect()
    }
}
