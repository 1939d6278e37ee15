//! The jitter buffer.

use phalanx_protocol::ClientSession;

use crate::harness::{Harness, credentials};

/// How many of a client's last 1,000 step intervals were more than 15 ms off the tick period.
fn stutters(harness: &Harness, client: usize) -> usize {
    let steps = harness.clients[client].steps.windows(2).rev().take(1000);
    steps.filter(|pair| (pair[1] - pair[0]).as_millis().abs_diff(50) > 15).count()
}

#[test]
fn it_smooths_a_lossy_connection_and_drains_when_the_loss_stops() {
    let mut harness = Harness::lobby(2, 5000, 1);
    (0..2).for_each(|token| harness.add(credentials(token)));
    harness.clients[1].session = ClientSession::new(credentials(1)).with_jitter_buffer(true);
    harness.connect(1);
    harness.run_ms(2000);
    assert!(harness.clients[1].session.buffer_delay().is_zero());

    harness.clients.iter_mut().for_each(|client| (client.delay_ms, client.loss_percent) = (40, 10));
    harness.run_ms(70_000);
    assert!(
        stutters(&harness, 0) > 400 && stutters(&harness, 1) < 20,
        "{:?}",
        [0, 1].map(|client| stutters(&harness, client))
    );
    let delay_ms = harness.clients[1].session.buffer_delay().as_millis();
    assert!((60..200).contains(&delay_ms), "{delay_ms}");

    harness.clients.iter_mut().for_each(|client| client.loss_percent = 0);
    harness.run_ms(40_000);
    assert!(harness.clients[1].session.buffer_delay().is_zero());
    assert_eq!((harness.tick_of(1), stutters(&harness, 1) < 10), (harness.tick_of(0), true));
}
