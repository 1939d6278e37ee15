//! What a client knows of the lobby and of its connection.

use std::time::Duration;

use phalanx_client::{Client, Event, SeatRequest};
use phalanx_host::SeatConfig;
use phalanx_lockstep::testing::Tally;
use phalanx_soak::LinkConditions;
use tokio::time::{Instant, sleep};

use crate::harness::{connect, match_config, poll_to_tick, seconds, start_harness};

/// The names of those who are connected, at each status that is waiting to be polled.
fn lobbies(client: &mut Client<Tally>) -> Vec<String> {
    let mut lobbies = Vec::new();
    while let Some(event) = client.poll().unwrap() {
        let names = client.status().seats.iter().map(|seat| if seat.connected { seat.name.as_str() } else { "-" });
        lobbies.extend((event == Event::Status).then(|| names.collect::<Vec<_>>().join(" ")));
    }
    lobbies
}

/// The next event that is about the connection, and how many whole seconds it took.
async fn next_change(client: &mut Client<Tally>) -> (Event, u64) {
    let start = Instant::now();
    loop {
        if let event @ (Event::Disconnected | Event::Reconnected | Event::Ended(_)) = client.next_event().await.unwrap()
        {
            return (event, start.elapsed().as_secs());
        }
    }
}

#[tokio::test(start_paused = true)]
async fn players_and_spectators_see_seats_being_taken_and_left() {
    let (harness, _data) = start_harness(1).await;
    let hosted = harness.host.open(match_config(3, 100)).await.unwrap();
    let join = async |number, name: &str, seat_request| {
        let mut config = harness.config(number, hosted.url());
        (config.name, config.seat_request) = (name.to_owned(), seat_request);
        let client = connect(Tally::default(), config);
        sleep(seconds(1)).await;
        client
    };
    let mut early = join(0, "", SeatRequest::Spectator).await;
    let mut ann = join(1, "ann", SeatRequest::Any).await;
    let bob = join(2, "bob", SeatRequest::Any).await;
    let mut late = join(3, "", SeatRequest::Spectator).await;
    drop(bob);
    sleep(seconds(1)).await;
    let _cy = join(4, "cy", SeatRequest::Any).await;
    harness.network.unplug_client(4);
    sleep(seconds(11)).await;

    let all = ["- - -", "ann - -", "ann bob -", "ann - -", "ann cy -", "ann - -"];
    assert_eq!(lobbies(&mut early), all);
    assert_eq!(lobbies(&mut ann), all[1..]);
    assert_eq!(lobbies(&mut late), all[2..]);
}

#[tokio::test(start_paused = true)]
async fn a_frozen_or_killed_host_is_noticed_in_three_seconds_in_the_lobby_and_in_the_match() {
    for (seat_request, running) in
        [(SeatRequest::Any, false), (SeatRequest::Any, true), (SeatRequest::Spectator, false)]
    {
        let (harness, _data) = start_harness(1).await;
        let mut config = match_config(2, 20_000);
        config.seats[1] = if running { SeatConfig::Bot(String::new()) } else { SeatConfig::Open };
        let hosted = harness.host.open(config).await.unwrap();
        let mut config = harness.config(0, hosted.url());
        config.seat_request = seat_request;
        let mut client = connect(Tally::default(), config);
        let quiet = tokio::time::timeout(seconds(30), next_change(&mut client)).await;
        assert!(quiet.is_err(), "a host with nothing to say is not a lost one: {quiet:?}");

        // The connection outlasts the first freeze, and not the second.
        for frozen_s in [6, 15] {
            harness.network.stall_host(seconds(frozen_s));
            let start = Instant::now();
            assert!(matches!(next_change(&mut client).await, (Event::Disconnected, 3)));
            assert_eq!(client.round_trip(), None);
            assert_eq!(next_change(&mut client).await.0, Event::Reconnected);
            assert_eq!((start.elapsed().as_secs(), client.round_trip().is_some()), (frozen_s, true));
            assert!(tokio::time::timeout(seconds(5), next_change(&mut client)).await.is_err());
        }
        harness.network.unplug_host();
        assert!(matches!(next_change(&mut client).await, (Event::Disconnected, 3)));
        assert!(tokio::time::timeout(seconds(30), next_change(&mut client)).await.is_err(), "it is told once");
    }
}

#[tokio::test(start_paused = true)]
async fn the_round_trip_follows_the_link_while_there_is_a_connection() {
    let (harness, _data) = start_harness(1).await;
    let mut config = match_config(2, 300);
    config.seats[1] = SeatConfig::Bot(String::new());
    let hosted = harness.host.open(config).await.unwrap();
    let mut client = harness.client(0, hosted.url(), Tally::default());
    assert_eq!(client.round_trip(), None);
    for (tick, one_way_ms) in [(100, 20), (200, 75)] {
        harness
            .network
            .set_conditions(0, LinkConditions { delay: Duration::from_millis(one_way_ms), ..LinkConditions::PERFECT });
        poll_to_tick(&mut client, tick).await;
        let measured_ms = client.round_trip().unwrap().as_millis() as u64;
        assert!(measured_ms.abs_diff(2 * one_way_ms) <= 5, "{measured_ms}");
    }
    assert!(matches!(next_change(&mut client).await.0, Event::Ended(_)));
    assert_eq!((client.round_trip(), client.take_replay()), (None, None));
}
