//! Clients that fetch the replay after the end.

use std::fs::{self, File};
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use phalanx_client::{Client, ClientConfig, Event, ReplayError, SeatRequest, TransferError};
use phalanx_host::{Host, HostConfig, HostedMatch, JoinUrl, MatchSummary, SeatConfig};
use phalanx_lockstep::testing::{Order, Tally};
use phalanx_lockstep::{MatchEnd, PlayerId, StateHash, codec};
use phalanx_protocol::limits::MAX_SENT_REPLAY_BYTES;
use phalanx_recording::{Header, Reader, Record, Signer, Writer};
use phalanx_soak::LinkConditions;
use tempfile::TempDir;
use tokio::time::{Instant, sleep};

use crate::harness::{
    Harness, connect, connect_raw, finish, hello, match_config, poll_to_tick, records, seconds, start_harness,
};

const LOSSY: LinkConditions = LinkConditions {
    delay: Duration::from_millis(80),
    jitter: Duration::from_millis(20),
    loss_percent: 10,
    duplicate_percent: 5,
};

fn fetcher(harness: &Harness, number: u8, url: &JoinUrl, seat_request: SeatRequest) -> Client<Tally> {
    let mut config = harness.config(number, url);
    (config.fetch_replay, config.seat_request) = (true, seat_request);
    connect(Tally::default(), config)
}

async fn poll_to_end(client: &mut Client<Tally>) {
    while !matches!(client.next_event().await.unwrap(), Event::Ended(_)) {}
}

/// Waits for the result, without polling the client.
async fn replay(client: &mut Client<Tally>) -> Result<Vec<u8>, ReplayError> {
    for _ in 0..6000 {
        if let Some(result) = client.take_replay() {
            assert_eq!(client.take_replay(), None, "it is given once");
            return result;
        }
        sleep(Duration::from_millis(100)).await;
    }
    panic!("no result in ten minutes");
}

async fn closed(hosted: &mut HostedMatch) {
    while hosted.next_event().await.is_some() {}
}

/// A match against a bot that the host has just ended, and whose player has not been polled to the end.
struct EndedMatch {
    harness: Harness,
    data: TempDir,
    hosted: HostedMatch,
    summary: MatchSummary,
    player: Client<Tally>,
}

/// Plays a match to its end. The replay has at least `size` times 100 kB.
async fn ended_match(size: u32) -> EndedMatch {
    let (harness, data) = start_harness(1).await;
    let mut config = match_config(2, 40 * size + 100);
    config.seats[1] = SeatConfig::Bot(String::new());
    let mut hosted = harness.host.open(config).await.unwrap();
    let mut player = fetcher(&harness, 0, hosted.url(), SeatRequest::Any);
    for step in 1..=size {
        poll_to_tick(&mut player, 40 * step).await;
        let order = Order::Add { counter: PlayerId(0), amount: 1, padding: vec![step as u8; 100_000] };
        player.submit(codec::encode(&order)).unwrap();
    }
    let (summary, _) = finish(&mut hosted).await;
    EndedMatch { harness, data, hosted, summary, player }
}

#[tokio::test(start_paused = true)]
async fn a_player_and_a_late_spectator_get_the_whole_replay_through_loss_and_only_after_the_end() {
    for seed in 0..3 {
        let (harness, _data) = start_harness(seed).await;
        let mut config = match_config(2, 2000);
        config.seats[1] = SeatConfig::Bot(String::new());
        let mut hosted = harness.host.open(config).await.unwrap();
        let url = hosted.url().clone();
        (0..2).for_each(|number| harness.network.set_conditions(number, LOSSY));
        let follow = async |number, seat_request, delay_s| {
            sleep(seconds(delay_s)).await;
            let (mut client, mut jumped) = (fetcher(&harness, number, &url, seat_request), false);
            loop {
                match client.next_event().await.unwrap() {
                    Event::Restored(_) => jumped = true,
                    Event::Ended(_) => return (replay(&mut client).await.unwrap(), jumped),
                    _ => assert_eq!(client.take_replay(), None),
                }
            }
        };
        let (task, watched, (summary, _)) =
            tokio::join!(follow(0, SeatRequest::Any, 0), follow(1, SeatRequest::Spectator, 95), finish(&mut hosted));
        let file = fs::read(summary.replay).unwrap();
        assert!(task == (file.clone(), false) && watched == (file, true));
        closed(&mut hosted).await;
    }
}

