use std::sync::Arc;
use std::time::Duration;

use phalanx_client::{ClientError, CommandId, Event, Offline, Pace, Participant, Request, SubmitError};
use phalanx_lockstep::limits::MAX_COMMAND_BYTES;
use phalanx_lockstep::testing::{Order, Tally};
use phalanx_lockstep::{Audience, EndStatus, Game, MatchOptions, Note, NoteKind, PlayerId, Simulation, Tick, codec};
use phalanx_recording::verify;

use crate::{ME, advance, duel, poll_all};

#[test]
fn a_match_gives_a_clients_events_and_a_replay_that_verifies() {
    let mut offline = duel(Tally::default(), Pace::Stepped);
    assert_eq!(poll_all(&mut offline), [Event::Joined(ME), Event::Status, Event::Started(ME)]);
    assert_eq!(offline.submit(Order::add(ME, 5)), Ok(CommandId(0)));
    let command = offline.submit(Order::add(PlayerId(1), 5)).unwrap();
    let events = advance(&mut offline, 2);
    let [Event::Refused { command: refused, reason, .. }, steps @ ..] = &events[..] else { panic!("{events:?}") };
    assert_eq!((*refused, reason.as_str()), (command, "counter 1 is not yours"));
    assert_eq!(steps, [Event::Stepped(Tick(1)), Event::Stepped(Tick(2))]);
    assert_eq!(offline.submit_as(PlayerId(1), Vec::new()), Err(SubmitError::Spectator));

    // The bot's refusals are not ours.
    let events = advance(&mut offline, 1000);
    let [.., Event::Stepped(Tick(200)), Event::Ended(summary)] = &events[..] else { panic!("{events:?}") };
    assert_eq!((events.len(), summary.player, summary.commands, summary.refused), (199, Some(ME), 1, 1));
    assert_eq!(summary.end.conclusion.to_string(), "player 1 won on points");
    let replay = verify(&Tally::default(), offline.replay()).unwrap();
    assert_eq!(replay.end, summary.end);
    assert_eq!(
        Vec::from_iter(replay.header.seats.iter().map(|seat| (&*seat.name, seat.bot))),
        [("Zoë", false), ("cheat", true)]
    );
    assert_eq!(offline.submit(Vec::new()), Err(SubmitError::NotRunning));
    assert_eq!(advance(&mut offline, 1), []);
}

#[test]
fn commands_have_a_hosts_limits_and_a_surrender_waits_for_them() {
    let mut offline = duel(Tally::default(), Pace::Stepped);
    assert_eq!(offline.submit(vec![0; MAX_COMMAND_BYTES + 1]), Err(SubmitError::TooLarge(MAX_COMMAND_BYTES + 1)));
    let taken = (0..5000).take_while(|_| offline.submit(Order::add(ME, 1)).is_ok()).count();
    assert_eq!((taken, offline.submit(Vec::new())), (4096, Err(SubmitError::Backlog)));
    offline.request(Request::Surrender).unwrap();
    advance(&mut offline, 1);
    assert_eq!(offline.sim().counter(ME), 64);
    let note = Event::Note(Note { tick: Tick(63), player: Some(ME), kind: NoteKind::Surrendered });
    assert!(advance(&mut offline, 100).contains(&note));
    let end = verify(&Tally::default(), offline.replay()).unwrap().end;
    assert_eq!((end.ticks, offline.sim().counter(ME)), (Tick(64), 4096));
    assert_eq!(end.to_string(), "player 1 won by surrender");
}

#[test]
fn a_panic_or_an_abort_leaves_the_replay_whole() {
    let mut offline = duel(Tally::default(), Pace::Stepped);
    advance(&mut offline, 3);
    offline.submit(codec::encode(&Order::Panic)).unwrap();
    offline.advance(1);
    assert!(matches!(offline.poll(), Err(ClientError::Panicked(_))));
    assert!(matches!(offline.poll(), Err(ClientError::Stopped)));
    let end = verify(&Tally::default(), offline.replay()).unwrap().end;
    assert_eq!(
        (end.ticks, &*end.conclusion.to_string()),
        (Tick(3), "aborted: the simulation panicked: ordered to panic")
    );

    let mut offline = duel(Tally::default(), Pace::Stepped);
    advance(&mut offline, 3);
    offline.request(Request::Chat(Audience::All, "bye\u{7}".to_owned())).unwrap();
    offline.abort("left");
    assert!(
        matches!(&poll_all(&mut offline)[..], [Event::Note(note), Event::Ended(_)] if note.to_string().ends_with("\"bye\""))
    );
    assert_eq!(verify(&Tally::default(), offline.replay()).unwrap().end.conclusion, EndStatus::Aborted("left".into()));
}

