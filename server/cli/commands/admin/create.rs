//! The options of `phalanx admin create`, and the request that they make.

use std::path::{Path, PathBuf};

use phalanx_host::MatchId;
use phalanx_maps::read_text;
use serde_json::{Value, json};

use crate::failure::Failure;

const MAX_REQUEST_BYTES: u64 = 64 << 10;

#[derive(Debug, clap::Args)]
pub(super) struct CreateArgs {
    /// The match's name [default: random]
    name: Option<MatchId>,
    /// A built-in map, or a file in the host's map folder [default: the host's --map]
    #[arg(long)]
    map: Option<String>,
    /// Each seat: open, token, bot or bot:STRATEGY, perhaps with @TEAM [default: as the host's --players, all open]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = seat)]
    seats: Vec<Value>,
    /// Each seat's fixed name, in order; may be repeated [default: players name themselves]
    #[arg(long = "name", value_name = "NAME")]
    names: Vec<String>,
    /// Each seat's id in your own records, in order; may be repeated. It comes back in the result
    #[arg(long = "entrant", value_name = "ID")]
    entrants: Vec<String>,
    /// Put it into the host's public list
    #[arg(long)]
    public: bool,
    /// A file with the rest of the request, as JSON: the rules, the seed, a password, the settings, seats' options, metadata
    #[arg(long, value_name = "FILE")]
    request: Option<PathBuf>,
}

fn seat(text: &str) -> Result<Value, &'static str> {
    let (who, team) = text.split_once('@').map_or((text, None), |(who, team)| (who, Some(team)));
    let team = team.map(str::parse::<u8>).transpose().map_err(|_| "a team is a number")?;
    match who.split_once(':').unwrap_or((who, "")) {
        ("open", "") => Ok(json!({"team": team, "reserved": false})),
        ("token", "") => Ok(json!({"team": team, "reserved": true})),
        ("bot", strategy) => Ok(json!({"team": team, "bot": strategy})),
        _ => Err("a seat is open, token, bot or bot:STRATEGY"),
    }
}

impl CreateArgs {
    /// Returns the JSON request: the `--request` file, overridden by the other options.
    pub(super) fn body(self) -> Result<Value, Failure> {
        let read = |path: &Path| {
            let wrong = |error| Failure::could_not_run(format!("{}: it is not a JSON object: {error}", path.display()));
            serde_json::from_str::<serde_json::Map<_, _>>(&read_text(path, MAX_REQUEST_BYTES)?).map_err(wrong)
        };
        let mut body = self.request.as_deref().map(read).transpose()?.unwrap_or_default();
        let given = [
            ("match", self.name.map(|name| json!(name.to_string()))),
            ("map", self.map.map(Value::from)),
            ("seats", (!self.seats.is_empty()).then_some(self.seats.into())),
            ("public", self.public.then_some(true.into())),
        ];
        body.extend(given.into_iter().filter_map(|(field, value)| Some((field.to_owned(), value?))));
        for (field, values) in [("name", self.names), ("entrant", self.entrants)] {
            if values.is_empty() {
                continue;
            }
            let seats = body.entry("seats").or_insert_with(|| vec![json!({}); values.len()].into());
            let seats =
                seats.as_array_mut().filter(|seats| seats.len() == values.len() && seats.iter().all(Value::is_object));
            let seats = seats.ok_or_else(|| Failure::could_not_run(format!("give --{field} once for each seat")))?;
            for (seat, value) in seats.iter_mut().zip(values) {
                seat[field] = value.into();
            }
        }
        Ok(body.into())
    }
}