#[tokio::test]
async fn it_also_works_on_real_sockets_and_threads() {
    let (game, data) = (Arc::new(Tally::default()), tempfile::tempdir().unwrap());
    let config = HostConfig::new((Ipv4Addr::LOCALHOST, 0).into(), data.path());
    let (host, _) = Host::start(Arc::clone(&game), config).await.unwrap();
    let mut config = match_config(2, 5);
    config.seats[1] = SeatConfig::Bot(String::new());
    let mut hosted = host.open(config).await.unwrap();
    let mut config = ClientConfig::new(hosted.url().clone());
    config.fetch_replay = true;
    let mut client = Client::connect(game, config).unwrap();
    poll_to_end(&mut client).await;
    // As `serve --once` does.
    let (summary, _) = finish(&mut hosted).await;
    closed(&mut hosted).await;
    host.shut_down().await;
    assert!(replay(&mut client).await.unwrap() == fs::read(summary.replay).unwrap());
}

#[tokio::test(start_paused = true)]
async fn a_slow_link_gets_minutes_and_holds_up_neither_its_own_end_nor_another_client() {
    let EndedMatch { harness, mut hosted, summary, mut player, data: _data } = ended_match(20).await;
    let (file, start) = (fs::read(summary.replay).unwrap(), Instant::now());
    harness.network.set_conditions(0, LOSSY);
    poll_to_end(&mut player).await;
    let mut config = harness.config(1, hosted.url());
    // With a jitter buffer, a spectator would watch the last 30 s at the match's pace.
    (config.fetch_replay, config.seat_request, config.jitter_buffer) = (true, SeatRequest::Spectator, false);
    let mut quick = connect(Tally::default(), config);
    poll_to_end(&mut quick).await;
    assert!(replay(&mut quick).await.unwrap() == file);
    assert!(start.elapsed() < seconds(5) && player.take_replay().is_none());

    assert!(replay(&mut player).await.unwrap() == file);
    let took = start.elapsed();
    assert!(took > seconds(75), "the link has to be slow enough to need the time that it earns: {took:?}");
    closed(&mut hosted).await;
    assert!(start.elapsed() <= took + seconds(10));
}

#[tokio::test(start_paused = true)]
async fn a_reader_that_stalls_is_dropped_after_a_minute_and_is_sent_no_more_than_its_window() {
    // One that fits the reader's window, and one that doesn't.
    for size_bytes in [1 << 20, MAX_SENT_REPLAY_BYTES] {
        let EndedMatch { harness, mut hosted, summary, player, data: _data } = ended_match(0).await;
        drop(player);
        File::options().write(true).open(summary.replay).unwrap().set_len(size_bytes).unwrap();
        let (url, start) = (hosted.url(), Instant::now());
        let (connection, mut send, _unread) =
            connect_raw(&harness, 9, url, &hello(9, url, SeatRequest::Spectator)).await;
        sleep(seconds(1)).await;
        // `WantReplay` and `Finished`.
        send.write_all(&[1, 0, 0, 0, 6, 1, 0, 0, 0, 3]).await.unwrap();
        closed(&mut hosted).await;
        assert_eq!(start.elapsed().as_secs(), 61);
        assert!(connection.closed().await.to_string().contains("the replay is being read too slowly"));
        assert!((1 << 20..5 << 20).contains(&harness.network.traffic(9).down_bytes));
    }
}

#[tokio::test(start_paused = true)]
async fn a_replay_over_the_limit_or_missing_is_an_error_and_keeps_no_match_open() {
    for size_bytes in [Some(MAX_SENT_REPLAY_BYTES + 1), None] {
        let EndedMatch { harness, mut hosted, summary, mut player, data: _data } = ended_match(0).await;
        match size_bytes {
            Some(size_bytes) => File::options().write(true).open(summary.replay).unwrap().set_len(size_bytes).unwrap(),
            None => fs::remove_file(summary.replay).unwrap(),
        }
        let start = Instant::now();
        poll_to_end(&mut player).await;
        let error = size_bytes.map_or(TransferError::Unavailable, TransferError::TooLarge);
        assert_eq!(replay(&mut player).await, Err(error.into()));
        closed(&mut hosted).await;
        assert!(start.elapsed() < seconds(1) && harness.network.traffic(0).down_bytes < 50_000);
    }
}

