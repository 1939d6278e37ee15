//! Records the golden replays and their results anew: `cargo run --example record-golden`.
//!
//! The matches are played offline and carry no date, so the same simulation always writes the same bytes.

mod drill;
mod siege;

use std::error::Error;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use phalanx_lockstep::{
    Action, Compressed, EndStatus, Game, Input, MatchEnd, MatchOptions, MatchSetup, PlayerId, Simulation, TeamId, Turn,
};
use phalanx_recording::{Header, Snapshot, Writer};
use phalanx_sandbox::{Sandbox, Scenario};
use phalanx_skirmish::{Skirmish, SkirmishSim};

type Result<T> = std::result::Result<T, Box<dyn Error>>;
/// Callback that returns all players' inputs for the current tick.
type InputSource = Box<dyn FnMut(&SkirmishSim) -> Vec<Input>>;

/// Ticks between snapshots, which pin the bytes of a saved state, and that it loads, on every platform.
const SNAPSHOT_INTERVAL_TICKS: u32 = 600;

fn main() -> Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("replays/golden");
    let skirmish = Skirmish::default();
    let crowd = Scenario::parse(include_str!("crowd.toml"))?;
    let script = |sim: &phalanx_sandbox::SandboxSim| crowd.turn(sim.tick()).inputs;
    let mut besiegers = bots(2);
    let siege =
        |sim: &SkirmishSim| if sim.tick().0 < siege::SCRIPTED_TICKS { siege::inputs(sim) } else { besiegers(sim) };
    let matches = [
        record(&folder.join("crowd.phx"), &Sandbox::default(), crowd.setup().clone(), script)?,
        record(&folder.join("drill.phx"), &skirmish, drill::setup()?, drill::inputs)?,
        record(&folder.join("duel.phx"), &skirmish, setup("duel", &[0, 1], 20, 7200)?, bots(2))?,
        record(&folder.join("siege.phx"), &skirmish, siege::setup()?, siege)?,
        record(&folder.join("teams.phx"), &skirmish, setup("hexagon", &[0, 1, 2, 0, 1, 2], 10, 1500)?, bots(6))?,
    ];
    let mut results = String::new();
    for RecordedMatch { path, bytes, end } in matches {
        fs::write(&path, bytes)?;
        let file = path.file_name().unwrap_or_default().display();
        let MatchEnd { ticks, hash, .. } = end;
        writeln!(
            results,
            "{file}: unsigned, so anyone could have made it; consistent over {ticks} ticks, hash {hash}; {end}"
        )?;
    }
    print!("{results}");
    Ok(fs::write(folder.join("verified.txt"), results)?)
}

fn setup(map: &str, teams: &[u8], tick_rate: u16, max_ticks: u32) -> Result<MatchSetup> {
    let options = MatchOptions::default().with_map(map).with_players(teams.len().try_into()?);
    let options = options.with_tick_rate(tick_rate).with_max_ticks(max_ticks);
    Ok(MatchSetup { teams: teams.iter().copied().map(TeamId).collect(), ..Skirmish::default().setup(&options)? })
}

/// Returns the inputs of the built-in bots, whose strategies are assigned to the seats round-robin.
fn bots(seats: u8) -> InputSource {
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

struct RecordedMatch {
    path: PathBuf,
    bytes: Vec<u8>,
    end: MatchEnd,
}

fn record<G: Game>(
    path: &Path,
    game: &G,
    setup: MatchSetup,
    mut players: impl FnMut(&G::Sim) -> Vec<Input>,
) -> Result<RecordedMatch> {
    let name = game.name();
    if game.archive().iter().any(|archived| archived.version == game.version() && archived.build != game.fingerprint())
    {
        return Err(format!(
            "this version of {name} is archived, and the simulation has changed: raise its version first"
        )
        .into());
    }
    let mut sim = game.create(&setup)?;
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes, &Header::new(setup).with_build(game.fingerprint()))?;
    let outcome = loop {
        let turn = Turn { tick: sim.tick(), inputs: players(&sim) };
        writer.turn(sim.hash(), &turn)?;
        sim.step(&turn);
        if let Some(outcome) = sim.outcome() {
            break outcome;
        }
        if sim.tick().0.is_multiple_of(SNAPSHOT_INTERVAL_TICKS) {
            writer.snapshot(&Snapshot {
                tick: sim.tick(),
                state: Compressed::new(&sim.snapshot()),
                session_state: Vec::new(),
            })?;
        }
    };
    let end = MatchEnd::new(sim.tick(), sim.hash(), EndStatus::Decided(outcome));
    writer.end(&end)?;
    Ok(RecordedMatch { path: path.to_owned(), bytes, end })
}
