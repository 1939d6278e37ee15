//! `phalanx bot`.

use std::sync::Arc;

use indicatif::ProgressBar;
use phalanx_client::external::{self, BotEvent, BotFault, CommandLine, Program};
use phalanx_client::{Client, Event, Summary, play};
use phalanx_lockstep::{Bot, EndStatus, Game, MatchSetup, PlayerId};
use serde_json::json;

use crate::context::Context;
use crate::events::describe;
use crate::exec::{self, ExecArgs, Voice};
use crate::failure::Failure;
use crate::joining::{JoinArgs, SeatArgs};
use crate::options;
use crate::runtime::block_on;
use crate::ticket::Ticket;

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

pub(crate) fn run<G: Game>(game: G, args: Args, context: &Context) -> Result<(), Failure> {
    let (mut config, game) = (args.join.config(&args.url)?, Arc::new(game));
    let own_name = match &args.exec {
        Some(command) => exec::name_of(command),
        None => options::strategy(&*game, args.strategy.as_deref())?.to_owned(),
    };
    config.name = args.name.unwrap_or_else(|| own_name.clone());
    let ticket = args.seat.apply(&mut config)?;
    if let Some(command) = &args.exec {
        let voice = Voice { name: config.name.clone(), bar: ProgressBar::hidden() };
        let mut external = args.limits.config(command, &voice);
        external.seed = args.seed;
        // It starts first, so that a wrong command takes no seat, and so that it loads while the lobby fills.
        let program = Program::start(&*game, external)?;
        return attend_with(program, Client::connect(game, config)?, &voice, &ticket, context);
    }
    let make_bot =
        |setup: &MatchSetup, player| game.bot(&own_name, player, args.seed.unwrap_or(setup.bot_seed(player)));
    attend(Client::connect(Arc::clone(&game), config)?, make_bot, &ticket, context)
}

/// Like [`attend`], for an external bot.
fn attend_with<G: Game>(
    program: Program,
    client: Client<G>,
    voice: &Voice,
    ticket: &Ticket,
    context: &Context,
) -> Result<(), Failure> {
    let (output, mut printed, mut lost_turns, mut forfeit) = (context.output, Ok(()), 0, None);
    let print = |news: BotEvent<'_>| {
        let fields = |event, lapse: &BotFault| json!({"event": event, "tick": lapse.tick, "reason": lapse.reason});
        let result = match news {
            BotEvent::Event(event) => {
                ticket.note(event);
                describe(event).map_or(Ok(()), |(fields, text)| output.announce(&fields, text))
            }
            BotEvent::BotFault(lapse) if lapse.forfeits => {
                forfeit = Some(lapse.clone());
                output.announce(&fields("bot_forfeited", lapse), format_args!("forfeiting: {} {lapse}", voice.name))
            }
            BotEvent::BotFault(lapse) => {
                lost_turns += 1;
                voice.lost_turn(lost_turns, lapse);
                output.announce_json(&fields("turn_lost", lapse))
            }
            _ => Ok(()),
        };
        if printed.is_ok() {
            printed = result;
        }
    };
    let summary =
        block_on(async { external::play(client, program, print).await.map_err(|error| ticket.explain(&error)) })?;
    printed?;
    voice.sum_up(lost_turns);
    forfeit.map_or_else(|| judge(summary), |lapse| Err(Failure::wrong(format!("{} {lapse}", voice.name))))
}

/// Plays or watches to the end, and prints what happens.
pub(super) fn attend<G: Game>(
    client: Client<G>,
    make_bot: impl FnOnce(&MatchSetup, PlayerId) -> Option<Box<dyn Bot<G::Sim>>>,
    ticket: &Ticket,
    context: &Context,
) -> Result<(), Failure> {
    let mut printed = Ok(());
    let print = |event: &Event, _: &G::Sim| {
        ticket.note(event);
        if let Some((fields, text)) = describe(event).filter(|_| printed.is_ok()) {
            printed = context.output.announce(&fields, text);
        }
    };
    let summary = block_on(async { play(client, make_bot, print).await.map_err(|error| ticket.explain(&error)) })?;
    printed.and_then(|()| judge(summary))
}

fn judge(summary: Summary) -> Result<(), Failure> {
    match summary.end.conclusion {
        EndStatus::Aborted(reason) => Err(Failure::wrong(format!("the host aborted the match: {reason}"))),
        _ if summary.desyncs > 0 => Err(Failure::wrong("our simulation desynced from the host's")),
        EndStatus::Decided(_) => Ok(()),
    }
}
