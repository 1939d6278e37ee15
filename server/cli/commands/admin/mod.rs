//! `phalanx admin`: the command line of a host's admin API.

mod create;

use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use phalanx_admin::AdminClient;
use phalanx_host::{MatchId, RatingMode, SanctionTarget, TicketKeys};
use phalanx_lockstep::PlayerKey;
use phalanx_recording::EXTENSION;
use serde_json::{Value, json};

use self::create::CreateArgs;
use super::serve::TOKEN_FILE;
use crate::context::CommandContext;
use crate::failure::Failure;
use crate::output::Output;
use crate::secrets;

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
        /// Also ban the player's key, or a guest's address
        #[arg(long)]
        ban: bool,
    },
    /// Let a bot play the seat of a player who has left, until that is back
    HandToBot {
        name: MatchId,
        /// The seat, from 0
        player: u8,
    },
    /// Ban a player or an address, and kick whoever is connected with it
    Ban(SanctionArgs),
    /// Lift a ban
    Unban { target: String },
    /// List the bans
    Bans,
    /// Keep a player or an address from chatting
    Mute(SanctionArgs),
    /// Lift a mute
    Unmute { target: String },
    /// List the mutes
    Mutes,
    /// List the names that belong to keys
    Names,
    /// Give a name to another key, as for a player who has lost the old one
    RebindName {
        name: String,
        /// The key that `phalanx identity` shows the player
        key: PlayerKey,
    },
    /// Free a name for whoever uses it next
    FreeName { name: String },
    /// Show a player's ratings and latest matches
    Player {
        /// A name, a key, or account:ID
        player: String,
    },
    /// Show the best players of one kind of match
    Leaderboard {
        #[arg(value_parser = RatingMode::ALL.map(RatingMode::name), default_value = RatingMode::Duel.name())]
        mode: String,
    },
    /// List the club's rooms
    Rooms,
    /// Put every member out of a room
    CloseRoom { id: u32 },
    /// Award a finished match to a seat's team. The signed result stays, and ratings follow the award
    Award {
        name: MatchId,
        /// The seat, from 0
        player: u8,
        #[arg(default_value = "")]
        reason: String,
    },
    /// Have a finished match not count
    Void {
        name: MatchId,
        #[arg(default_value = "")]
        reason: String,
    },
    /// Take back an award or a void
    WithdrawRuling { name: MatchId },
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
struct SanctionArgs {
    /// A player's name or key, account:ID for the holder of a ticket, or an IP address
    target: String,
    #[arg(default_value = "")]
    reason: String,
}

/// Returns a key or an IP address as it is, and otherwise the key of an account or a name.
fn resolve(admin_client: &AdminClient, text: &str) -> Result<String, Failure> {
    if text.parse::<SanctionTarget>().is_ok() {
        return Ok(text.to_owned());
    }
    if let Some(id) = text.strip_prefix("account:") {
        return Ok(TicketKeys::key_of_account(id).to_string());
    }
    Ok(admin_client.call("GET", &AdminClient::path_of_name(text), None)?["key"].as_str().unwrap_or_default().to_owned())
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
    let ruling = |name: MatchId| format!("/v1/results/{name}/ruling");
    let path_of =
        |list: &str, target: &str| resolve(&admin_client, target).map(|target| format!("/v1/{list}/{target}"));
    let print_list = |list: &str| print_all(&admin_client.call("GET", &format!("/v1/{list}"), None)?[list], output);
    let (method, path, body) = match args.task {
        AdminSubcommand::Host => ("GET", "/v1/host".to_owned(), None),
        AdminSubcommand::Create(create) => ("POST", "/v1/matches".to_owned(), Some(create.body()?)),
        AdminSubcommand::List => return print_list("matches"),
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
        AdminSubcommand::HandToBot { name, player } => match_request(name, "hand-to-bot", json!({"player": player})),
        AdminSubcommand::Ban(ban) => ("PUT", path_of("bans", &ban.target)?, Some(json!({"reason": ban.reason}))),
        AdminSubcommand::Unban { target } => ("DELETE", path_of("bans", &target)?, None),
        AdminSubcommand::Bans => return print_list("bans"),
        AdminSubcommand::Mute(mute) => ("PUT", path_of("mutes", &mute.target)?, Some(json!({"reason": mute.reason}))),
        AdminSubcommand::Unmute { target } => ("DELETE", path_of("mutes", &target)?, None),
        AdminSubcommand::Mutes => return print_list("mutes"),
        AdminSubcommand::Names => return print_list("names"),
        AdminSubcommand::RebindName { name, key } => {
            ("PUT", AdminClient::path_of_name(&name), Some(json!({"key": key})))
        }
        AdminSubcommand::FreeName { name } => ("DELETE", AdminClient::path_of_name(&name), None),
        AdminSubcommand::Player { player } => ("GET", path_of("players", &player)?, None),
        AdminSubcommand::Leaderboard { mode } => ("GET", format!("/v1/leaderboards/{mode}"), None),
        AdminSubcommand::Rooms => return print_list("rooms"),
        AdminSubcommand::CloseRoom { id } => ("DELETE", format!("/v1/rooms/{id}"), None),
        AdminSubcommand::Award { name, player, reason } => {
            ("PUT", ruling(name), Some(json!({"winners": [player], "reason": reason})))
        }
        AdminSubcommand::Void { name, reason } => ("PUT", ruling(name), Some(json!({"void": true, "reason": reason}))),
        AdminSubcommand::WithdrawRuling { name } => ("DELETE", ruling(name), None),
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
