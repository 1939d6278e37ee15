//! Fetching the replay after the end.

use std::time::Duration;

use phalanx_lockstep::Audience;
use phalanx_protocol::limits::{MAX_SENT_REPLAY_BYTES, REPLAY_TRANSFER_TIMEOUT, SLOWEST_REPLAY_BYTES_A_SECOND};
use phalanx_protocol::{
    ClientSession, Credentials, DisconnectCode, ProtocolViolation, ReplayFrame, Request, TransferDeadline,
    TransferError,
};

use crate::harness::{Harness, credentials, spectator, unframe};

const WANT_REPLAY: [u8; 1] = [6];
const FINISHED: [u8; 1] = [3];

fn add_replay_client(harness: &mut Harness, credentials: Credentials) {
    harness.add_session(ClientSession::new(credentials).fetching_replay(true));
}

/// A match of one second that has just started. Client 0 wants its replay.
fn started() -> Harness {
    let mut harness = Harness::lobby(2, 20, 1);
    add_replay_client(&mut harness, credentials(0));
    harness.add(credentials(1));
    harness.run_ms(30);
    harness
}

fn ended() -> Harness {
    let mut harness = started();
    harness.run_ms(1100);
    assert_eq!(harness.replay_recipients, [0]);
    harness
}

fn send(harness: &mut Harness, frame: ReplayFrame) -> Result<(), ProtocolViolation> {
    harness.clients[0].session.handle_frame(harness.now, &unframe(&frame.into_bytes()))
}

#[test]
fn the_match_stays_open_for_a_transfer_and_for_nobody_else() {
    let mut harness = ended();
    send(&mut harness, ReplayFrame::Size(5)).unwrap();
    send(&mut harness, ReplayFrame::Piece(b"abc".to_vec())).unwrap();
    harness.run_ms(11_000);
    harness.add(spectator(9));
    harness.run_ms(20);
    assert_eq!(harness.clients[2].disconnect_reason.as_ref().unwrap().kind, DisconnectCode::MatchOver);
    assert!(!harness.host.is_closed() && harness.clients[0].session.awaits_replay(harness.now));

    send(&mut harness, ReplayFrame::Piece(b"de".to_vec())).unwrap();
    harness.run_ms(20);
    assert!(harness.host.is_closed());
    assert_eq!(harness.clients[0].session.take_replay(harness.now), Some(Ok(b"abcde".to_vec())));
    assert!(harness.clients.iter_mut().all(|client| client.session.take_replay(harness.now).is_none()));
}

#[test]
fn nobody_gets_the_replay_before_the_end_or_twice_on_a_connection() {
    let mut harness = started();
    harness.add(spectator(9));
    harness.run_ms(500);
    for client in [1, 2] {
        harness.host.handle_frame(harness.now, harness.clients[client].peer.unwrap(), &WANT_REPLAY);
        harness.run_ms(20);
        let reason = &harness.clients[client].disconnect_reason.as_ref().unwrap().reason;
        assert_eq!(reason, "protocol violation: asked for the replay out of turn");
    }
    assert!(harness.replay_recipients.is_empty());
    harness.run_ms(600);
    let notes = harness.notes.len();
    for frame in [WANT_REPLAY, FINISHED] {
        harness.host.handle_frame(harness.now, harness.clients[0].peer.unwrap(), &frame);
    }
    harness.clients[0].session.request(Request::Chat(Audience::All, "still here".into())).unwrap();
    harness.run_ms(100);
    assert_eq!((harness.replay_recipients, harness.notes.len()), (vec![0], notes));
}

#[test]
fn a_spectator_gets_the_replay_after_the_last_turn_and_has_an_extra_minute_to_reach_it() {
    let mut harness = started();
    [8, 9].into_iter().for_each(|token| add_replay_client(&mut harness, spectator(token)));
    harness.add(spectator(7));
    harness.clients[2..].iter_mut().for_each(|client| client.hung = true);
    harness.run_ms(30_000);
    let disconnected = |harness: &Harness| [2, 3, 4].map(|client| harness.clients[client].disconnect_reason.is_some());
    assert_eq!((disconnected(&harness), &harness.replay_recipients), ([false, false, true], &vec![0]));
    harness.clients[2].hung = false;
    harness.run_ms(40_000);
    assert_eq!(
        (disconnected(&harness), &harness.replay_recipients, harness.tick_of(2)),
        ([false, false, true], &vec![0, 2], 20)
    );
    harness.run_ms(1100);
    assert_eq!((disconnected(&harness), harness.host.next_timeout()), ([false, true, true], None));
    assert_eq!(harness.clients[3].session.take_replay(harness.now), Some(Err(TransferError::NotSent)));
}

#[test]
fn a_transfer_that_fails_says_why() {
    use ReplayFrame::{Piece, Size, Unavailable};
    const LIMIT: u64 = MAX_SENT_REPLAY_BYTES;
    let cases = [
        (vec![], 0, TransferError::NotSent),
        (vec![Unavailable], 0, TransferError::Unavailable),
        (vec![Size(9), Piece(vec![1]), Unavailable], 0, TransferError::Unavailable),
        (vec![Size(LIMIT + 1)], 0, TransferError::TooLarge(LIMIT + 1)),
        (vec![Size(LIMIT), Piece(vec![1])], 59_000, TransferError::Cut { received_bytes: 1, size_bytes: LIMIT }),
        (vec![Size(LIMIT), Piece(vec![1])], 60_000, TransferError::TooSlow),
    ];
    for (frames, wait_ms, error) in cases {
        let mut harness = ended();
        frames.into_iter().for_each(|frame| send(&mut harness, frame).unwrap());
        harness.run_ms(wait_ms);
        assert_eq!(harness.clients[0].session.take_replay(harness.now), Some(Err(error)));
    }
}

#[test]
fn a_client_takes_no_more_than_was_announced_and_nothing_out_of_order() {
    use ReplayFrame::{Piece, Size, Unavailable};
    for frame in [Size(1), Piece(vec![1]), Unavailable] {
        send(&mut started(), frame).unwrap_err();
    }
    for wrong in [Size(2), Piece(vec![1, 2])] {
        let mut harness = ended();
        send(&mut harness, Piece(vec![1])).unwrap_err();
        send(&mut harness, Size(1)).unwrap();
        send(&mut harness, wrong).unwrap_err();
    }
}

#[test]
fn the_minimum_rate_never_times_out_and_a_fast_start_earns_no_extra_time() {
    let (start, rate) = (started().now, SLOWEST_REPLAY_BYTES_A_SECOND as usize);
    let lasts_s = |bytes_a_second| {
        let mut deadline = TransferDeadline::new(start);
        deadline.extend(100 << 20, start);
        assert_eq!(deadline.at(), start + REPLAY_TRANSFER_TIMEOUT);
        (1..10_000).find(|&second| {
            let now = start + Duration::from_secs(second);
            let is_overdue = now >= deadline.at();
            deadline.extend(bytes_a_second, now);
            is_overdue
        })
    };
    assert_eq!([0, rate / 2, rate].map(lasts_s), [Some(60), Some(119), None]);
}
