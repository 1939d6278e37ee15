//! A ladder's reports: one for each match, and one at the end.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};

use super::entrant::Entrant;
use super::run_match::PlayedMatch;
use super::schedule::ScheduledMatch;
use super::standings::{EndReasonCounts, Standings, WinDrawLoss, WinsBySeat};
use crate::output::add_fields;

/// The report of one match, as text and as JSON.
pub(super) struct MatchReport {
    pub(super) name: String,
    pub(super) details: String,
    pub(super) fields: Value,
    /// Why it fails the ladder, if it does.
    pub(super) failure: Option<String>,
}

impl MatchReport {
    pub(super) fn new(entrants: &[Entrant], scheduled: &ScheduledMatch, played: &PlayedMatch) -> Self {
        let names = |of: &[usize]| Vec::from_iter(of.iter().map(|&entrant| entrants[entrant].name.as_str()));
        let ScheduledMatch { number, seed, lineup } = scheduled;
        let bots = names(&played.seats);
        let forfeits = played.forfeits.iter();
        let mut fields = json!({
            "event": if played.failure.is_some() { "match_failed" } else { "match_ended" },
            "number": number, "seed": seed, "map": played.map, "bots": bots, "lost_turns": played.lost_turns,
            "refused": played.refused,
            "forfeits": Vec::from_iter(forfeits.clone().map(|(player, fault)| {
                json!({"player": player, "tick": fault.tick, "reason": fault.reason})
            })),
        });
        add_fields(&mut fields, &played.end);
        let mut details: Vec<_> = forfeits.map(|(player, fault)| format!("{} {fault}", bots[player.index()])).collect();
        let failure = played.failure.clone().or(details.first().cloned());
        if let Some(reason) = &played.failure {
            fields["reason"] = json!(reason);
            details.push(format!("failed: {reason}"));
        } else if let Some(end) = &played.end {
            details.push(format!("{end} at tick {}", end.ticks));
        }
        if let Some(replay) = &played.replay {
            fields["replay"] = json!(replay.display().to_string());
            details.push(format!("its replay is {}", replay.display()));
        }
        let name = format!("match {number}, seed {seed}, {}", names(lineup).join(" vs "));
        Self { name, details: details.join("; "), fields, failure }
    }
}

/// The final report of the whole ladder.
#[derive(Debug, Serialize)]
#[serde(tag = "event", rename = "ladder_ended")]
pub(super) struct LadderReport<'a> {
    matches: u64,
    failures: u64,
    ticks: u64,
    seconds: f64,
    ticks_per_second: f64,
    ticks_per_job_second: f64,
    endings: EndReasonCounts,
    /// The share of all matches that ended by elimination.
    elimination_share: f64,
    starts: &'a WinsBySeat,
    mirror_starts: &'a WinsBySeat,
    /// A row for each bot, the highest rating first.
    standings: Vec<StandingsRow<'a>>,
    replays: String,
}

/// One bot's rating and results.
#[derive(Debug, Serialize)]
struct StandingsRow<'a> {
    name: &'a str,
    /// `None` for a bot that has met no other.
    rating: Option<i64>,
    margin: Option<i64>,
    #[serde(flatten)]
    score: WinDrawLoss,
    forfeits: u64,
    lost_turns: u64,
    refused: u64,
    against: BTreeMap<&'a str, WinDrawLoss>,
}

impl<'a> LadderReport<'a> {
    pub(super) fn new(entrants: &'a [Entrant], standings: &'a Standings, took: Duration, out: &Path) -> Self {
        let ratings = standings.results.ratings(entrants.len());
        let row = |(at, entrant): (usize, &'a Entrant)| {
            let rating = Some(ratings[at]).filter(|_| standings.scores[at] != WinDrawLoss::default());
            let opponents = entrants.iter().map(|other| other.name.as_str()).zip(standings.pairs[at].iter().copied());
            StandingsRow {
                name: &entrant.name,
                rating: rating.map(|rating| rating.elo.round() as i64),
                margin: rating.map(|rating| rating.margin.round() as i64),
                score: standings.scores[at],
                forfeits: standings.forfeits[at],
                lost_turns: standings.lost_turns[at],
                refused: standings.refused[at],
                against: opponents.filter(|(_, score)| *score != WinDrawLoss::default()).collect(),
            }
        };
        let mut bots: Vec<StandingsRow<'_>> = entrants.iter().enumerate().map(row).collect();
        bots.sort_by_key(|row| std::cmp::Reverse(row.rating));
        let rate = |time: Duration| (standings.ticks as f64 / time.as_secs_f64().max(1e-9)).round();
        Self {
            matches: standings.matches,
            failures: standings.failures,
            ticks: standings.ticks,
            seconds: took.as_millis() as f64 / 1000.0,
            ticks_per_second: rate(took),
            ticks_per_job_second: rate(standings.busy),
            endings: standings.endings,
            elimination_share: standings.endings.elimination as f64 / standings.matches as f64,
            starts: &standings.starts,
            mirror_starts: &standings.mirror_starts,
            standings: bots,
            replays: out.display().to_string(),
        }
    }

