//! `phalanx admin`: the command line of a host's admin API.

use std::io::{self, BufRead, BufReader};
use std::net::IpAddr;
use std::path::{Path, PathBuf};

use phalanx_admin::AdminClient;
use phalanx_host::MatchId;
use phalanx_maps::read_text;
use phalanx_recording::EXTENSION;
use serde_json::{Value, json};

use super::serve::TOKEN_FILE;
use crate::context::Context;
use crate::failure::Failure;
use crate::output::Output;
use crate::secrets;

const MAX_REQUEST_BYTES: u64 = 64 << 10;

/// Steer a host that was started with --admin
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    task: Task,

    /// The host's admin API
    #[arg(long, global = true, env = "PHALANX_ADMIN_URL", default_value = "http://127.0.0.1:7778")]
    url: String,

    /// A file that holds its token [default: phalanx-data/admin.token]
    #[arg(long, global = true, env = "PHALANX_ADMIN_TOKEN_FILE", value_name = "FILE")]
    token_file: Option<PathBuf>,
}

#[derive(Debug, clap::Subcommand)]
enum Task {
    /// Show the host's fingerprint and load
    Host,
    /// Open a match
    Create(Create),
    /// List the open matches
    List,
    /// Show an open match
    Show { name: MatchId },
    /// Show the tokens of its reserved seats
    Tokens { name: MatchId },
    /// End a match undecided
    End {
        name: MatchId,
        #[arg(default_value = "")]
        reason: String,
        /// Also let its players and spectators have the replay, since it will not be resumed
        #[arg(long)]
        release: bool,
    },
    /// Stop a match's clock
    Pause {
        name: MatchId,
        #[arg(default_value = "")]
        reason: String,
    },
    /// End an admin's or a player's pause, or else go on without the players who are missing after an outage
    Unpause { name: MatchId },
    /// Tell everyone something
    Announce {
        text: String,
        /// Only in this match
        #[arg(long = "match", value_name = "NAME")]
        name: Option<MatchId>,
    },
    /// Send a player away; after the start, the seat is lost
    Kick {
        name: MatchId,
        /// The seat, from 0
        player: u8,
        #[arg(default_value = "")]
        reason: String,
        /// Also ban the player's address
        #[arg(long)]
        ban: bool,
    },
    /// Ban an address, and kick whoever is connected from it
    Ban {
        address: IpAddr,
        #[arg(default_value = "")]
        reason: String,
    },
    /// Lift a ban
    Unban { address: IpAddr },
    /// List the banned addresses
    Bans,
    /// Show how one match ended, or all
    Results { name: Option<MatchId> },
    /// Let the players and spectators of an aborted match fetch its replay
    Release { name: MatchId },
    /// Download a replay to a new file
    Replay {
        name: MatchId,
        /// [default: NAME.phx]
        file: Option<PathBuf>,
    },
    /// Print the host's events as they happen
    Events,
}

