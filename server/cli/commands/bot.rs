//! `phalanx bot`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use phalanx_client::{Client, ClientConfig, Event, JoinUrl, Place, Summary, play};
use phalanx_lockstep::{Bot, Conclusion, Game, MatchSetup, PlayerId, TeamId};
use serde_json::{Value, json};

use super::Context;
use crate::failure::Failure;
use crate::options;
use crate::secrets::{self, PasswordArgs};

/// Join a match, and play it with a built-in bot
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    join: JoinArgs,

    /// How to play; a wrong name lists the right ones [default: the game's first]
    #[arg(long, value_name = "NAME")]
    strategy: Option<String>,

    /// The player's name [default: the strategy's]
    #[arg(long)]
    name: Option<String>,

    /// The seed of the bot's choices [default: from the match's seed and the seat]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// Take this seat [default: the first open one]
    #[arg(long, value_name = "N")]
    seat: Option<u8>,

    /// Take an open seat of this team
    #[arg(long, value_name = "N", conflicts_with = "seat")]
    team: Option<u8>,

    /// A file with the seat's token. If it is missing, a new token is kept in it, to come back with after a restart
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
}

/// How to reach a match.
#[derive(Debug, clap::Args)]
pub(super) struct JoinArgs {
    /// The join URL that `serve` printed: phalanx://HOST:PORT/MATCH#FINGERPRINT
    url: String,

    #[command(flatten)]
    password: PasswordArgs,

    /// How long to try for the first connection
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    connect_timeout: u32,
}

impl JoinArgs {
    pub(super) fn config(&self) -> Result<ClientConfig, Failure> {
        let bad_url = |error| Failure::could_not_run(format!("{:?} is not a join URL: {error}", self.url));
        let mut config = ClientConfig::new(self.url.parse::<JoinUrl>().map_err(bad_url)?);
        (config.password, config.jitter_buffer) = (self.password.read()?, false);
        config.connect_timeout = Duration::from_secs(self.connect_timeout.into());
        Ok(config)
    }
}

pub(crate) fn run<G: Game>(game: G, args: Args, context: &Context) -> Result<(), Failure> {
    let (mut config, game) = (args.join.config()?, Arc::new(game));
    let strategy = options::strategy(&*game, args.strategy.as_deref())?;
    config.name = args.name.unwrap_or_else(|| strategy.to_owned());
    config.token = args.token_file.as_deref().map(secrets::token).transpose()?;
    config.place =
        args.seat.map(PlayerId).map(Place::Seat).or(args.team.map(TeamId).map(Place::Team)).unwrap_or_default();
    let make_bot = |setup: &MatchSetup, player| game.bot(strategy, player, args.seed.unwrap_or(seed(setup, player)));
    attend(Client::connect(Arc::clone(&game), config)?, make_bot, context)
}

/// Plays or watches to the end, and prints what happens.
pub(super) fn attend<G: Game>(
    client: Client<G>,
    make_bot: impl FnOnce(&MatchSetup, PlayerId) -> Option<Box<dyn Bot<G::Sim>>>,
    context: &Context,
) -> Result<(), Failure> {
    let mut printed = Ok(());
    let print = |event: &Event, _: &G::Sim| {
        if let Some((fields, text)) = describe(event).filter(|_| printed.is_ok()) {
            printed = context.output.announce(&fields, text);
        }
    };
    let summary = options::block_on(async { Ok(play(client, make_bot, print).await?) })?;
    printed?;
    match summary.end.conclusion {
        Conclusion::Aborted(reason) => Err(Failure::wrong(format!("the host aborted the match: {reason}"))),
        _ if summary.desyncs > 0 => Err(Failure::wrong("our simulation desynced from the host's")),
        Conclusion::Decided(_) => Ok(()),
    }
}

/// A seed that differs from seat to seat and from match to match.
pub(super) fn seed(setup: &MatchSetup, player: PlayerId) -> u64 {
    setup.seed.rotate_left(8) ^ u64::from(player.0)
}

fn describe(event: &Event) -> Option<(Value, String)> {
    Some(match event {
        Event::Joined(player) => {
            (json!({"event": "joined", "player": player}), format!("joined as player {player}; waiting for the start"))
        }
        Event::Started(player) => (json!({"event": "match_started", "player": player}), "the match started".to_owned()),
        Event::Refused { command, reason } => (
            json!({"event": "refused", "command": command.0, "reason": reason}),
            format!("command {command} was refused: {reason}"),
        ),
        Event::Desynced(tick) => (json!({"event": "desync", "tick": tick}), format!("desynced at tick {tick}")),
        Event::Restored(tick) => (json!({"event": "restored", "tick": tick}), format!("jumped to tick {tick}")),
        Event::Watching => (json!({"event": "watching"}), "watching".to_owned()),
        Event::Note(note) => (json!({"event": "note", "note": note}), note.to_string()),
        Event::Disconnected => (json!({"event": "disconnected"}), "lost the connection; trying again".to_owned()),
        Event::Reconnected => (json!({"event": "reconnected"}), "connected again".to_owned()),
        Event::Ended(summary) => describe_end(summary),
        _ => return None,
    })
}

fn describe_end(summary: &Summary) -> (Value, String) {
    let Summary { player, end, ticks, hash, commands, refused, desyncs, reconnects } = summary;
    let mut fields = json!({
        "event": "match_ended", "player": player, "ticks": ticks, "hash": hash,
        "commands": commands, "refused": refused, "desyncs": desyncs, "reconnects": reconnects,
    });
    super::add_fields(&mut fields, &end.conclusion);
    (fields, format!("{} at tick {ticks}, hash {hash}; {commands} of our commands were applied", end.conclusion))
}