    /// Returns the report as lines of text.
    pub(super) fn lines(&self) -> Vec<String> {
        let mut tables = Vec::new();
        if self.standings.iter().any(|row| row.rating.is_some()) {
            tables.extend([self.ratings(), self.pairs()]);
        }
        if self.starts.matches > 0 {
            tables.push(self.wins_by_start());
        }
        let mut lines: Vec<String> = tables.iter().flat_map(|table| aligned(table).chain([String::new()])).collect();

        let Self { matches, failures, ticks, seconds, ticks_per_second, ticks_per_job_second, replays, .. } = self;
        let EndReasonCounts { elimination, objective, tick_limit, forfeit } = self.endings;
        let mut endings = format!("Of {matches} matches, {} ended by elimination", share(elimination, *matches));
        let others = [(objective, "by objective"), (tick_limit, "at the tick limit"), (forfeit, "by forfeit")];
        for (count, how) in others.into_iter().filter(|(count, _)| *count > 0) {
            endings += &format!(", {} {how}", share(count, *matches));
        }
        lines.extend([
            format!("{endings}, and {failures} failed."),
            format!(
                "{ticks} ticks in {seconds:.1} s: {ticks_per_second} a second, {ticks_per_job_second} in each job."
            ),
            format!("The replays are in {replays}"),
        ]);
        lines
    }

    fn ratings(&self) -> Vec<Vec<String>> {
        let mut head = vec!["bot", "rating", "95% interval", "wins", "draws", "losses", "score"];
        if self.standings.iter().any(|row| row.forfeits + row.lost_turns + row.refused > 0) {
            head.extend(["forfeits", "lost turns", "refused orders"]);
        }
        let row = |row: &StandingsRow<'_>| {
            let WinDrawLoss { wins, draws, losses } = row.score;
            let [rating, interval, score] = match row.rating.zip(row.margin) {
                Some((rating, margin)) => [
                    format!("{rating:+}"),
                    format!("{:+} to {:+}", rating - margin, rating + margin),
                    percent(2 * wins + draws, 2 * (wins + draws + losses)),
                ],
                None => ["-"; 3].map(str::to_owned),
            };
            let [wins, draws, losses, forfeits, turns, refused] =
                [wins, draws, losses, row.forfeits, row.lost_turns, row.refused].map(|count| count.to_string());
            [row.name.to_owned(), rating, interval, wins, draws, losses, score, forfeits, turns, refused][..head.len()]
                .to_vec()
        };
        [head.iter().copied().map(str::to_owned).collect()].into_iter().chain(self.standings.iter().map(row)).collect()
    }

    fn pairs(&self) -> Vec<Vec<String>> {
        let names = || self.standings.iter().map(|row| row.name);
        let row = |row: &StandingsRow<'_>| {
            let cell = |name| match row.against.get(name) {
                Some(WinDrawLoss { wins, draws, losses }) => format!("{wins}-{draws}-{losses}"),
                None => "-".to_owned(),
            };
            [row.name.to_owned()].into_iter().chain(names().map(cell)).collect()
        };
        let head = ["won-drew-lost"].into_iter().chain(names()).map(str::to_owned).collect();
        [head].into_iter().chain(self.standings.iter().map(row)).collect()
    }

    /// Returns the table of wins by seat. The shares are of the matches that one side won.
    fn wins_by_start(&self) -> Vec<Vec<String>> {
        let seats = (0..self.starts.wins.len()).map(|seat| format!("seat {seat}"));
        let head = ["wins by start".to_owned()].into_iter().chain(seats).chain(["draws".to_owned()]).collect();
        let row = |(name, starts): (&str, &WinsBySeat)| {
            let wins = starts.wins.iter().map(|&wins| share(wins, starts.matches - starts.draws));
            [name.to_owned()].into_iter().chain(wins).chain([starts.draws.to_string()]).collect()
        };
        let kinds = [("all matches", self.starts), ("mirror matches", self.mirror_starts)];
        [head].into_iter().chain(kinds.into_iter().filter(|(_, starts)| starts.matches > 0).map(row)).collect()
    }
}

fn share(part: u64, whole: u64) -> String {
    if whole == 0 { part.to_string() } else { format!("{part} ({})", percent(part, whole)) }
}

fn percent(part: u64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole as f64)
}

/// Formats a table, with the first column aligned left and the others right.
fn aligned(table: &[Vec<String>]) -> impl Iterator<Item = String> {
    let width = |column: usize| table.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..table[0].len()).map(width).collect();
    table.iter().map(move |row| {
        let rest = row.iter().zip(&widths).skip(1).map(|(cell, width)| format!("  {cell:>width$}"));
        format!("{:<width$}{}", row[0], rest.collect::<String>(), width = widths[0])
    })
}
