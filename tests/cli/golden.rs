//! The golden replays, which pin the simulation.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, iter};

use phalanx_lockstep::{Action, Game, PlayerId, Simulation, Tick, codec};
use phalanx_recording::{Index, Playback, PlaybackStep, Reader, Record, Writer};
use phalanx_sandbox::{Sandbox, positions};
use phalanx_scene::{CellRect, DebugState, Overlay, Viewpoint};
use phalanx_sim::{Navigation, Observer, sync_test};
use phalanx_skirmish::{Command, Skirmish, SkirmishSim};

use crate::program::run;

const HINT: &str = "if the simulation was meant to change, raise its version as replays/golden/README.md says";

pub(crate) fn folder() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/replays/golden"))
}

#[test]
fn every_replay_verifies_to_its_pinned_hash() {
    let names = fs::read_dir(folder()).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let replays: BTreeSet<String> = names.filter(|name| name.ends_with(".phx")).collect();
    let verified = run(folder(), &format!("verify {}", Vec::from_iter(replays).join(" ")));
    let pinned = fs::read_to_string(folder().join("verified.txt")).unwrap();
    assert_eq!(verified.lines, Vec::from_iter(pinned.lines()), "{HINT}");
    assert_eq!(verified.status, Some(0), "{verified:?}");
}

#[test]
fn verify_searches_a_folder_and_checks_offline_replays_in_segments() {
    let scratch = tempfile::tempdir().unwrap();
    run(scratch.path(), "ladder --json --matches 2 --bot rusher --bot turtle --max-ticks 1300 --out all/new")
        .last_event(0);
    fs::write(scratch.path().join("all/notes.txt"), "no replay").unwrap();
    let [one, three] = [1, 3].map(|jobs| run(scratch.path(), &format!("verify all --jobs {jobs}")));
    assert_eq!((one.status, one.lines.len(), &one.lines), (Some(0), 2, &three.lines));
    let replay = fs::read(scratch.path().join(one.lines[0].split_once(':').unwrap().0)).unwrap();
    assert!(Index::build(replay.as_slice()).unwrap().keyframes().eq([0, 600, 1200].map(Tick)));
}

#[test]
fn the_drill_has_every_command_refusals_and_a_resignation() {
    let replay = fs::read(folder().join("drill.phx")).unwrap();
    let (mut playback, _) = Playback::new(&Skirmish::default(), replay.as_slice()).expect(HINT);
    let (mut applied, mut refused, mut resigned) = (BTreeSet::new(), 0, 0);
    while let PlaybackStep::Turn { turn, refusals, .. } = playback.step().expect(HINT) {
        for (at, input) in turn.inputs.iter().enumerate() {
            match &input.action {
                _ if refusals.iter().any(|refusal| refusal.input == at) => refused += 1,
                Action::Command(bytes) | Action::BotCommand(bytes) => _ = applied.insert(bytes[0]),
                Action::Resign => resigned += 1,
            }
        }
    }
    // A command's first byte is its kind. Asking the decoder for them makes a new kind fail here until it is drilled.
    let decodes = |kind, zeros| codec::decode::<Command, 1024>(&[vec![kind], vec![0; zeros]].concat()).is_ok();
    let kinds: BTreeSet<u8> = (0..128).filter(|&kind| (0..64).any(|zeros| decodes(kind, zeros))).collect();
    assert_eq!((applied, refused, resigned), (kinds, 11, 1));
}

#[test]
fn the_siege_has_every_kind_of_link_and_of_path_and_trails() {
    let (game, replay) = (Skirmish::default(), fs::read(folder().join("siege.phx")).unwrap());
    let (mut playback, _) = Playback::new(&game, replay.as_slice()).expect(HINT);
    let (window, overlays) =
        (CellRect { x: 0, y: 0, width: 999, height: 999 }, vec![Overlay::Links, Overlay::Routes, Overlay::Costs]);
    let (viewpoint, mut narrator) = (Viewpoint::default().with_overlays(window, overlays), game.narrator().unwrap());
    let mut seen = BTreeSet::new();
    while let PlaybackStep::Turn { turn, .. } = playback.step().expect(HINT) {
        if turn.tick.0 % 8 != 0 {
            continue;
        }
        let (marks, links) =
            (narrator.scene(playback.sim(), &viewpoint).marks, playback.sim().world().resource::<Navigation>().links());
        let of = |overlay| marks.iter().filter(move |mark| mark.overlay == overlay).map(|mark| mark.weight);
        seen.extend(of(Overlay::Links).zip(links).filter(|(inside, _)| *inside > 0).map(|(_, link)| link.kind.name()));
        seen.extend(of(Overlay::Routes).map(|weight| ["shared", "exact", "rounded", "guessed"][weight as usize]));
        seen.extend(of(Overlay::Costs).map(|_| "trail"));
    }
    let all = ["bridge", "drop", "exact", "gate", "guessed", "rounded", "shared", "teleporter", "trail", "tunnel"];
    assert_eq!(Vec::from_iter(seen), all);
}

