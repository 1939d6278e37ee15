//! Matches that start from a moment of another's replay.

use std::fs;
use std::path::{Path, PathBuf};

use phalanx_client::{Event, Password, SeatRequest, SeatToken};
use phalanx_host::{HostError, MatchConfig, MatchEvent, MatchSummary, SeatConfig, Takeover, TakeoverFault};
use phalanx_lockstep::testing::{Order, Tally};
use phalanx_lockstep::{
    Action, EndStatus, Game, Input, MatchEnd, Note, NoteKind, PlayerId, Simulation, StateHash, Tick, Turn,
};
use phalanx_recording::{Header, Index, Reader, Record, Rejected, ReplayFault, Seat, Writer};
use tokio::time::{Instant, sleep};

use crate::harness::{
    Harness, connect, finish, finish_in_sync, match_config, note_kinds, notes, poll_to_tick, records, seconds,
    spawn_bot, start_harness,
};

const TICKS: u32 = 2000;
const AT: u32 = 1234;

/// An offline match of three, without snapshots. Seat 0 resigns at tick 100, and the others give an order every tick.
fn source(folder: &Path, lies_at: Option<u32>) -> PathBuf {
    let setup = match_config(3, TICKS).setup;
    let mut sim = Tally::default().create(&setup).unwrap();
    let mut header = Header::new(setup);
    header.seats = ["ann", "bob", "cy"].map(|name| Seat::new(name, false)).to_vec();
    let mut writer = Writer::new(Vec::new(), &header).unwrap();
    while sim.outcome().is_none() {
        let order = |seat| Input { player: PlayerId(seat), action: Action::Command(Order::add(PlayerId(seat), 1)) };
        let resignation = (sim.tick().0 == 100).then_some(Input { player: PlayerId(0), action: Action::Resign });
        let turn = Turn { tick: sim.tick(), inputs: [order(1), order(2)].into_iter().chain(resignation).collect() };
        writer.turn(if lies_at == Some(turn.tick.0) { StateHash(0) } else { sim.hash() }, &turn).unwrap();
        sim.step(&turn);
    }
    let conclusion = EndStatus::Decided(sim.outcome().unwrap());
    writer.end(&MatchEnd::new(sim.tick(), sim.hash(), conclusion)).unwrap();
    let path = folder.join("source.phx");
    fs::write(&path, writer.get_ref()).unwrap();
    path
}

fn takeover(path: &Path, tick: Option<u32>) -> Result<Takeover, TakeoverFault> {
    Takeover::from_replay(&Tally::default(), path, tick.map(Tick)).map_err(|error| error.fault)
}

fn match_from(path: &Path, tick: u32) -> MatchConfig {
    let mut config = MatchConfig::taking_over(takeover(path, Some(tick)).unwrap());
    config.id = "m".parse().ok();
    config
}

fn turns_of(path: &Path) -> Vec<Record> {
    records(&fs::read(path).unwrap()).into_iter().filter(|record| matches!(record, Record::Turn { .. })).collect()
}

/// The tick, the match and the players of each takeover on record.
fn takeover_records(summary: &MatchSummary) -> Vec<(u32, String, String)> {
    let credit = |note: Note| match note.kind {
        NoteKind::TakenOver { from_match, from_players, .. } => Some((note.tick.0, from_match, from_players.join(" "))),
        _ => None,
    };
    notes(summary).into_iter().filter_map(credit).collect()
}

fn restored(events: &[Event]) -> Vec<u32> {
    events.iter().filter_map(|event| if let Event::Restored(tick) = event { Some(tick.0) } else { None }).collect()
}

#[tokio::test(start_paused = true)]
async fn new_players_go_on_from_the_tick_without_the_defeated_seat() {
    // With and without a snapshot that falls due there anyway, and the first and last ticks.
    for tick in [0, 1200, AT, TICKS - 1] {
        let (harness, data) = start_harness(1).await;
        let path = source(data.path(), None);
        let mut hosted = harness.host.open(match_from(&path, tick)).await.unwrap();
        let (opened, seats) = (Instant::now(), if tick == 0 { 0..3 } else { 1..3 });
        let bots: Vec<_> =
            seats.clone().map(|seat| harness.bot(seat, hosted.url(), Tally::default(), "steady")).collect();
        let (summary, events) = finish(&mut hosted).await;
        assert_eq!(opened.elapsed().as_secs(), u64::from(TICKS - tick) / 20, "only the rest is played, and at once");
        assert!(matches!(&events[0], MatchEvent::Note(note) if note.tick.0 == tick), "{events:?}");

        let mut commands = 0;
        for bot in bots {
            let (ours, events) = finish_in_sync(bot, &summary).await;
            assert!(seats.contains(&ours.player.unwrap().0));
            assert_eq!(restored(&events), Vec::from_iter((tick > 0).then_some(tick)));
            commands += ours.commands;
        }
        assert_eq!((summary.commands, commands > 0), (commands, true));
        assert!(turns_of(&summary.replay)[..tick as usize] == turns_of(&path)[..tick as usize]);
        assert_eq!(takeover_records(&summary), [(tick, String::new(), "ann bob cy".to_owned())]);
        let replay = fs::read(&summary.replay).unwrap();
        assert!(matches!(records(&replay)[0], Record::Note(_)), "no cut copy lacks the note");
        let keyframes: Vec<_> = Index::build(replay.as_slice()).unwrap().keyframes().map(|tick| tick.0).collect();
        assert!(keyframes.contains(&tick) && keyframes.windows(2).all(|pair| pair[1] - pair[0] <= 600));
    }
}

