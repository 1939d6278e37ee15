//! Saves a match of the tutorial's game at tick 100, or plays a saved one to its end and writes its replay.

use std::error::Error;
use std::sync::Arc;

use phalanx_client::{Offline, Pace, Participant};
use phalanx_kit::lockstep::{Archived, Game, MatchOptions, WithArchive};
use wizards::WizardsGame;

const ARCHIVE: &[Archived] = include!("../../archive/list.rs");

fn main() -> Result<(), Box<dyn Error>> {
    let game = Arc::new(WithArchive::new(WizardsGame::default(), ARCHIVE));
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match &arguments[..] {
        [task, save] if task == "create" => {
            let setup = game.setup(&MatchOptions::default().with_max_ticks(300))?;
            let mut offline = Offline::new(game, setup, vec![Participant::Bot("pilgrim".into()); 2], Pace::Stepped)?;
            offline.advance(100);
            while offline.poll()?.is_some() {}
            Ok(offline.save(save)?)
        }
        [task, save, replay] if task == "continue" => {
            let mut offline = Offline::load(game, save, Pace::Stepped).map_err(|error| error.to_string())?;
            offline.advance(300);
            while offline.poll()?.is_some() {}
            Ok(std::fs::write(replay, offline.replay())?)
        }
        _ => Err("usage: saves create SAVE, or saves continue SAVE REPLAY".into()),
    }
}
