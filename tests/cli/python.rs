//! The example bot in Python.

use std::fs;

use phalanx_lockstep::PlayerId;
use phalanx_recording::{Playback, PlaybackStep};
use phalanx_sim::Observer;
use phalanx_skirmish::Skirmish;

use crate::program::{run, start};

fn folder_with_the_example() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("bot.py"), include_str!("../../examples/bot.py")).unwrap();
    folder
}

#[test]
fn it_plays_a_match_over_quic() {
    let folder = folder_with_the_example();
    let host = start(folder.path(), "serve --json --listen 127.0.0.1:0 --once --bots 1 --speed 8 --max-ticks 1600");
    let bot = run(folder.path(), &format!("bot {} --json --exec 'python3 bot.py'", host.url())).last_event(0);
    let end = host.wait().last_event(0);
    assert_eq!((&bot["hash"], &end["ticks"]), (&end["hash"], &1600.into()));

    let replay = fs::read(folder.path().join(end["replay"].as_str().unwrap())).unwrap();
    let (mut playback, _) = Playback::new(&Skirmish::default(), replay.as_slice()).unwrap();
    while let PlaybackStep::Turn { .. } = playback.step().unwrap() {}
    let view = playback.sim().view(Observer::Player(PlayerId(bot["player"].as_u64().unwrap() as u8)));
    let me = &view.detail.players[0];
    assert!(
        me.gathered > 100 && view.units.iter().any(|unit| unit.owner == Some(me.player) && unit.kind == "barracks")
    );
}

#[test]
fn it_beats_the_monkey_from_either_side() {
    let ladder = "ladder --json --matches 2 --max-ticks 8000 --bot monkey --exec 'example=python3 bot.py'";
    let totals = run(folder_with_the_example().path(), ladder).last_event(0);
    let best = &totals["standings"][0];
    assert_eq!((&best["name"], &best["wins"], &best["lost_turns"]), (&"example".into(), &2.into(), &0.into()));
    assert_eq!(best["refused"], 0);
    assert_eq!(totals["endings"]["elimination"], 2);
}

#[test]
fn it_plays_in_a_soak_and_a_seed_repeats_its_match() {
    let folder = folder_with_the_example();
    let soak = "soak --json --net chaos --matches 2 --players 2 --max-ticks 200";
    let [first, second] =
        [(); 2].map(|()| run(folder.path(), &format!("{soak} --exec 'python3 bot.py'")).last_event(0));
    assert_eq!(first, second);
    assert_ne!(first["digest"], run(folder.path(), soak).last_event(0)["digest"]);
}

#[test]
fn a_bot_that_crashes_fails_a_soak_with_the_command_that_repeats_it() {
    let folder = tempfile::tempdir().unwrap();
    let exited = run(folder.path(), "soak --matches 1 --players 2 --exec 'python3 -c exit(3)'");
    assert_eq!(exited.status, Some(1));
    let report = format!("{exited:?}");
    assert!(report.contains("its program ended (exit status: 3)") && report.contains("--exec"), "{report}");
    run(folder.path(), "soak --exec no-such-program").assert_could_not_run(&["no-such-program"]);
    run(folder.path(), "soak --players 2 --exec a --exec b --exec c").assert_could_not_run(&["3 external bots"]);
}
