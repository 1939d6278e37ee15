//! The jitter buffer.

use phalanx_protocol::ClientSession;

use crate::bench::{Bench, credentials};

/// How many of a client's last 1,000 steps came more than 15 ms off the beat.
fn stutters(bench: &Bench, client: usize) -> usize {
    let steps = bench.clients[client].steps.windows(2).rev().take(1000);
    steps.filter(|pair| (pair[1] - pair[0]).as_millis().abs_diff(50) > 15).count()
}

#[test]
fn it_evens_out_a_bad_line_and_lets_go_when_the_line_is_good_again() {
    let mut bench = Bench::lobby(2, 5000, 1);
    (0..2).for_each(|token| bench.add(credentials(token)));
    bench.clients[1].session = ClientSession::new(credentials(1)).with_jitter_buffer(true);
    bench.connect(1);
    bench.run_ms(2000);
    assert!(bench.clients[1].session.buffer_delay().is_zero());

    bench.clients.iter_mut().for_each(|client| (client.delay_ms, client.loss_percent) = (40, 10));
    bench.run_ms(70_000);
    assert!(
        stutters(&bench, 0) > 400 && stutters(&bench, 1) < 20,
        "{:?}",
        [0, 1].map(|client| stutters(&bench, client))
    );
    let delay_ms = bench.clients[1].session.buffer_delay().as_millis();
    assert!((60..200).contains(&delay_ms), "{delay_ms}");

    bench.clients.iter_mut().for_each(|client| client.loss_percent = 0);
    bench.run_ms(40_000);
    assert!(bench.clients[1].session.buffer_delay().is_zero());
    assert_eq!((bench.tick_of(1), stutters(&bench, 1) < 10), (bench.tick_of(0), true));
}
