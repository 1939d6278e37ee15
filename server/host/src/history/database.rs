//! Writing matches to the SQLite file, and rating them.

use std::collections::BTreeSet;
use std::path::Path;

use phalanx_lockstep::PlayerKey;
use phalanx_protocol::MatchId;
use phalanx_protocol::club::Rating;
use rusqlite::{Connection, OptionalExtension, Result, Row, Transaction, params};

use super::rating::{RatedSeat, rate};
use super::record::MatchRecord;
use crate::HostError;

/// The `user_version` that `schema.sql` sets.
const SCHEMA_VERSION: u32 = 1;

/// A match's place in the order in which matches are rated: its start, and its name.
type MatchOrder = (i64, String);

/// An open history file.
#[derive(Debug)]
pub(super) struct HistoryDatabase(pub(super) Connection);

impl HistoryDatabase {
    pub(super) fn open(path: &Path) -> Result<Self, HostError> {
        let mut connection = Connection::open(path)?;
        let transaction = connection.transaction()?;
        match transaction.pragma_query_value(None, "user_version", |row| row.get(0))? {
            0 => transaction.execute_batch(include_str!("schema.sql"))?,
            SCHEMA_VERSION => {}
            other => {
                let cause = format!("it has format {other}, and this program reads format {SCHEMA_VERSION}");
                return Err(HostError::History(cause.into()));
            }
        }
        transaction.commit()?;
        Ok(Self(connection))
    }

    pub(super) fn has_imported(&self, id: &MatchId, version: &str) -> Result<bool> {
        self.0
            .prepare_cached("SELECT 1 FROM imported WHERE name = ? AND version = ?")?
            .exists((id.to_string(), version))
    }

    /// Adds or replaces matches, all or none, and rates again from the earliest on. Returns whose ratings that touched.
    pub(super) fn import(&mut self, imports: &[(MatchId, String, Option<MatchRecord>)]) -> Result<BTreeSet<PlayerKey>> {
        let transaction = self.0.transaction()?;
        let mut touched = BTreeSet::new();
        let mut orders = Vec::new();
        for (id, version, record) in imports {
            transaction
                .prepare_cached("INSERT OR REPLACE INTO imported VALUES (?, ?)")?
                .execute((id.to_string(), version))?;
            if let Some(record) = record {
                let order = (record.started_unix_s as i64, id.to_string());
                insert(&transaction, &order, record)?;
                touched.extend(record.players.iter().filter_map(|player| player.key));
                orders.push(order);
            }
        }
        if let Some(earliest) = orders.into_iter().min() {
            let sql =
                "SELECT started, name, mode FROM matches WHERE (started, name) >= (?, ?) AND is_rated ORDER BY 1, 2";
            let read = |row: &Row| Ok(((row.get(0)?, row.get(1)?), row.get(2)?));
            let later: Vec<(MatchOrder, String)> =
                transaction.prepare_cached(sql)?.query_map(earliest, read)?.collect::<Result<_>>()?;
            for (order, mode) in later {
                touched.extend(rate_match(&transaction, &order, &mode)?);
            }
        }
        for &key in &touched {
            update_ratings(&transaction, key)?;
        }
        transaction.commit()?;
        Ok(touched)
    }
}

/// Reads `mu`, `sigma` and `matches` from a row.
pub(super) fn rating_of(row: &Row) -> Result<Rating> {
    Ok(Rating::new(row.get("mu")?, row.get("sigma")?, row.get("matches")?))
}

fn insert(transaction: &Transaction, (started, name): &MatchOrder, record: &MatchRecord) -> Result<()> {
    let MatchRecord { seconds, map, players, winners, has_ruling, is_rated, .. } = record;
    let mode = record.mode.name();
    transaction.prepare_cached("INSERT OR REPLACE INTO matches VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?.execute(params![
        started,
        name,
        seconds,
        map,
        mode,
        winners.is_some(),
        has_ruling,
        is_rated
    ])?;
    let mut insert_seat = transaction
        .prepare_cached("INSERT OR REPLACE INTO seats VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL, NULL, NULL)")?;
    for player in players {
        // A player who is defeated wins with its team.
        let has_won = players
            .iter()
            .any(|ally| ally.team == player.team && winners.iter().flatten().any(|it| *it == ally.player));
        let key = player.key.map(|key| key.0);
        insert_seat.execute(params![started, name, player.player.0, key, player.name, player.team.0, has_won, mode])?;
    }
    Ok(())
}

/// Rates a match from its players' ratings before it. A seat without a key counts as a newcomer's.
fn rate_match(transaction: &Transaction, (started, name): &MatchOrder, mode: &str) -> Result<Vec<PlayerKey>> {
    let mut previous = transaction.prepare_cached(
        "SELECT mu, sigma, matches FROM seats
         WHERE key = ? AND (started, match_name) < (?, ?) AND mode = ? AND mu IS NOT NULL
         ORDER BY started DESC, match_name DESC LIMIT 1",
    )?;
    let read = |row: &Row| {
        let key: Option<[u8; 32]> = row.get("key")?;
        let before = previous.query_row((key, started, name, mode), rating_of).optional()?.unwrap_or_default();
        Ok((key, RatedSeat { team: row.get("team")?, has_won: row.get("has_won")?, has_key: key.is_some(), before }))
    };
    let (keys, seats): (Vec<_>, Vec<_>) = transaction
        .prepare_cached("SELECT key, team, has_won FROM seats WHERE started = ? AND match_name = ? ORDER BY seat")?
        .query_map((started, name), read)?
        .collect::<Result<_>>()?;
    let mut update = transaction.prepare_cached(
        "UPDATE seats SET points_before = ?, mu = ?, sigma = ?, matches = ? WHERE started = ? AND match_name = ? AND key = ?",
    )?;
    for ((key, seat), after) in keys.iter().zip(&seats).zip(rate(&seats)) {
        update.execute((seat.before.points, after.mu, after.sigma, after.matches, started, name, key))?;
    }
    Ok(keys.into_iter().flatten().map(PlayerKey).collect())
}

fn update_ratings(transaction: &Transaction, key: PlayerKey) -> Result<()> {
    transaction.prepare_cached("DELETE FROM ratings WHERE key = ?")?.execute([key.0])?;
    // Beside a single max(), SQLite takes the bare columns from the row that has the maximum.
    let sql = "INSERT INTO ratings SELECT key, mode, name, mu, sigma, max(matches), sum(has_won) FROM seats
               WHERE key = ? AND mu IS NOT NULL GROUP BY mode";
    transaction.prepare_cached(sql)?.execute([key.0]).map(|_| ())
}
