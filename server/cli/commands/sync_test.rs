//! `phalanx sync-test`.

use std::num::NonZeroU32;
use std::path::PathBuf;

use phalanx_lockstep::{
    Action, Game, Input, MatchHistory, PlayerId, Simulation, Turn, TwinCheck, TwinError, catch_panic,
};
use serde_json::json;

use crate::context::CommandContext;
use crate::failure::Failure;
use crate::options::{self, MatchArgs};
use crate::output::add_fields;
use crate::progress;
use crate::recorded_match::RecordedMatch;

/// Play a match beside a twin that is restored from snapshots, and name the first system that makes them differ
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Take the turns of this replay [default: the game's bots play a new match]
    #[arg(conflicts_with_all = ["players", "seed", "map", "rules", "max_ticks", "tick_rate"])]
    replay: Option<PathBuf>,

    /// Restore a new twin every N ticks
    #[arg(long, value_name = "N", default_value = "10")]
    every: NonZeroU32,

    /// The number of seats, which take the game's strategies in turn
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = options::players())]
    players: u8,

    /// The match's seed
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,

    #[command(flatten)]
    game: MatchArgs,
}

/// The source of a match's turns. It gives `None` when it has no more.
type TurnSource<'a, S> = Box<dyn FnMut(&S) -> Option<Turn> + 'a>;

pub(crate) fn run<G: Game>(game: &G, args: &Args, context: &CommandContext) -> Result<(), Failure> {
    let (start, mut next_turn): (_, TurnSource<G::Sim>) = match &args.replay {
        // Its hashes are not compared, since a replay of a desync may not be reproduced.
        Some(path) => {
            let mut history = RecordedMatch::read(game, path)?.history;
            let mut turns = std::mem::take(&mut history.turns).into_iter();
            (history, Box::new(move |_| turns.next()))
        }
        None => {
            options::strategy(game, None)?;
            let history = MatchHistory::new(game.setup(&args.game.options(args.players, args.seed))?);
            let bots = bot_turns(game, &history);
            (history, bots)
        }
    };
    let mut original = catch_panic(|| start.start(game))??;
    let bar = progress::bar(start.setup.max_ticks.into(), "{pos}/{len} ticks");
    let mut check = TwinCheck::new(game, start);
    let (mut ticks, mut restores) = (0u32, 0u32);
    let checked = catch_panic(|| {
        while let Some(turn) = original.outcome().is_none().then(|| next_turn(&original)).flatten() {
            if ticks.is_multiple_of(args.every.get()) {
                check.restore(&original)?;
                restores += 1;
            }
            original.step(&turn);
            check.step(turn, &original)?;
            ticks += 1;
            bar.set_position(original.tick().0.into());
        }
        Ok(())
    });
    bar.finish_and_clear();
    match checked.map_err(Failure::check_failed)? {
        Ok(()) => context.output.emit(
            &json!({"event": "in_sync", "ticks": ticks, "restores": restores, "hash": original.hash()}),
            format_args!("{restores} twins stayed in sync over {ticks} ticks; hash {}", original.hash()),
        ),
        Err(TwinError::Diverged(divergence)) => {
            let mut fields = json!({"event": "diverged"});
            add_fields(&mut fields, &divergence);
            context.output.emit_json_if_open(&fields)?;
            Err(Failure::check_failed(divergence))
        }
        Err(error) => Err(Failure::check_failed(error)),
    }
}

fn bot_turns<'a, G: Game>(game: &G, history: &MatchHistory) -> TurnSource<'a, G::Sim> {
    let setup = &history.setup;
    let seats = (0..setup.players() as u8).map(PlayerId).zip(game.strategies().iter().cycle());
    let mut bots: Vec<_> =
        seats.filter_map(|(player, name)| Some((player, game.bot(name, player, setup.bot_seed(player))?))).collect();
    Box::new(move |sim| {
        let mut turn = Turn::empty(sim.tick());
        for (player, bot) in bots.iter_mut().filter(|(player, _)| !sim.is_defeated(*player)) {
            let commands = bot.think(sim).into_iter();
            turn.inputs.extend(commands.map(|bytes| Input { player: *player, action: Action::Command(bytes) }));
        }
        Some(turn)
    })
}