#[test]
fn wrong_participants_and_speeds_get_specific_errors() {
    let start = |strategies: &[&str], pace| {
        let setup = Tally::default().setup(&MatchOptions::default()).unwrap();
        let seats = strategies.iter().map(|&strategy| Participant::Bot(strategy.into())).collect();
        Offline::new(Arc::new(Tally::default()), setup, seats, pace).map_err(|error| error.to_string())
    };
    assert_eq!(start(&["steady"], Pace::Stepped).err().unwrap(), "1 participants for 2 seats");
    let unknown = start(&["steady", "sly"], Pace::Stepped).err().unwrap();
    assert_eq!(unknown, "there is no strategy \"sly\"; there are steady, cheat");
    for speed in [0.0, -1.0, f32::NAN, f32::INFINITY] {
        assert!(start(&["steady"; 2], Pace::Clock(speed)).err().unwrap().ends_with("must be from 0.01 to 1000"));
    }
    let mut watched = start(&["steady"; 2], Pace::Stepped).unwrap();
    assert_eq!(poll_all(&mut watched), [Event::Watching, Event::Status]);
    assert_eq!(watched.request(Request::Surrender), Err(SubmitError::Spectator));
    watched.request(Request::Pause).unwrap();
    assert!(watched.status().held.is_some());
}

/// The match's tick and its fraction, as one number, after this much virtual time and a frame.
async fn after_ms(offline: &mut Offline<Tally>, ms: u64) -> f32 {
    tokio::time::advance(Duration::from_millis(ms)).await;
    poll_all(offline);
    ((offline.sim().tick().0 as f32 + offline.tick_fraction()) * 100.0).round() / 100.0
}

#[tokio::test(start_paused = true)]
async fn the_clock_follows_the_speed_and_stands_still_in_a_pause() {
    let mut offline = duel(Tally::default(), Pace::REAL_TIME);
    assert_eq!(after_ms(&mut offline, 5000).await, 0.0, "the clock starts at the first poll");
    assert_eq!(after_ms(&mut offline, 20).await, 0.4);
    assert_eq!(after_ms(&mut offline, 100).await, 2.4);

    offline.request(Request::Pause).unwrap();
    assert_eq!((after_ms(&mut offline, 3000).await, offline.status().paused_by), (2.4, Some(ME)));
    offline.request(Request::Pause).unwrap();
    assert_eq!(
        advance(&mut offline, 1),
        [Event::Denied("the match is paused already".into()), Event::Stepped(Tick(3))]
    );
    offline.request(Request::Unpause).unwrap();
    let kind = NoteKind::Unpaused { lasted_ms: 3000 };
    assert_eq!(poll_all(&mut offline), [Event::Status, Event::Note(Note { tick: Tick(3), player: Some(ME), kind })]);
    assert_eq!(after_ms(&mut offline, 10).await, 3.6);

    offline.set_pace(Pace::Clock(4.0)).unwrap();
    assert_eq!(after_ms(&mut offline, 100).await, 11.6);
    offline.set_pace(Pace::Clock(0.5)).unwrap();
    assert_eq!(after_ms(&mut offline, 100).await, 12.6);
    assert_eq!(after_ms(&mut offline, 60_000).await, 15.5, "a loop that was held up skips the time");
    offline.set_pace(Pace::Stepped).unwrap();
    assert_eq!(after_ms(&mut offline, 1000).await, 16.0);
}

#[tokio::test(start_paused = true)]
async fn a_match_that_is_slower_than_its_clock_still_lets_the_loop_draw() {
    let mut offline = duel(Tally::default(), Pace::Clock(8.0));
    poll_all(&mut offline);
    for _ in 0..5 {
        tokio::time::advance(Duration::from_millis(200)).await;
        let mut steps = 0;
        while offline.poll().unwrap().is_some() {
            tokio::time::advance(Duration::from_millis(40)).await;
            steps += 1;
        }
        assert_eq!(steps, 3);
    }
}
