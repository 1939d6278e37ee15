//! A hosted match beside an offline one, since both drive the same match core.

use std::sync::Arc;

use phalanx_client::{Event, Offline, Pace, Participant};
use phalanx_host::SeatConfig;
use phalanx_lockstep::testing::{Order, Tally};
use phalanx_lockstep::{PlayerId, Turn};
use phalanx_protocol::Request;
use phalanx_recording::Record;

use crate::harness::{finish, match_config, poll_to_tick, records, seconds, start_harness};

const HUMAN: PlayerId = PlayerId(1);

fn sealed_turns(replay: &[u8]) -> Vec<Turn> {
    let turn = |record| if let Record::Turn { turn, .. } = record { Some(turn) } else { None };
    records(replay).into_iter().filter_map(turn).collect()
}

fn has_input_of_human(turn: &Turn) -> bool {
    turn.inputs.iter().any(|input| input.player == HUMAN)
}

#[tokio::test(start_paused = true)]
async fn a_hosted_and_an_offline_match_seal_the_same_commands_into_the_same_turns() {
    // More than a seat's share of one turn.
    let burst = || (0..100).map(|amount| Order::add(HUMAN, amount));
    let (harness, _data) = start_harness(1).await;
    let mut config = match_config(4, 200);
    let bot = |strategy: &str| SeatConfig::Bot(strategy.into());
    config.seats = vec![bot("steady"), SeatConfig::Open, bot("cheat"), bot("steady")];
    let setup = config.setup.clone();
    let mut hosted = harness.host.open(config).await.unwrap();

    // During a pause the whole burst reaches the host between two turns, as it does offline.
    let mut client = harness.client(1, hosted.url(), Tally::default());
    poll_to_tick(&mut client, 20).await;
    client.request(Request::Pause).unwrap();
    tokio::time::sleep(seconds(1)).await;
    for command in burst() {
        client.submit(command).unwrap();
    }
    tokio::time::sleep(seconds(1)).await;
    client.request(Request::Unpause).unwrap();
    while !matches!(client.next_event().await.unwrap(), Event::Ended(_)) {}
    let (summary, _) = finish(&mut hosted).await;
    let hosted_turns = sealed_turns(&std::fs::read(&summary.replay).unwrap());

    let bot = |strategy: &str| Participant::Bot(strategy.into());
    let seats = vec![bot("steady"), Participant::Local("Ada".into()), bot("cheat"), bot("steady")];
    let mut offline = Offline::new(Arc::new(Tally::default()), setup, seats, Pace::Stepped).unwrap();
    offline.advance(hosted_turns.iter().position(has_input_of_human).unwrap() as u32);
    while offline.poll().unwrap().is_some() {}
    for command in burst() {
        offline.submit(command).unwrap();
    }
    offline.advance(200);
    while offline.poll().unwrap().is_some() {}

    assert_eq!(sealed_turns(offline.replay()), hosted_turns);
    assert_eq!(offline.end(), Some(&summary.end));
    assert!(hosted_turns.iter().filter(|turn| has_input_of_human(turn)).count() > 1, "the burst was split");
    let is_rotated = |turn: &Turn| !turn.inputs.is_sorted_by_key(|input| input.player);
    assert!(hosted_turns.iter().any(is_rotated), "seat 0 does not always go first");
}