#[tokio::test(start_paused = true)]
async fn a_spectator_starts_before_the_tick_and_a_desynced_player_is_reported_and_repaired() {
    let (harness, data) = start_harness(1).await;
    let mut config = match_from(&source(data.path(), None), AT);
    config.seats[2] = SeatConfig::Bot("steady".to_owned());
    let mut hosted = harness.host.open(config).await.unwrap();
    let mut watching = harness.config(5, &hosted.spectator_url());
    watching.seat_request = SeatRequest::Spectator;
    let spectator = spawn_bot(connect(Tally::default(), watching), "none");
    sleep(seconds(1)).await;
    let player = harness.bot(0, hosted.url(), Tally { corrupt_at: Some(Tick(AT + 7)) }, "steady");

    let (summary, events) = finish(&mut hosted).await;
    let is_report = |event: &MatchEvent| matches!(event, MatchEvent::DesyncReport(it) if it.tick.0 == AT + 7 && it.finding.contains("tally.counter"));
    assert!(events.iter().any(is_report), "{events:?}");
    let ours = player.await.unwrap().1.unwrap();
    assert_eq!((ours.hash, ours.desyncs), (summary.end.hash, 1));
    assert!(restored(&finish_in_sync(spectator, &summary).await.1).iter().all(|&tick| tick + 400 < AT));
}

#[tokio::test(start_paused = true)]
async fn it_outlasts_a_restart_in_the_lobby_and_one_in_play_without_its_source() {
    let (first, data) = start_harness(1).await;
    let (path, token, password) = (source(data.path(), None), SeatToken([7; 16]), Password::new("sesame"));
    let mut config = match_from(&path, AT);
    (config.seats[1], config.password) = (SeatConfig::Reserved(token), Some(password));
    let url = first.host.open(config).await.unwrap().url().clone();
    fs::remove_file(path).unwrap();
    let mut reserved = first.config(0, &url);
    reserved.token = Some(token);
    let early = spawn_bot(connect(Tally::default(), reserved), "steady");
    sleep(seconds(2)).await;

    let second = Harness::start(&first.kill().await, data.path()).await.unwrap();
    assert!(second.bot(3, &url, Tally::default(), "steady").await.unwrap().1.is_err(), "it has no password");
    let mut open = second.config(1, &url);
    open.password = Some(password);
    let mut late = connect(Tally::default(), open);
    poll_to_tick(&mut late, AT + 100).await;
    late.submit(Order::add(PlayerId(2), 1)).unwrap();
    poll_to_tick(&mut late, AT + 120).await;

    let mut third = Harness::start(&second.kill().await, data.path()).await.unwrap();
    let mut watching = third.config(5, &third.resumed[0].spectator_url());
    (watching.seat_request, watching.password) = (SeatRequest::Spectator, Some(password));
    let spectator = spawn_bot(connect(Tally::default(), watching), "none");
    let mut again = third.config(6, &url);
    again.token = Some(late.token());
    drop(late);
    let late = spawn_bot(connect(Tally::default(), again), "none");
    let (summary, _) = finish(&mut third.resumed[0]).await;
    let (early, late) = (finish_in_sync(early, &summary).await.0, finish_in_sync(late, &summary).await.0);
    assert_eq!((late.commands, summary.commands), (1, early.commands + 1));
    assert!(restored(&finish_in_sync(spectator, &summary).await.1).iter().all(|&tick| tick + 400 < AT));
    assert_eq!((takeover_records(&summary).len(), note_kinds(&summary).contains(&NoteKind::Resumed)), (1, true));
}

