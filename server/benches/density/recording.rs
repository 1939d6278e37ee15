//! Records a 1v1 match between bots that start with their armies.

use std::fs;
use std::path::{Path, PathBuf};

use phalanx_lockstep::{Game, MatchOptions, MatchSetup, Simulation, Turn};
use phalanx_recording::{Header, Writer};
use phalanx_sim::Observer;
use phalanx_skirmish::Skirmish;

/// A recorded match, as a replay file and in memory.
pub(crate) struct RecordedMatch {
    pub(crate) replay: PathBuf,
    /// The name of its rules file in the folder.
    pub(crate) rules: String,
    pub(crate) setup: MatchSetup,
    pub(crate) turns: Vec<Turn>,
}

impl RecordedMatch {
    /// Plays and records a match. A fifth of the units gather, and the rest are sent to fight. They have ten times
    /// their health, so that they last.
    pub(crate) fn make(folder: &Path, units: u32, seed: u64, seconds: u32) -> Self {
        let tenth = units / 10;
        let rules = format!("{units}-units.toml");
        let start = format!("worker = {tenth}\nsoldier = {}\narcher = {}", tenth * 5 / 2, tenth * 3 / 2);
        let changes = [
            ("worker = 6\nsoldier = 2", &*start),
            ("health = 120\n", "health = 1200\n"),
            ("health = 65\n", "health = 650\n"),
            ("health = 50\n", "health = 500\n"),
            ("health = 1500\n", "health = 150000\n"),
        ];
        let text =
            changes.iter().fold(include_str!("../../../shared/skirmish/rules.toml").to_owned(), |text, (old, new)| {
                assert_eq!(text.matches(old).count(), 1, "the rules say {old:?} once");
                text.replace(old, new)
            });
        fs::write(folder.join(&rules), text).expect("the rules are written");

        let game = Skirmish::default();
        let map = (units > 1000).then(|| "arena".to_owned());
        let mut options = MatchOptions::default().with_rules(folder.join(&rules)).with_seed(seed);
        options.map = map;
        let setup = game.setup(&options).expect("a valid setup");
        let mut sim = game.create(&setup).expect("a match");
        let replay = folder.join(format!("{units}-{seed}.phx"));
        let mut writer = Writer::create(&replay, &Header::new(setup.clone())).expect("a new file");
        let mut bots = phalanx_kit::BotTable::new(&game, &["rusher", "rusher"], seed).expect("built-in bots");
        let turns = Vec::from_iter((0..seconds * u32::from(setup.tick_rate)).map(|_| {
            let turn = bots.turn(&sim);
            writer.turn(sim.hash(), &turn).expect("room on the disk");
            sim.step(&turn);
            turn
        }));
        let left = sim.view(Observer::All).units.iter().filter(|unit| unit.owner.is_some()).count();
        let orders: usize = turns.iter().map(|turn| turn.inputs.len()).sum();
        println!("seed {seed}: {orders} orders in {seconds} s, and {left} of {units} units left");
        assert!(left as u32 >= units * 9 / 10, "the armies last");
        Self { replay, rules, setup, turns }
    }
}
