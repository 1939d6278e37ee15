//! Fetching the replay after the end.

use std::time::Duration;

use phalanx_lockstep::Audience;
use phalanx_protocol::limits::{MAX_SENT_REPLAY_BYTES, REPLAY_PATIENCE, SLOWEST_REPLAY_BYTES_A_SECOND};
use phalanx_protocol::{
    ClientSession, Credentials, DisconnectCode, ReplayFrame, Request, TransferDeadline, TransferError, Violation,
};

use crate::bench::{Bench, credentials, spectator, unframe};

const WANT_REPLAY: [u8; 1] = [6];
const FINISHED: [u8; 1] = [3];

fn add_fetcher(bench: &mut Bench, credentials: Credentials) {
    bench.add_session(ClientSession::new(credentials).fetching_replay(true));
}

/// A match of one second that has just started. Client 0 wants its replay.
fn started() -> Bench {
    let mut bench = Bench::lobby(2, 20, 1);
    add_fetcher(&mut bench, credentials(0));
    bench.add(credentials(1));
    bench.run_ms(30);
    bench
}

fn ended() -> Bench {
    let mut bench = started();
    bench.run_ms(1100);
    assert_eq!(bench.fetchers, [0]);
    bench
}

fn send(bench: &mut Bench, frame: ReplayFrame) -> Result<(), Violation> {
    bench.clients[0].session.handle_frame(bench.now, &unframe(&frame.into_bytes()))
}

#[test]
fn the_match_stays_open_for_a_transfer_and_for_nobody_else() {
    let mut bench = ended();
    send(&mut bench, ReplayFrame::Size(5)).unwrap();
    send(&mut bench, ReplayFrame::Piece(b"abc".to_vec())).unwrap();
    bench.run_ms(11_000);
    bench.add(spectator(9));
    bench.run_ms(20);
    assert_eq!(bench.clients[2].dismissal.as_ref().unwrap().kind, DisconnectCode::MatchOver);
    assert!(!bench.host.is_closed() && bench.clients[0].session.awaits_replay(bench.now));

    send(&mut bench, ReplayFrame::Piece(b"de".to_vec())).unwrap();
    bench.run_ms(20);
    assert!(bench.host.is_closed());
    assert_eq!(bench.clients[0].session.take_replay(bench.now), Some(Ok(b"abcde".to_vec())));
    assert!(bench.clients.iter_mut().all(|client| client.session.take_replay(bench.now).is_none()));
}

#[test]
fn nobody_gets_it_before_the_end_or_twice_on_a_connection() {
    let mut bench = started();
    bench.add(spectator(9));
    bench.run_ms(500);
    for client in [1, 2] {
        bench.host.handle_frame(bench.now, bench.clients[client].peer.unwrap(), &WANT_REPLAY);
        bench.run_ms(20);
        let reason = &bench.clients[client].dismissal.as_ref().unwrap().reason;
        assert_eq!(reason, "protocol violation: asked for the replay out of turn");
    }
    assert!(bench.fetchers.is_empty());
    bench.run_ms(600);
    let notes = bench.notes.len();
    for frame in [WANT_REPLAY, FINISHED] {
        bench.host.handle_frame(bench.now, bench.clients[0].peer.unwrap(), &frame);
    }
    bench.clients[0].session.request(Request::Chat(Audience::All, "still here".into())).unwrap();
    bench.run_ms(100);
    assert_eq!((bench.fetchers, bench.notes.len()), (vec![0], notes));
}

#[test]
fn a_spectator_gets_it_when_its_view_has_reached_the_end_and_has_a_minute_more_for_that() {
    let mut bench = started();
    [8, 9].into_iter().for_each(|token| add_fetcher(&mut bench, spectator(token)));
    bench.add(spectator(7));
    bench.clients[2..].iter_mut().for_each(|client| client.hung = true);
    bench.run_ms(30_000);
    let dismissed = |bench: &Bench| [2, 3, 4].map(|client| bench.clients[client].dismissal.is_some());
    assert_eq!((dismissed(&bench), &bench.fetchers), ([false, false, true], &vec![0]));
    bench.clients[2].hung = false;
    bench.run_ms(40_000);
    assert_eq!((dismissed(&bench), &bench.fetchers, bench.tick_of(2)), ([false, false, true], &vec![0, 2], 20));
    bench.run_ms(1100);
    assert_eq!((dismissed(&bench), bench.host.next_timeout()), ([false, true, true], None));
    assert_eq!(bench.clients[3].session.take_replay(bench.now), Some(Err(TransferError::NotSent)));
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
        let mut bench = ended();
        frames.into_iter().for_each(|frame| send(&mut bench, frame).unwrap());
        bench.run_ms(wait_ms);
        assert_eq!(bench.clients[0].session.take_replay(bench.now), Some(Err(error)));
    }
}

#[test]
fn a_client_takes_no_more_than_was_announced_and_nothing_out_of_order() {
    use ReplayFrame::{Piece, Size, Unavailable};
    for frame in [Size(1), Piece(vec![1]), Unavailable] {
        send(&mut started(), frame).unwrap_err();
    }
    for wrong in [Size(2), Piece(vec![1, 2])] {
        let mut bench = ended();
        send(&mut bench, Piece(vec![1])).unwrap_err();
        send(&mut bench, Size(1)).unwrap();
        send(&mut bench, wrong).unwrap_err();
    }
}

#[test]
fn the_slowest_line_never_meets_the_deadline_and_a_quick_start_buys_no_time() {
    let (start, rate) = (started().now, SLOWEST_REPLAY_BYTES_A_SECOND as usize);
    let lasts_s = |bytes_a_second| {
        let mut deadline = TransferDeadline::new(start);
        deadline.extend(100 << 20, start);
        assert_eq!(deadline.at(), start + REPLAY_PATIENCE);
        (1..10_000).find(|&second| {
            let now = start + Duration::from_secs(second);
            let is_overdue = now >= deadline.at();
            deadline.extend(bytes_a_second, now);
            is_overdue
        })
    };
    assert_eq!([0, rate / 2, rate].map(lasts_s), [Some(60), Some(119), None]);
}
