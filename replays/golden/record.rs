//! Records the golden replays and their results anew: `cargo run --example record-golden`.
//!
//! The matches are played offline and carry no date, so the same simulation always writes the same bytes.

mod drill;

use std::error::Error;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use phalanx_lockstep::{
    Action, Conclusion, Game, Input, MatchEnd, MatchOptions, MatchSetup, PlayerId, Simulation, TeamId, Turn,
};
use phalanx_recording::{Header, Writer};
use phalanx_skirmish::{Skirmish, SkirmishSim};

type Result<T> = std::result::Result<T, Box<dyn Error>>;
/// What the players do at each tick.
type Players = Box<dyn FnMut(&SkirmishSim) -> Vec<Input>>;

fn main() -> Result<()> {
    let matches: [(&str, MatchSetup, Players); 3] = [
        ("drill.phx", drill::setup()?, Box::new(drill::inputs)),
        ("duel.phx", setup("duel", &[0, 1], 20, 7200)?, bots(2)),
        ("teams.phx", setup("hexagon", &[0, 1, 2, 0, 1, 2], 10, 1500)?, bots(6)),
    ];
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("replays/golden");
    let mut results = String::new();
    for (file, setup, players) in matches {
        let (replay, MatchEnd { ticks, hash, conclusion }) = record(setup, players)?;
        fs::write(folder.join(file), replay)?;
        writeln!(results, "{file}: verified {ticks} ticks, hash {hash}; {conclusion}; unsigned")?;
    }
    print!("{results}");
    Ok(fs::write(folder.join("verified.txt"), results)?)
}

fn setup(map: &str, teams: &[u8], tick_rate: u16, max_ticks: u32) -> Result<MatchSetup> {
    let (map, players) = (Some(map.to_owned()), teams.len().try_into()?);
    let options = MatchOptions { map, players, tick_rate, max_ticks: Some(max_ticks), ..MatchOptions::default() };
    Ok(MatchSetup { teams: teams.iter().copied().map(TeamId).collect(), ..Skirmish::default().setup(&options)? })
}

/// The built-in strategies, taking the seats in turn.
fn bots(seats: u8) -> Players {
    let game = Skirmish::default();
    let seated = (0..seats).map(PlayerId).zip(game.strategies().iter().cycle());
    let mut bots: Vec<_> = seated.filter_map(|(player, name)| Some((player, game.bot(name, player, 1)?))).collect();
    Box::new(move |sim| {
        let mut inputs = Vec::new();
        for (player, bot) in &mut bots {
            inputs.extend(
                bot.think(sim).into_iter().map(|bytes| Input { player: *player, action: Action::Command(bytes) }),
            );
        }
        inputs
    })
}

fn record(setup: MatchSetup, mut players: Players) -> Result<(Vec<u8>, MatchEnd)> {
    let (mut sim, mut replay) = (Skirmish::default().create(&setup)?, Vec::new());
    let mut writer = Writer::new(&mut replay, &Header::new(setup))?;
    let outcome = loop {
        let turn = Turn { tick: sim.tick(), inputs: players(&sim) };
        writer.turn(sim.hash(), &turn)?;
        sim.step(&turn);
        if let Some(outcome) = sim.outcome() {
            break outcome;
        }
    };
    let end = MatchEnd { ticks: sim.tick(), hash: sim.hash(), conclusion: Conclusion::Decided(outcome) };
    writer.end(&end)?;
    Ok((replay, end))
}