#[tokio::test(start_paused = true)]
async fn a_crash_while_the_replay_prefix_is_being_written_brings_the_lobby_back() {
    let (first, data) = start_harness(1).await;
    let url = first.host.open(match_from(&source(data.path(), None), AT)).await.unwrap().url().clone();
    let (journal, manifest) = (data.path().join("replays/m.phx"), data.path().join("running/m"));
    let lobby = fs::read(&manifest).unwrap();
    let bots = first.spawn_two_bots(0, &url);
    sleep(seconds(2)).await;
    let mut network = first.kill().await;
    bots.iter().for_each(|bot| bot.abort());
    let whole = fs::read(&journal).unwrap();
    assert!(fs::read(&manifest).unwrap().len() < 1000, "the past is only kept until it is in the journal");

    for length in [0, 20, 300, whole.len() / 2] {
        fs::write(&journal, &whole[..length]).unwrap();
        fs::write(&manifest, &lobby).unwrap();
        let mut next = Harness::start(&network, data.path()).await.unwrap();
        let bots = next.spawn_two_bots(2, &url);
        let (summary, _) = finish(&mut next.resumed[0]).await;
        for bot in bots {
            assert_eq!(restored(&finish_in_sync(bot, &summary).await.1), [AT]);
        }
        network = next.kill().await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_takeover_of_a_takeover_credits_each_stretch_to_those_who_played_it() {
    let (harness, data) = start_harness(1).await;
    let play = async |name: &str, path: &Path, tick| {
        let mut config = match_from(path, tick);
        config.id = name.parse().ok();
        config.seats[1..].fill(SeatConfig::Bot("steady".to_owned()));
        finish(&mut harness.host.open(config).await.unwrap()).await.0
    };
    let middle = play("middle", &source(data.path(), None), AT).await;
    let original = |tick| (tick, String::new(), "ann bob cy".to_owned());
    let later = play("later", &middle.replay, 1500).await;
    assert_eq!(
        takeover_records(&later),
        [original(AT), (1500, "middle".to_owned(), "defeated steady steady (2)".to_owned())]
    );
    let host = Some(harness.host.fingerprint().to_string());
    assert!(matches!(&note_kinds(&later)[1], NoteKind::TakenOver { from_host, .. } if *from_host == host));
    // That host's signatures are not in the later replay, so the next takeover can't verify who played that part.
    let last = note_kinds(&play("last", &later.replay, 1600).await).into_iter().filter_map(|kind| match kind {
        NoteKind::TakenOver { from_host, .. } => Some(from_host),
        _ => None,
    });
    assert_eq!(Vec::from_iter(last), [None, None, host]);
    assert_eq!(takeover_records(&play("earlier", &middle.replay, 500).await), [original(500)]);
}

#[test]
fn the_tick_has_to_be_whole_true_and_undecided() {
    let folder = tempfile::tempdir().unwrap();
    let path = source(folder.path(), None);
    let whole = fs::read(&path).unwrap();
    assert_eq!(takeover(&path, None).unwrap().tick().0, TICKS - 1);
    assert!(matches!(takeover(&path, Some(TICKS)), Err(TakeoverFault::Decided(Tick(TICKS)))));
    assert!(matches!(takeover(&path, Some(TICKS + 1)), Err(TakeoverFault::PastTheEnd { last: Tick(TICKS), .. })));

    let (mut reader, _) = Reader::new(whole.as_slice()).unwrap();
    let after_turns: Vec<_> =
        (0..TICKS).map(|_| reader.next_record().map(|_| reader.position().offset_bytes() as usize).unwrap()).collect();
    for (turns, tick) in [(TICKS, TICKS - 1), (700, 700)] {
        fs::write(&path, &whole[..after_turns[turns as usize - 1] + 3]).unwrap();
        assert_eq!(takeover(&path, None).unwrap().tick().0, tick);
    }
    let mut damaged = whole;
    damaged[after_turns[699] + 5] ^= 1;
    fs::write(&path, damaged).unwrap();
    assert_eq!(takeover(&path, Some(700)).unwrap().tick().0, 700);
    for tick in [None, Some(701)] {
        assert!(matches!(takeover(&path, tick), Err(TakeoverFault::Damaged { last: Tick(700), .. })));
    }
    for tick in [300, AT] {
        let Err(TakeoverFault::Rejected(Rejected { fault, .. })) =
            takeover(&source(folder.path(), Some(300)), Some(tick))
        else {
            panic!("a false hash was taken over at tick {tick}");
        };
        assert!(matches!(fault, ReplayFault::Diverged { tick: Tick(300), .. }));
    }
}

#[test]
fn its_setup_and_its_defeated_seats_cannot_be_changed() {
    let folder = tempfile::tempdir().unwrap();
    let config = match_from(&source(folder.path(), None), AT);
    let refusal = |change: fn(&mut MatchConfig)| {
        let mut config = config.clone();
        change(&mut config);
        config.check(&Tally::default()).unwrap_err().to_string()
    };
    assert_eq!(refusal(|config| config.setup.seed += 1), HostError::ChangedSetup.to_string());
    assert_eq!(refusal(|config| config.seats[0] = SeatConfig::Open), "seat 0 is defeated, and can't be taken");
    assert_eq!(refusal(|config| config.seats[1] = SeatConfig::Defeated), "seat 1 is not defeated");
}