#[tokio::test(start_paused = true)]
async fn a_host_that_dies_before_or_during_the_transfer_is_an_error() {
    for during in [false, true] {
        let EndedMatch { harness, mut player, data: _data, .. } = ended_match(10).await;
        harness.network.set_conditions(0, LOSSY);
        if during {
            poll_to_end(&mut player).await;
        }
        sleep(seconds(3)).await;
        harness.kill().await;
        let (start, error) = (Instant::now(), replay(&mut player).await.unwrap_err());
        match error {
            ReplayError::Transfer(TransferError::Cut { .. }) if during => {}
            ReplayError::Transfer(TransferError::NotSent) if !during => poll_to_end(&mut player).await,
            _ => panic!("{error}"),
        }
        assert!(start.elapsed() < seconds(12));
    }
}

#[tokio::test(start_paused = true)]
async fn a_client_that_never_reaches_the_host_gets_an_error() {
    let (harness, _data) = start_harness(1).await;
    let hosted = harness.open("m", 20).await.unwrap();
    harness.network.unplug_host();
    let mut client = fetcher(&harness, 0, hosted.url(), SeatRequest::Any);
    assert_eq!(replay(&mut client).await, Err(TransferError::NotSent.into()));
}

/// Returns the replay with a change applied, and with a valid hash chain and signatures.
fn rewritten(replay: &[u8], signer: Signer, change: fn(&mut Header, &mut MatchEnd)) -> Vec<u8> {
    let (mut header, mut records) = (Reader::new(replay).unwrap().1, records(replay));
    let Some(Record::End(mut end)) = records.pop() else { panic!("no end") };
    header.host_key = signer.public_key();
    change(&mut header, &mut end);
    let mut writer = Writer::new(Vec::new(), &header).unwrap();
    if header.signer().is_some() {
        writer = writer.signed_by(signer).unwrap();
    }
    for record in records {
        if let Record::Turn { hash, turn } = record {
            writer.turn(hash, &turn).unwrap();
        }
    }
    writer.end(&end).unwrap();
    writer.get_ref().clone()
}

#[tokio::test(start_paused = true)]
async fn only_this_hosts_whole_replay_of_this_match_is_accepted() {
    let key = |data: &TempDir| Signer::from_pkcs8(&fs::read(data.path().join("identity.key")).unwrap()).unwrap();
    let stranger = key(&start_harness(2).await.1);
    type Change<'a> = &'a dyn Fn(&[u8], Signer) -> Vec<u8>;
    let cases: [(Change, &str); 7] = [
        (&|file, key| rewritten(file, key, |_, _| {}), "accepted"),
        (&|file, _| file[..file.len() - 1].to_vec(), "cut short"),
        (&|file, _| [&file[..900], &[!file[900]], &file[901..]].concat(), "is unusable"),
        (&|file, _| rewritten(file, stranger.clone(), |_, _| {}), "not signed by that host"),
        (&|file, key| rewritten(file, key, |header, _| header.host_key = [0; 32]), "has no signature"),
        (&|file, key| rewritten(file, key, |header, _| header.match_id = "n".into()), "of another match"),
        (&|file, key| rewritten(file, key, |_, end| end.hash = StateHash(1)), "does not end as the match did"),
    ];
    for (change, verdict) in cases {
        let EndedMatch { summary, mut player, data, harness: _harness, .. } = ended_match(0).await;
        fs::write(&summary.replay, change(&fs::read(&summary.replay).unwrap(), key(&data))).unwrap();
        poll_to_end(&mut player).await;
        let said = replay(&mut player).await.map_or_else(|error| error.to_string(), |_| "accepted".to_owned());
        assert!(said.contains(verdict), "{said}");
    }
}
