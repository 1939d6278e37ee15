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
use crate::context::CommandContext;
use crate::failure::Failure;
use crate::output::Output;
use crate::secrets;

const MAX_REQUEST_BYTES: u64 = 64 << 10;

/// Steer a host that was started with --admin
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    task: AdminSubcommand,

    /// The host's admin API
    #[arg(long, global = true, env = "PHALANX_ADMIN_URL", default_value = "http://127.0.0.1:7778")]
    url: String,

    /// A file that holds its token [default: phalanx-data/admin.token]
    #[arg(long, global = true, env = "PHALANX_ADMIN_TOKEN_FILE", value_name = "FILE")]
    token_file: Option<PathBuf>,
}

#[derive(Debug, clap::Subcommand)]
enum AdminSubcommand {
    /// Show the host's fingerprint and load
    Host,
    /// Open a match
    Create(CreateArgs),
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
struct CreateArgs {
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

impl CreateArgs {
    /// Returns the JSON request: the `--request` file, overridden by the other options.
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

/// Returns a client for the admin API at `url`, with the token in `token_file` or else in the default file.
pub(super) fn admin_client(url: &str, token_file: Option<PathBuf>) -> Result<AdminClient, Failure> {
    let token_file = token_file.unwrap_or(Path::new("phalanx-data").join(TOKEN_FILE));
    Ok(AdminClient::new(url, &secrets::secret("token", &token_file)?)?)
}

pub(crate) fn run(args: Args, context: &CommandContext) -> Result<(), Failure> {
    let admin_client = admin_client(&args.url, args.token_file)?;
    let output = context.output;
    let match_request = |name: MatchId, verb: &str, body| ("POST", format!("/v1/matches/{name}/{verb}"), Some(body));
    let (method, path, body) = match args.task {
        AdminSubcommand::Host => ("GET", "/v1/host".to_owned(), None),
        AdminSubcommand::Create(create) => ("POST", "/v1/matches".to_owned(), Some(create.body()?)),
        AdminSubcommand::List => return print_all(&admin_client.call("GET", "/v1/matches", None)?["matches"], output),
        AdminSubcommand::Show { name } => ("GET", format!("/v1/matches/{name}"), None),
        AdminSubcommand::Tokens { name } => ("GET", format!("/v1/matches/{name}/tokens"), None),
        AdminSubcommand::End { name, reason, release } => {
            match_request(name, "end", json!({"reason": reason, "release": release}))
        }
        AdminSubcommand::Release { name } => ("POST", format!("/v1/results/{name}/release"), Some(json!({}))),
        AdminSubcommand::Pause { name, reason } => match_request(name, "pause", json!({"reason": reason})),
        AdminSubcommand::Unpause { name } => match_request(name, "unpause", json!({})),
        AdminSubcommand::Announce { text, name: Some(name) } => match_request(name, "announce", json!({"text": text})),
        AdminSubcommand::Announce { text, name: None } => {
            ("POST", "/v1/announce".to_owned(), Some(json!({"text": text})))
        }
        AdminSubcommand::Kick { name, player, reason, ban } => {
            match_request(name, "kick", json!({"player": player, "reason": reason, "ban": ban}))
        }
        AdminSubcommand::Ban { address, reason } => {
            ("PUT", format!("/v1/bans/{address}"), Some(json!({"reason": reason})))
        }
        AdminSubcommand::Unban { address } => ("DELETE", format!("/v1/bans/{address}"), None),
        AdminSubcommand::Bans => return print_all(&admin_client.call("GET", "/v1/bans", None)?["bans"], output),
        AdminSubcommand::Results { name: Some(name) } => ("GET", format!("/v1/results/{name}"), None),
        AdminSubcommand::Results { name: None } => return all_results(&admin_client, output),
        AdminSubcommand::Replay { name, file } => return download(&admin_client, &name, file, output),
        AdminSubcommand::Events => return events(&admin_client),
    };
    print(&admin_client.call(method, &path, body.as_ref())?, output)
}

/// Prints a response: as JSON under `--json`, and otherwise as a line for each field and for each entry of a list.
fn print(response: &Value, output: Output) -> Result<(), Failure> {
    fn brief(value: &Value) -> String {
        let is_shown = |(_, value): &(&String, &Value)| !matches!(value, Value::Null | Value::Bool(false));
        let field =
            |(name, value): (&String, &Value)| if *value == true { name.clone() } else { format!("{name} {value}") };
        match value {
            Value::Object(fields) => Vec::from_iter(fields.iter().filter(is_shown).map(field)).join(", "),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        }
    }
    output.emit_json_if_open(response)?;
    for (name, value) in response.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
        let entries = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        for entry in entries {
            output.print_text(format_args!("{name:<12} {}", brief(entry)))?;
        }
    }
    Ok(())
}

fn print_all(list: &Value, output: Output) -> Result<(), Failure> {
    for entry in list.as_array().into_iter().flatten() {
        print(entry, output)?;
        output.print_text("")?;
    }
    Ok(())
}

fn all_results(admin_client: &AdminClient, output: Output) -> Result<(), Failure> {
    let mut after = Some(String::new());
    while let Some(name) = after {
        let page = admin_client.call("GET", &format!("/v1/results?after={name}"), None)?;
        print_all(&page["results"], output)?;
        after = page["next"].as_str().map(str::to_owned);
    }
    Ok(())
}

fn download(admin_client: &AdminClient, name: &MatchId, file: Option<PathBuf>, output: Output) -> Result<(), Failure> {
    let path = file.unwrap_or(format!("{name}.{EXTENSION}").into());
    let mut replay = admin_client.stream("GET", &format!("/v1/results/{name}/replay"), None)?;
    let unwritable = |error| Failure::could_not_run(format!("{}: {error}", path.display()));
    let mut file = std::fs::File::create_new(&path).map_err(unwritable)?;
    if let Err(error) = io::copy(&mut replay, &mut file) {
        // Half a replay would look like one that the host has cut short.
        let _ = std::fs::remove_file(&path);
        return Err(unwritable(error));
    }
    let file = path.display().to_string();
    output.emit(&json!({"event": "replay_saved", "file": file}), format_args!("the replay is {file}"))
}

fn events(admin_client: &AdminClient) -> Result<(), Failure> {
    let lines = BufReader::new(admin_client.stream("GET", "/v1/events", None)?).lines().map_while(Result::ok);
    for event in lines.filter_map(|line| serde_json::from_str::<Value>(line.strip_prefix("data: ")?).ok()) {
        Output::new(true).emit(&event, "")?;
    }
    Err(Failure::could_not_run("the host has closed the stream of events"))
}
