//! `phalanx bot`.

use std::sync::Arc;

use indicatif::ProgressBar;
use phalanx_client::external::{self, BotEvent, BotFault, BotProcess, CommandLine};
use phalanx_client::{Client, Event, Summary, play};
use phalanx_lockstep::{Bot, EndStatus, Game, MatchSetup, PlayerId};
use serde_json::json;

use crate::context::CommandContext;
use crate::events::describe;
use crate::exec::{self, BotLog, ExecArgs};
use crate::failure::Failure;
use crate::joining::{JoinArgs, SeatArgs};
use crate::options;
use crate::runtime::block_on;
use crate::seat_token::SeatTokenFile;

/// Join a match, and play it with a built-in bot or a program of your own
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The join URL that `serve` printed: phalanx://HOST:PORT/MATCH#FINGERPRINT
    url: String,

    #[command(flatten)]
    join: JoinArgs,

    /// How to play; a wrong name lists the right ones [default: the game's first]
    #[arg(long, value_name = "NAME")]
    strategy: Option<String>,

    /// Let this program play, in lines of JSON on its standard input and output, such as "python3 my_bot.py"
    #[arg(long, value_name = "COMMAND", conflicts_with = "strategy")]
    exec: Option<CommandLine>,

    /// The player's name [default: the strategy's or the program's]
    #[arg(long)]
    name: Option<String>,

    /// The seed of the bot's choices [default: from the match's seed and the seat]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    #[command(flatten)]
    seat: SeatArgs,

    #[command(flatten)]
    limits: ExecArgs,
}

pub(crate) fn run<G: Game>(game: G, args: Args, context: &CommandContext) -> Result<(), Failure> {
    let mut config = args.join.config(&args.url)?;
    let game = Arc::new(game);
    let own_name = match &args.exec {
        Some(command) => exec::name_of(command),
        None => options::strategy(&*game, args.strategy.as_deref())?.to_owned(),
    };
    config.name = args.name.unwrap_or_else(|| own_name.clone());
    let seat_token = args.seat.apply(&mut config)?;
    if let Some(command) = &args.exec {
        let bot_log = BotLog { name: config.name.clone(), bar: ProgressBar::hidden() };
        let mut external = args.limits.config(command, &bot_log);
        external.seed = args.seed;
        // It starts first, so that a wrong command takes no seat, and so that it loads while the lobby fills.
        let program = BotProcess::start(&*game, external)?;
        return run_external_bot(program, Client::connect(game, config)?, &bot_log, &seat_token, context);
    }
    let make_bot =
        |setup: &MatchSetup, player| game.bot(&own_name, player, args.seed.unwrap_or(setup.bot_seed(player)));
    run_client(Client::connect(Arc::clone(&game), config)?, make_bot, &seat_token, context)
}

/// Like [`run_client`], but an external program plays.
fn run_external_bot<G: Game>(
    program: BotProcess,
    client: Client<G>,
    bot_log: &BotLog,
    seat_token: &SeatTokenFile,
    context: &CommandContext,
) -> Result<(), Failure> {
    let output = context.output;
    let mut printed = Ok(());
    let mut lost_turns = 0;
    let mut forfeit = None;
    let print = |bot_event: BotEvent<'_>| {
        let fields = |event, fault: &BotFault| json!({"event": event, "tick": fault.tick, "reason": fault.reason});
        let result = match bot_event {
            BotEvent::Event(event) => {
                seat_token.handle_event(event);
                match describe(event) {
                    Some((fields, text)) => output.emit_if_open(&fields, text),
                    None => Ok(()),
                }
            }
            BotEvent::BotFault(fault) if fault.forfeits => {
                forfeit = Some(fault.clone());
                output
                    .emit_if_open(&fields("bot_forfeited", fault), format_args!("forfeiting: {} {fault}", bot_log.name))
            }
            BotEvent::BotFault(fault) => {
                lost_turns += 1;
                bot_log.warn_lost_turn(lost_turns, fault);
                output.emit_json_if_open(&fields("turn_lost", fault))
            }
            _ => Ok(()),
        };
        if printed.is_ok() {
            printed = result;
        }
    };
    let summary = block_on(async {
        external::play(client, program, print).await.map_err(|error| seat_token.explain_error(&error))
    })?;
    printed?;
    bot_log.print_total_lost_turns(lost_turns);
    forfeit
        .map_or_else(|| check_summary(summary), |fault| Err(Failure::check_failed(format!("{} {fault}", bot_log.name))))
}

/// Plays or watches to the end, and prints what happens.
pub(super) fn run_client<G: Game>(
    client: Client<G>,
    make_bot: impl FnOnce(&MatchSetup, PlayerId) -> Option<Box<dyn Bot<G::Sim>>>,
    seat_token: &SeatTokenFile,
    context: &CommandContext,
) -> Result<(), Failure> {
    let mut printed = Ok(());
    let print = |event: &Event, _: &G::Sim| {
        seat_token.handle_event(event);
        if let Some((fields, text)) = describe(event).filter(|_| printed.is_ok()) {
            printed = context.output.emit_if_open(&fields, text);
        }
    };
    let summary =
        block_on(async { play(client, make_bot, print).await.map_err(|error| seat_token.explain_error(&error)) })?;
    printed.and_then(|()| check_summary(summary))
}

/// Fails if the match was aborted or this client desynced.
fn check_summary(summary: Summary) -> Result<(), Failure> {
    match summary.end.conclusion {
        EndStatus::Aborted(reason) => Err(Failure::check_failed(format!("the host aborted the match: {reason}"))),
        _ if summary.desyncs > 0 => Err(Failure::check_failed("our simulation desynced from the host's")),
        EndStatus::Decided(_) => Ok(()),
    }
}