#[derive(Debug, clap::Args)]
struct Create {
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
    /// A file with the rest of the request, as JSON: the rules, the seed, a password, the settings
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

impl Create {
    fn body(self) -> Result<Value, Failure> {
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

/// The API at a URL, with the token in this file or else in the usual one.
pub(super) fn remote(url: &str, token_file: Option<PathBuf>) -> Result<AdminClient, Failure> {
    let token_file = token_file.unwrap_or(Path::new("phalanx-data").join(TOKEN_FILE));
    Ok(AdminClient::new(url, &secrets::secret("token", &token_file)?)?)
}

pub(crate) fn run(args: Args, context: &Context) -> Result<(), Failure> {
    let (remote, output) = (remote(&args.url, args.token_file)?, context.output);
    let steer = |name: MatchId, verb: &str, body| ("POST", format!("/v1/matches/{name}/{verb}"), Some(body));
    let (method, path, body) = match args.task {
        Task::Host => ("GET", "/v1/host".to_owned(), None),
        Task::Create(create) => ("POST", "/v1/matches".to_owned(), Some(create.body()?)),
        Task::List => return print_all(&remote.call("GET", "/v1/matches", None)?["matches"], output),
        Task::Show { name } => ("GET", format!("/v1/matches/{name}"), None),
        Task::Tokens { name } => ("GET", format!("/v1/matches/{name}/tokens"), None),
        Task::End { name, reason, release } => steer(name, "end", json!({"reason": reason, "release": release})),
        Task::Release { name } => ("POST", format!("/v1/results/{name}/release"), Some(json!({}))),
        Task::Pause { name, reason } => steer(name, "pause", json!({"reason": reason})),
        Task::Unpause { name } => steer(name, "unpause", json!({})),
        Task::Announce { text, name: Some(name) } => steer(name, "announce", json!({"text": text})),
        Task::Announce { text, name: None } => ("POST", "/v1/announce".to_owned(), Some(json!({"text": text}))),
        Task::Kick { name, player, reason, ban } => {
            steer(name, "kick", json!({"player": player, "reason": reason, "ban": ban}))
        }
        Task::Ban { address, reason } => ("PUT", format!("/v1/bans/{address}"), Some(json!({"reason": reason}))),
        Task::Unban { address } => ("DELETE", format!("/v1/bans/{address}"), None),
        Task::Bans => return print_all(&remote.call("GET", "/v1/bans", None)?["bans"], output),
        Task::Results { name: Some(name) } => ("GET", format!("/v1/results/{name}"), None),
        Task::Results { name: None } => return all_results(&remote, output),
        Task::Replay { name, file } => return download(&remote, &name, file, output),
        Task::Events => return events(&remote),
    };
    print(&remote.call(method, &path, body.as_ref())?, output)
}

/// For people, a line for each field, and for each entry of a list.
fn print(answer: &Value, output: Output) -> Result<(), Failure> {
    fn brief(value: &Value) -> String {
        let is_told = |(_, value): &(&String, &Value)| !matches!(value, Value::Null | Value::Bool(false));
        let field =
            |(name, value): (&String, &Value)| if *value == true { name.clone() } else { format!("{name} {value}") };
        match value {
            Value::Object(fields) => Vec::from_iter(fields.iter().filter(is_told).map(field)).join(", "),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        }
    }
    output.announce_json(answer)?;
    for (name, value) in answer.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
        let entries = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        entries.iter().try_for_each(|entry| output.say(format_args!("{name:<12} {}", brief(entry))))?;
    }
    Ok(())
}

fn print_all(list: &Value, output: Output) -> Result<(), Failure> {
    list.as_array().into_iter().flatten().try_for_each(|entry| print(entry, output).and_then(|()| output.say("")))
}

fn all_results(remote: &AdminClient, output: Output) -> Result<(), Failure> {
    let mut after = Some(String::new());
    while let Some(name) = after {
        let page = remote.call("GET", &format!("/v1/results?after={name}"), None)?;
        print_all(&page["results"], output)?;
        after = page["next"].as_str().map(str::to_owned);
    }
    Ok(())
}

fn download(remote: &AdminClient, name: &MatchId, file: Option<PathBuf>, output: Output) -> Result<(), Failure> {
    let path = file.unwrap_or(format!("{name}.{EXTENSION}").into());
    let mut replay = remote.stream("GET", &format!("/v1/results/{name}/replay"), None)?;
    let unwritable = |error| Failure::could_not_run(format!("{}: {error}", path.display()));
    let mut file = std::fs::File::create_new(&path).map_err(unwritable)?;
    // Half a replay would look like one that the host has cut short.
    io::copy(&mut replay, &mut file).inspect_err(|_| _ = std::fs::remove_file(&path)).map_err(unwritable)?;
    let file = path.display().to_string();
    output.emit(&json!({"event": "replay_saved", "file": file}), format_args!("the replay is {file}"))
}

fn events(remote: &AdminClient) -> Result<(), Failure> {
    let lines = BufReader::new(remote.stream("GET", "/v1/events", None)?).lines().map_while(Result::ok);
    for event in lines.filter_map(|line| serde_json::from_str::<Value>(line.strip_prefix("data: ")?).ok()) {
        Output::new(true).emit(&event, "")?;
    }
    Err(Failure::could_not_run("the host has closed the stream of events"))
}