#[test]
fn the_golden_replays_have_building_fog_that_lifts_and_a_crowd() {
    let replay = fs::read(folder().join("drill.phx")).unwrap();
    let (mut playback, _) = Playback::new(&Skirmish::default(), replay.as_slice()).expect(HINT);
    let count = |sim: &SkirmishSim, observer, kind: &str| {
        sim.view(observer).units.iter().filter(|unit| unit.owner == Some(PlayerId(1)) && unit.kind == kind).count()
    };
    let counts = |sim: &SkirmishSim| {
        [count(sim, Observer::All, "tower"), count(sim, Observer::Player(PlayerId(2)), "soldier").min(1)]
    };
    let (first, mut most) = (counts(playback.sim()), [0; 2]);
    while let PlaybackStep::Turn { .. } = playback.step().expect(HINT) {
        most = [0, 1].map(|which| most[which].max(counts(playback.sim())[which]));
    }
    assert_eq!((first, most), ([0, 0], [1, 1]));

    let replay = fs::read(folder().join("crowd.phx")).unwrap();
    let (playback, _) = Playback::new(&Sandbox::default(), replay.as_slice()).expect(HINT);
    assert!(positions(playback.sim()).len() > 1000);
}

#[test]
fn a_twin_restored_at_every_tick_of_the_drill_matches() {
    let replay = fs::read(folder().join("drill.phx")).unwrap();
    let (mut reader, header) = Reader::new(replay.as_slice()).unwrap();
    let mut records = iter::from_fn(|| reader.next_record().unwrap()).filter(|it| !matches!(it, Record::Snapshot(_)));
    let sim = sync_test(&Skirmish::default(), &header.setup, |_| match records.next() {
        Some(Record::Turn { turn, .. }) => turn,
        other => panic!("{other:?} in place of a turn: {HINT}"),
    });
    let hash = sim.unwrap().hash();
    assert!(matches!(records.next(), Some(Record::End(end)) if end.hash == hash), "{HINT}");
}

#[test]
fn verify_names_the_first_tick_after_an_order_that_was_taken_out() {
    let replay = fs::read(folder().join("drill.phx")).unwrap();
    let (mut reader, header) = Reader::new(replay.as_slice()).unwrap();
    let (scratch, mut forged) = (tempfile::tempdir().unwrap(), Vec::new());
    // Written anew, so that the chain holds and only simulating can tell.
    let mut writer = Writer::new(&mut forged, &header).unwrap();
    while let Some(Record::Turn { hash, mut turn }) = reader.next_record().unwrap() {
        if turn.tick == Tick(150) {
            turn.inputs.remove(0);
        }
        writer.turn(hash, &turn).unwrap();
    }
    fs::write(scratch.path().join("forged.phx"), forged).unwrap();
    let rejected = run(scratch.path(), "verify --json forged.phx").last_event(1);
    assert_eq!(rejected["tick"], 151, "{rejected}: {HINT}");
}

#[test]
fn a_players_scene_has_nothing_from_the_fog_and_looking_changes_no_hash() {
    let (game, replay) = (Skirmish::default(), fs::read(folder().join("teams.phx")).unwrap());
    let (mut playback, _) = Playback::new(&game, replay.as_slice()).expect(HINT);
    let (mut theirs, mut hidden) = (game.narrator().unwrap(), [0; 3]);
    let mut of_each_team = [0, 1, 2].map(|player| (player, game.narrator().unwrap()));
    let overlays = vec![Overlay::Routes, Overlay::Fields, Overlay::Clusters, Overlay::Slots, Overlay::Congestion];
    let everything = Viewpoint::default().with_overlays(CellRect { x: 0, y: 0, width: 999, height: 999 }, overlays);
    for tick in (1000..1500).step_by(5) {
        playback.advance_to(Tick(tick)).expect(HINT);
        let sim = playback.sim();
        let all = theirs.scene(sim, &everything);
        for (player, ours) in &mut of_each_team {
            let (seen, view) =
                (ours.scene(sim, &Viewpoint::of(*player)), sim.view(Observer::Player(PlayerId(*player))));
            let in_sight =
                seen.figures.iter().filter(|figure| figure.mood != DebugState::Remembered).map(|figure| figure.id);
            assert!(in_sight.eq(view.units.iter().map(|unit| unit.id.0)) && seen.missiles.len() == view.missiles.len());
            hidden[0] += all.figures.len().saturating_sub(seen.figures.len());
            hidden[1] += all.missiles.len() - seen.missiles.len();
            hidden[2] += all.events.iter().filter(|event| tick > 1000 && !seen.events.contains(event)).count();
        }
    }
    assert!(hidden.iter().all(|&count| count > 0), "{hidden:?}");
}
