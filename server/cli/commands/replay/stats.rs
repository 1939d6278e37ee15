//! `phalanx replay stats`.

use std::path::PathBuf;

use phalanx_engines::SimVersions;
use phalanx_lockstep::text::printable;
use phalanx_lockstep::{Action, Game, Simulation, Tick, catch_panic};
use serde_json::{Map, Value, json};

use super::file::IndexedReplay;
use crate::context::CommandContext;
use crate::failure::Failure;
use crate::output::Output;

/// The columns that every game has. Its own figures follow.
const COLUMNS: [&str; 5] = ["time", "tick", "player", "name", "orders_a_minute"];
/// In a table, every column has at least this width.
const MIN_WIDTH: usize = 7;

/// Show each player's orders a minute, economy and army over time
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The replay
    file: PathBuf,
    /// The time between two rows of a player
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    every: u32,
    /// Print CSV for a spreadsheet
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

pub(super) fn run(sim_versions: &SimVersions, args: &Args, context: &CommandContext) -> Result<(), Failure> {
    let replay = IndexedReplay::open(&args.file)?;
    let game = &replay.sim_version(sim_versions)?;
    let narrator = game.narrator();
    let rate = u32::from(replay.index.header().setup.tick_rate);
    let last = replay.index.last_tick();
    let name_width = replay.names.iter().map(|name| printable(name).chars().count()).max().unwrap_or(0);
    let mut table = StatsTable { output: context.output, is_csv: args.csv, name_width, columns: Vec::new() };
    let mut orders = vec![0u64; replay.names.len()];
    let mut since = 0;
    replay.play(game, (Tick(0), last), |turn, _, sim| {
        for input in turn.inputs.iter().filter(|input| input.action != Action::Resign) {
            orders[input.player.index()] += 1;
        }
        let tick = sim.tick();
        if tick < last && !tick.0.is_multiple_of(args.every.saturating_mul(rate)) {
            return Ok(());
        }
        let view = catch_panic(|| narrator.as_ref().map(|narrator| narrator.view(sim)))?.unwrap_or_default();
        let figures = view.get("players").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_object);
        let ticks = u64::from(tick.0 - std::mem::replace(&mut since, tick.0));
        for (seat, (name, count)) in replay.names.iter().zip(&mut orders).enumerate() {
            let a_minute = (std::mem::take(count) * 60 * u64::from(rate) + ticks / 2) / ticks;
            let mut row =
                figures.clone().find(|it| it.get("player") == Some(&json!(seat))).cloned().unwrap_or_default();
            row.retain(|_, figure| figure.is_number());
            let values = [json!(replay.format_time(tick)), json!(tick), json!(seat), json!(name), json!(a_minute)];
            row.extend(COLUMNS.map(str::to_owned).into_iter().zip(values));
            table.add(&row)?;
        }
        Ok(())
    })?;
    replay.check_intact()
}

/// Text or CSV table that prints rows as they come. The first row fixes the columns.
struct StatsTable {
    output: Output,
    is_csv: bool,
    name_width: usize,
    columns: Vec<String>,
}

impl StatsTable {
    fn add(&mut self, row: &Map<String, Value>) -> Result<(), Failure> {
        if self.columns.is_empty() {
            let own = row.keys().map(String::as_str).filter(|key| !COLUMNS.contains(key));
            self.columns = COLUMNS.into_iter().chain(own).map(str::to_owned).collect();
            self.output.print_text(self.line(self.columns.clone())?)?;
        }
        let cell = |column: &String| match row.get(column) {
            Some(Value::String(text)) if self.is_csv => escape_formula(text),
            Some(Value::String(text)) => printable(text),
            other => other.map(Value::to_string).unwrap_or_default(),
        };
        let mut fields = row.clone();
        fields.insert("event".to_owned(), json!("stats"));
        self.output.emit(&fields, self.line(self.columns.iter().map(cell).collect())?)
    }

    fn line(&self, cells: Vec<String>) -> Result<String, Failure> {
        if self.is_csv {
            let mut writer = csv::Writer::from_writer(Vec::new());
            writer.write_record(cells)?;
            return Ok(String::from_utf8(writer.into_inner()?)?.trim_end_matches('\n').to_owned());
        }
        let pad = |(column, cell): (&String, String)| match column.as_str() {
            "name" => format!("{cell:<0$}", self.name_width.clamp(MIN_WIDTH, 64)),
            _ => format!("{cell:>0$}", column.len().max(MIN_WIDTH)),
        };
        Ok(Vec::from_iter(self.columns.iter().zip(cells).map(pad)).join("  "))
    }
}

/// Escapes text so that no spreadsheet takes it for a formula, even one that splits lines at semicolons.
fn escape_formula(text: &str) -> String {
    let guarded = |part: &str| {
        let is_formula =
            part.trim_start().trim_start_matches('"').starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
        if is_formula { format!("'{part}") } else { part.to_owned() }
    };
    Vec::from_iter(printable(text).split(';').map(guarded)).join(";")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_becomes_a_formula() {
        let names = ["Zoë", "a-b", "=1+1", " @x", "\t+1", "x;=1", "x;\"=1"].map(escape_formula);
        assert_eq!(names, ["Zoë", "a-b", "'=1+1", "' @x", "\\t+1", "x;'=1", "x;'\"=1"]);
    }
}
