//! Saving and loading the built-in game.

use std::fs;
use std::sync::Arc;

use phalanx_client::{Offline, Pace, Participant};
use phalanx_lockstep::{Game, MatchOptions};
use phalanx_skirmish::Skirmish;

use crate::program::run;

fn advance(offline: &mut Offline<Skirmish>, ticks: u32) {
    offline.advance(ticks);
    while offline.poll().unwrap().is_some() {}
}

#[test]
fn a_loaded_skirmish_goes_on_with_the_same_hashes_and_its_replay_verifies() {
    let (folder, game) = (tempfile::tempdir().unwrap(), Arc::new(Skirmish::default()));
    let seats: Vec<_> = game.strategies().iter().map(|&strategy| Participant::Bot(strategy.to_owned())).collect();
    let options = MatchOptions::default().with_players(seats.len() as u8).with_max_ticks(900);
    let new = || Offline::new(Arc::clone(&game), game.setup(&options).unwrap(), seats.clone(), Pace::Stepped).unwrap();
    let (mut saved, mut never_saved) = (new(), new());
    advance(&mut never_saved, 900);
    advance(&mut saved, 333);
    saved.save(folder.path().join("save")).unwrap();
    let mut loaded = Offline::load(game, folder.path().join("save"), Pace::Stepped).unwrap();
    advance(&mut saved, 900);
    advance(&mut loaded, 900);
    assert!(loaded.replay() == saved.replay());
    assert_eq!(loaded.hash(), never_saved.hash(), "saving made the bots forget something");

    fs::write(folder.path().join("replay.phx"), loaded.replay()).unwrap();
    assert_eq!(run(folder.path(), "verify replay.phx --json").last_event(0)["hash"], saved.hash().to_string());
}
